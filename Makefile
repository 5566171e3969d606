# Every target sets up .venv if it has to. ARGS goes to `recbench run`, as in
#   make mae ARGS="--set split.repeats=5"

PYTHON ?= python3
BIN := .venv/bin
RUN := $(BIN)/recbench run
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
THESIS := mae factors coverage precision_recall timing regularization
CONFIGS := $(THESIS) robustness lectures leaderboard lists
DEMO := --set dataset=synthetic-100k --out demo
# The thesis timed one core.
ONE_CORE := --jobs 1
KERNELS := $(wildcard recbench/kernels/*.pyx recbench/kernels/*.pxi recbench/kernels/*/*.pxi)
BUILD_INPUTS := pyproject.toml setup.py $(KERNELS)

files = $(1:%=configs/%.yaml)

.PHONY: help install demo thesis $(CONFIGS) verify test test-all lint site bench bench-own clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12
	@echo "One per config: $(CONFIGS)"

install: .venv/installed ## Build recbench into .venv

demo: install ## The thesis's experiments on synthetic data, into demo/
	$(RUN) $(call files,$(filter-out timing,$(THESIS))) $(DEMO) $(ARGS)
	$(RUN) configs/timing.yaml $(ONE_CORE) $(DEMO) $(ARGS)
	$(BIN)/recbench claims demo

thesis: $(THESIS) ## The thesis's experiments on MovieLens 1M, into results/
	$(BIN)/recbench claims

$(CONFIGS): install
	$(RUN) configs/$@.yaml $(CORES) $(ARGS)

timing: CORES := $(ONE_CORE)

verify: install ## Rerun every config from scratch, and compare with results/
	rerun=$$(mktemp -d) && trap 'rm -rf "$$rerun"' EXIT && \
	RECBENCH_CACHE=$$rerun/.cache $(RUN) $(call files,$(CONFIGS)) --out $$rerun >/dev/null && \
	$(BIN)/recbench diff results $$rerun

test: .venv/with-test ## Run the tests, but for the slowest on real data
	$(PYTEST) -m "not slow"

test-all: .venv/with-test ## Run every test
	$(PYTEST)

lint: .venv/with-lint ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(KERNELS)
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@# Its contracts compare siblings, and so miss a cycle through a package's own __init__.
	$(BIN)/python -c 'import graphlib, grimp; graph = grimp.build_graph("recbench", cache_dir=None);\
		imports = {name: graph.find_modules_directly_imported_by(name) - {name} for name in graph.modules};\
		graphlib.TopologicalSorter(imports).prepare()'

site: .venv/with-site ## Build the manual as a web site, into build/site/
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	cp build/site/README.html build/site/index.html

bench: install ## Time recbench beside its peers, and update docs/benchmarks.md
	$(BIN)/python -m benchmarks.peers

bench-own: .venv/with-test ## The benchmarks that need no peer
	for name in kernels models commands scaling list_scaling stopping folding_in accuracy \
		list_accuracy tuning comparing serving bayesian false_positives; do \
		$(BIN)/python -m benchmarks.$$name || exit; done

clean: ## Remove what was built or cached; keep data/ and results/
	rm -rf .venv build demo .recbench-cache *.egg-info recbench/kernels/*.so

.venv/installed: $(BUILD_INPUTS)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	PYTHONWARNINGS='ignore:Editable installation' $(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q recbench
	touch $@

# The extras alone, since installing the project again would compile it again.
.venv/with-%: .venv/installed
	$(BIN)/python -c 'import tomllib; extras = tomllib.load(open("pyproject.toml", "rb"))\
		["project"]["optional-dependencies"]; print(*extras["cluster"], *extras["$*"], sep="\n")' \
		> $@.txt
	$(BIN)/python -m pip install --quiet --requirement $@.txt
	mv $@.txt $@
