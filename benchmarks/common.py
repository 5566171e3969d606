"""What the benchmark scripts share: the machine's description, CSV files and docs tables."""

import csv
import platform
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import psutil

from recbench.core.threads import usable_cores

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"
DOCS = ROOT / "docs"

Row = Mapping[str, object]


def describe_machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{_processor()}, {usable_cores()} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.machine()}"
    )


def _processor() -> str:
    # On Linux, platform.processor() gives only the architecture.
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"^model name\s*: (.+)", info.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor() or "unknown processor"


def read_csv(name: str) -> list[dict[str, str]]:
    """The rows of `benchmarks/results/<name>.csv`; none if it was never written."""
    path = RESULTS / f"{name}.csv"
    return list(csv.DictReader(path.read_text("utf-8").splitlines())) if path.exists() else []


def write_csv(name: str, rows: Sequence[Row]) -> None:
    """Write `benchmarks/results/<name>.csv`, with the first row's keys as columns."""
    RESULTS.mkdir(exist_ok=True)
    with (RESULTS / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def markdown_table(rows: Sequence[Row], text_columns: int = 1) -> str:
    """A table headed by the first row's keys. Columns after `text_columns` align right."""

    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

    rule = ["---" if place < text_columns else "---:" for place in range(len(rows[0]))]
    return "\n".join(map(line, [rows[0], rule, *(row.values() for row in rows)]))


def replace_table(name: str, table: str) -> None:
    """Put `table` between `<!-- table: NAME -->` and `<!-- /table -->`, on whichever page."""
    # Stopping at the next opening marker keeps a missing end marker from swallowing prose.
    markers = rf"(<!-- table: {re.escape(name)} -->)(?:(?!<!-- table:).)*?(<!-- /table -->)"
    slot = re.compile(markers, re.DOTALL)
    for page in DOCS.glob("*.md"):
        text, count = slot.subn(
            lambda at: f"{at[1]}\n\n{table}\n\n{at[2]}", page.read_text("utf-8")
        )
        if count:
            page.write_text(text, "utf-8")
            return
    print(f"No page in docs/ has a place for the table {name}.", file=sys.stderr)
