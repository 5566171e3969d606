"""The manual: its examples run and print what it shows, its links work, and it is complete."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from support import LIST_MODELS, in_terminal

import recbench
from recbench.cli import COMMANDS
from recbench.config.json_schema import config_schema
from recbench.config.schema import Config
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.splits import KINDS
from recbench.models.built_in import BUILT_IN
from recbench.models.neighbors.similarities import MEASURES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


def wording(output):
    """Without colors and spacing, or the numbers, whose last digits depend on the processor."""
    output = re.sub(r".*\r(?!\n)", "", output)  # a progress bar that was wiped
    return " ".join(re.sub(r"\x1b\[\d*m|-?[\d.]*\d", "", output).split())


def is_example(kind, title):
    return bool(title) or kind in ("sh", "python")


@pytest.mark.skipif(sys.platform == "win32", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(is_example(*b[:2]) for b in BLOCK.findall(text(page)))],
    ids=lambda page: page.stem,
)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, title, code in BLOCK.findall(text(page)):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif kind == "python":
            exec(code, names)
        elif kind == "sh":
            status, printed = in_terminal(["sh", "-ec", code], columns=80)
            assert status == 0, printed
        elif kind == "output":
            assert wording(code)
            assert wording(code) in wording(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            bare = (re.sub(r"[^\w -]", "", heading.lower()) for heading in headings)
            assert anchor in [heading.replace(" ", "-") for heading in bare]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("commands", COMMANDS),
        ("configs", [*Config.model_fields, *KINDS]),
        ("methods", [*sorted(BUILT_IN.keys() - LIST_MODELS), *MEASURES]),
        ("lists", LIST_MODELS),
        ("metrics", METRICS),
    ],
)
def test_every_name_is_documented(page, names):
    written = text(ROOT / f"docs/{page}.md")
    assert [name for name in names if not re.search(f"`{name}[` ]", written)] == []


def test_the_api_reference_has_every_public_name():
    assert {*re.findall(r":: recbench\.(\w+)", text(ROOT / "docs/api.md"))} == {*recbench.__all__}


def test_the_published_schema_has_the_current_settings():
    def settings(schema):
        models = schema["properties"]["models"]["additionalProperties"]["anyOf"][1:]
        defaults = [
            {k: v.get("anyOf", [v])[0].get("default") for k, v in m["properties"].items()}
            for m in models
        ]
        return list(schema["properties"]), defaults

    assert settings(json.loads(text(ROOT / "docs/config.schema.json"))) == settings(config_schema())
