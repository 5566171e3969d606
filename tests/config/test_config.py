import time
from pathlib import Path

import jsonschema
import pytest
import yaml

from recbench import InputError
from recbench.config.json_schema import config_schema
from recbench.config.overrides import folder_name
from recbench.config.source import ConfigSource
from recbench.evaluation.folds import FoldKey
from recbench.experiment.plan import Plan, Trial, variants_in
from recbench.models import registry

SHIPPED = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))
START = "dataset: ml-1m\nmodels:\n  A:\n    model: als\n"


@pytest.fixture
def read(tmp_path):
    def read(text, *overrides):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ConfigSource(tmp_path / "c.yaml", overrides).config

    return read


def test_values_mean_what_they_say(read):
    config = read(
        "dataset: ml-1m\ntitle: 2013\nmodels:\n"
        "  no: {model: biased-mf, learning_rate: 1e-3, epochs: 010}\n"
        "  1.10: {model: als, biases: no, regularization: {from: 0.1, to: 0.3, step: 0.1}}\n"
    )
    assert list(config.models) == ["no", "1.10"]
    assert (
        config.models["no"].written()["learning_rate"],
        config.models["no"].written()["epochs"],
    ) == (0.001, 10)
    assert config.models["1.10"].written()["regularization"] == [0.1, 0.2, 0.3]
    assert (config.models["1.10"].written()["biases"], config.title) == (False, "2013")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_as_windows_saves_it(read, encoding):
    text = f"title: Über λ\n{START}"
    assert read(text.replace("\n", "\r\n").encode(encoding)) == read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "    factros: 3\n", r"line 5: models.A.factros: .*Did you mean 'factors'"),
        (START + "    factors: many\n", r"line 5: models.A.factors: .*integer.*'many'"),
        (START + "    factors: true\n", r"line 5: models.A.factors: .*not a switch"),
        (START + "    factors: [1, 0]\n", r"line 5: models.A.factors: .*not 0"),
        (START + "    factors: [2, 2]\n", r"line 5: .*repeats a value"),
        (START + "    regularization: [0,05]\n", r"line 5: write decimals with a point"),
        (START + "    factors: []\n", r"line 5: .*empty"),
        (START + "    factors: {from: 5, to: 1}\n", r"line 5: .*empty"),
        (START + "    factors: {form: 1, to: 5}\n", r"line 5: .*Did you mean 'from'"),
        (START + "    regularization: .nan\n", r"line 5: models.A.regularization"),
        (START + "    tune: {factor: [1, 2]}\n", r"line 5: models.A.tune.factor: .*'factors'"),
        (START + "    epochs: 3\n    tune: {epochs: [1, 2]}\n", r"line 6: .*both set and tuned"),
        (START + "    model: als\n", r"line 5: the key 'model' is also on line 4"),
        (START + "  B: {model: asl}\n", r"line 5: models.B.model: .*Did you mean 'als'"),
        (START + "  B: {k: 3}\n", r"line 5: models.B.model: this key is required"),
        (START + "  B: {model: ensemble, members: [{model: als, k: 1}]}\n", r"members.0.k"),
        (START + "metric: [mae]\n", r"line 5: metric: .*Did you mean 'metrics'"),
        (START + "metrics: [mae, precision]\n", r"line 5: .*rated_precision.*catalog_precision"),
        (START + "split: {kind: kfolds}\n", r"line 5: split.kind: .*Did you mean 'kfold'"),
        (START + "split:\n  kind: random\n  test: 20\n", r"line 7: split.test: .*less than 1"),
        (START + "tuning: {metirc: mae}\n", r"line 5: tuning.metirc: .*Did you mean 'metric'"),
        (START + "figures: {f: {x: k, y: rmse}}\n", r"line 5: figures.f.x: .*no 'k'"),
        (START + "figures: {../x: {x: mae, y: rmse}}\n", r"line 5: .*names a file"),
        (START + "\tseed: 1\n", r"line 5: not valid YAML"),
        (START + "seed: !!python/object/apply:os.getpid []\n", r"line 5: .*only data"),
        (START.replace("ml-1m", "ml1m"), r"line 1: dataset: .*Did you mean 'ml-1m'"),
        (START.replace("ml-1m", "{name: ml-1m, scael: [1, 5]}"), r"line 1: .*'scale'"),
        ("dataset: ml-1m\n", r"c.yaml: models: this key is required"),
        ("", r"not a config"),
        (b"title: caf\xe9\n", r"Save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def doubling(form):
    lines = [f"k{n + 1}: &k{n + 1} {form.format(', '.join([f'*k{n}'] * 10))}" for n in range(9)]
    return "\n".join(["k0: &k0 {}", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (doubling("[{}]"), "aliases expand"),
        (doubling("{{<<: [{}]}}"), "aliases expand"),
        ("a: &a [*a]", "levels deep"),
        ("a: " + "[" * 5000, "levels deep"),
        ("#" * 200_000, "at most 100,000 bytes"),
        (START + "    factors: {from: 1, to: 1e12}\n", "limit is 10,000"),
        (START + "    factors: {from: 1, to: 999}\n    epochs: {from: 1, to: 999}\n", "limit is"),
        (START + "    epochs: {from: 1, to: 999}\nsplit: {kind: kfold, folds: 99}\n", "limit is"),
    ],
    ids=range(8),
)
def test_limits_are_refused_quickly(read, text, message):
    began = time.process_time()
    with pytest.raises(InputError, match=message):
        read(text)
    assert time.process_time() - began < 3


def test_overrides(read):
    text = START + "  v1.5: &knn {model: item-knn}\n  C: *knn\n"
    overrides = [
        "models.v1.5.k=[1, 2]",
        "models.*.factors=7",
        "dataset.scale=[0, 5]",
        "split.folds=3",
    ]
    config = read(text, *overrides, "models.New=baseline")
    assert (config.models["v1.5"].written()["k"], config.models["A"].written()["factors"]) == (
        [1, 2],
        7,
    )
    assert config.models["C"].written()["k"] == registry.build({"model": "item-knn"}).settings.k
    assert (config.dataset.name, config.dataset.scale, config.split.folds) == ("ml-1m", (0, 5), 3)
    assert config.models["New"].written()["model"] == "baseline"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sede=1", "Did you mean 'seed'"),
        ("seed", "expected a key, = and a value"),
        ("models.B.k=1", "no model is labelled 'B'"),
        ("models.*.k=1", "no model in this config has the setting 'k'"),
        ("models.A.factors=0", "greater than or equal to 1"),
    ],
)
def test_a_wrong_override_is_named(read, override, message):
    with pytest.raises(InputError, match=f"^--set .*{message}"):
        read(START, override)


