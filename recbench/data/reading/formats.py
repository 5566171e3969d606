"""Opening a file as a table of text, with the library that knows its format."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import TypeAlias

import numpy as np

from recbench.core.errors import InputError
from recbench.core.phrases import listed
from recbench.data.ids import id_text
from recbench.data.reading.delimited import TextFile
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import HEAD, TextTable, sql_path, sql_text

IsHeader: TypeAlias = Callable[[list[str]], bool]

MOST_CELLS = 30_000_000
_MATRIX_MARKET = re.compile(r"(?i)%%MatrixMarket(.*)\n(?:%.*\n| *\n)*(.*)")
# Data frames turn a column of integer ids into floats at the slightest cause.
_AS_TEXT = {
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), r"regexp_replace({0}::VARCHAR, '\.0+$', '')"),
    "JSON": "if({0} LIKE '%.0', left({0}, -2), {0} ->> '$')",
    "BLOB": "coalesce(try(decode({0})), hex({0}))",
}


@contextmanager
def open_table(
    source: Source, encoding: str, separator: str | None, is_header: IsHeader
) -> Iterator[TextTable]:
    """`is_header` helps to find the table among titles, comments and sheets."""
    try:
        with TemporaryDirectory(prefix="recbench-") as folder:
            if source.suffix in (".parquet", ".pq") or source.path.is_dir():
                table = _parquet(source)
            elif source.suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
                table = _workbook(source, is_header)
            else:
                table = _text(source, encoding, separator, is_header, Path(folder, "rows"))
            if not any(map(any, table.head)):
                raise InputError(f"{source} is empty, or its first 100 rows are.")
            yield table
    except OSError as error:
        raise InputError(
            f"Cannot copy {source.name} to the temporary folder {gettempdir()}: {error.strerror}.\n"
            "Make room there, or name another folder with TMPDIR."
        ) from None


def _text(
    source: Source, encoding: str, separator: str | None, is_header: IsHeader, copy: Path
) -> TextTable:
    rest = source.chunks(encoding)
    start = next(rest, "").removeprefix("\ufeff")
    if "\0" in start[:100]:
        raise source.wrong_encoding(encoding)
    if re.match(r"[0-9]+:\n", start):
        raise InputError(
            f"{source} has Netflix's blocks, under 1: and so on. Put the item in each row."
        )
    if re.match(r'\s*(\{\s*"|\[\s*[][{])', start):
        with copy.open("w", encoding="utf-8") as file:
            file.writelines(chain([start], rest))
        options = "records = true, maximum_depth = 1, sample_size = -1"
        return _records(source, "JSON", f"read_json({sql_path(copy)}, {options})")
    if not (matrix := _MATRIX_MARKET.match(start)):
        return TextFile(source, start, separator, is_header).read(rest, copy)
    if not re.fullmatch(r" matrix coordinate (real|integer|pattern) general\s*", matrix[1].lower()):
        raise InputError(f"{source} is a{matrix[1]:.60}. Save it as coordinate real general.")
    # The line of sizes makes way for a header. SciPy's reader would take 3,5 for 3.
    start = f"{start[: matrix.start(2)]}user item value{start[matrix.end(2) :]}"
    table = TextFile(source, start, " ", is_header).read(rest, copy)
    if [str(found := len(table.below(1).arrays("c0 IS NULL")[0]))] != matrix[2].split()[2:]:
        raise InputError(f"{source} has {found:,} entries, but its sizes are {matrix[2]!r:.60}.")
    return replace(table, form="MatrixMarket", skipped=0)


def _parquet(source: Source) -> TextTable:
    folder, parts = source.path.absolute(), source.parts()
    files = ", ".join(map(sql_path, parts))
    rows = (
        f"read_parquet([{files}], hive_partitioning = false, union_by_name = true, filename = '/')"
    )
    # Folders such as rating=5 hold a column of their parts, unlike folders above the one named.
    keys = {
        name.partition("=")[0] for name in parts[0].relative_to(folder).parts[:-1] if "=" in name
    }
    below = f"""'/' || replace("/", '\\', '/')[{len(str(folder)) + 1}:]"""
    values = "".join(
        f", url_decode(nullif(split_part(split_part({below}, {sql_text(f'/{key}=')}, 2), '/', 1), "
        f"'__HIVE_DEFAULT_PARTITION__')) AS {sql_text(key)}"
        for key in sorted(keys)
    )
    return _records(source, "Parquet", f'(SELECT * EXCLUDE ("/"){values} FROM {rows})')


def _records(source: Source, form: str, rows: str) -> TextTable:
    """A table with names and types as one of text, with the names for its first row."""

    def explain(cause: str) -> InputError:
        cause = re.sub(r'^.*?Error: | in file ".*?"', "", cause).replace("in line", "near line")
        return InputError(f"{source} cannot be read: {cause:.300}")

    table = TextTable(
        form, rows, 0, lambda row: f"{source}, row {row}" if row else str(source), explain
    )
    names, types, *_ = table.run(f"DESCRIBE FROM {rows}")
    if form == "Parquet":
        source.require_modest(10 * table.run(f"SELECT count(*) FROM {rows}")[0][0])
    header = ", ".join(f"{sql_text(name)} AS c{n}" for n, name in enumerate(names))
    cells = (
        _AS_TEXT.get(kind.split("(")[0], "{0}::VARCHAR").format(f"#{n + 1}")
        for n, kind in enumerate(types)
    )
    rows = f"(SELECT {header} UNION ALL SELECT {', '.join(cells)} FROM {rows})"
    return replace(table, rows=rows, width=len(names), has_names=True)


def _workbook(source: Source, is_header: IsHeader) -> TextTable:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = {}
    with source.explaining(CalamineError, UnicodeError), source.raw() as file:
        if zipfile.is_zipfile(file):
            source.require_modest(sum(part.file_size for part in zipfile.ZipFile(file).filelist))
        file.seek(0)
        for name in (book := CalamineWorkbook.from_filelike(file)).sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if (sheet.total_height + 1) * (sheet.total_width + 1) > MOST_CELLS:
                raise InputError(
                    f"{source}: '{name}' spans over the limit of {MOST_CELLS:,} cells."
                )
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets[name] = [list(map(id_text, row)) for row in rows] if sheet.width > 1 else []
    found = [name for name, rows in sheets.items() if any(map(is_header, rows[:HEAD]))]
    if len(found := found or list(filter(sheets.get, sheets))) != 1:
        many = f"the sheets {listed(found)} all look like the table. Save it as a file of its own."
        raise InputError(f"{source}: {many if found else 'no sheet holds a table.'}")
    grid = np.array(sheets[found[0]], dtype=object)
    return TextTable.of(f"the sheet '{found[0]}'", grid, lambda row: f"{source}, row {row + 1}")
