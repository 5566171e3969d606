"""Sphinx's settings. The site's source is the whole checkout, so links work as on a code host."""

import re
from pathlib import Path

from sphinx.application import Sphinx

project = html_title = "recbench"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "results/**.md"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
# Pygments knows no CSV, which is then shown plain.
suppress_warnings = ["misc.highlighting_failure"]


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """The README's table of pages is the site's menu too."""
    if name == root_doc:
        pages = re.findall(r"^\| \[(.*?)\]\((.*?)\.md\)", source[0], re.MULTILINE)
        entries = "".join(f"{title} <{page}>\n" for title, page in pages)
        source[0] += f"\n```{{toctree}}\n:hidden:\n{entries}```\n"
    elif Path(name).parts[0] == "results":
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
