"""Writing a command's answer to a file, which is whole or else stays as it was."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
lazy import duckdb

from recbench.core.errors import InputError
from recbench.core.files import expanded, replacing
from recbench.core.table import Table
lazy from recbench.data.reading.tables import literal, offline_connection

COLUMN_TYPES = {"f": "DOUBLE", "i": "BIGINT", "O": "VARCHAR"}


def require_exportable(out: Path, inputs: Iterable[str | None]) -> None:
    """Before any work, and so that a slip destroys no input."""
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"--out {out}: the name should end in {', '.join(WRITERS)}.")
    sources = (expanded(name) for name in inputs if name)
    if out.exists() and any(source.exists() and source.samefile(out) for source in sources):
        raise InputError(f"--out {out}: this command reads that file. Give another name.")


def export(tables: Iterable[Table], out: Path) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as draft:
            WRITERS[out.suffix.lower()](iter(tables), draft)
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror or error}).") from None


def _write_csv(tables: Iterator[Table], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for place, table in enumerate(tables):
            table.write_csv(file, header=place == 0)


def _write_json_lines(tables: Iterator[Table], path: Path) -> None:
    """NaN becomes null."""
    with path.open("wb") as file:
        file.writelines(msgspec.json.Encoder().encode_lines(table.rows()) for table in tables)


def _write_parquet(tables: Iterator[Table], path: Path) -> None:
    """By way of a file, from which DuckDB streams."""
    first = next(tables)
    types = {name: COLUMN_TYPES[column.dtype.kind] for name, column in first.items()}
    with TemporaryDirectory(prefix="recbench-") as folder, offline_connection() as connection:
        _write_json_lines(chain([first], tables), lines := Path(folder, "rows.jsonl"))
        rows = f"read_json({literal(lines)}, format = 'newline_delimited', columns = {types})"
        try:
            connection.execute(
                f"COPY (FROM {rows}) TO {literal(str(path.absolute()))} (FORMAT parquet)"
            )
        except duckdb.IOException as error:
            raise OSError(str(error)) from None


WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}