def test_overrides_name_the_folder_but_never_a_path():
    assert folder_name("mae", ["seed=1", "split.repeats=2"]) == "mae+seed=1+split.repeats=2"
    names = {folder_name("mae", [text]) for text in ("title=../x", "title=.._x", "title=..\\x")}
    assert len(names) == 3
    assert not any("/" in name or "\\" in name for name in names)


def test_sweeps_multiply_and_share_fits(read):
    config = read(
        "dataset: ml-1m\nsplit: random\nmodels:\n"
        "  K: {model: user-knn, k: [30, 10, 20], similarity: [msd, jmsd]}\n"
        "  F: {model: funk-svd, factors: [1, 2], residual_cache: [true, false]}\n"
        "  E: {model: ensemble, members: [als, baseline]}\n"
    )
    plan = Plan.of(config, None, [Trial(variant, FoldKey(0)) for variant in variants_in(config)])
    assert len(plan.slots) == 6 + 4 + 1
    steps = [fit.steps for fit in plan.fits]
    assert steps == [(10, 20, 30), (10, 20, 30), (1, 2), (None,), (None,), (None,)]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_configs_match_the_schema_and_survive_their_record(path):
    config = ConfigSource(path).config
    jsonschema.validate(yaml.safe_load(path.read_bytes()), config_schema())
    assert ConfigSource(config.model_dump(mode="json")).config == config


def test_the_schema_refuses_a_misspelt_setting():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(START + "    factros: 3\n"), config_schema())


@pytest.mark.parametrize(
    "path", [p for p in SHIPPED if "Moya" in p.read_text() or "λ" in p.read_text()]
)
def test_the_thesis_configs_pin_every_setting(path):
    for model in yaml.safe_load(path.read_bytes())["models"].values():
        settings = set(registry.model_class(model["model"]).Settings.model_fields)
        assert set(model) == {"model", *settings} - {"seed"}
