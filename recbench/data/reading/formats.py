"""Opening a file as a table of text, with the library that knows its format."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np
lazy from python_calamine import CalamineError, CalamineWorkbook

from recbench.core.errors import InputError
from recbench.core.phrases import listed
from recbench.data.ids import id_text
from recbench.data.reading.delimited import IsHeader, TextFile
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import HEAD, TextTable, literal

PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Data frames turn a column of integer ids into floats at the slightest cause.
_AS_TEXT = {
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), r"regexp_replace(#::VARCHAR, '\.0+$', '')"),
    "JSON": "if(# LIKE '%.0', left(#, -2), # ->> '$')",
    "BLOB": "coalesce(try(decode(#)), hex(#))",
}
_OWN_COLUMNS = "hive_partitioning = false, union_by_name = true"
_PARTITION = (
    r"nullif(url_decode(regexp_extract(filename, '.*[/\\]{0}=([^/\\]*)', 1)), "
    "'__HIVE_DEFAULT_PARTITION__') AS '{0}'"
)


@contextmanager
def open_table(
    source: Source, encoding: str, sign: str | None, is_header: IsHeader
) -> Iterator[TextTable]:
    """`is_header` helps to find the table among titles, comments and sheets."""
    try:
        with TemporaryDirectory(prefix="recbench-") as folder:
            if source.suffix in PARQUET or source.path.is_dir():
                table = _parquet(source)
            elif source.suffix in WORKBOOKS:
                table = _workbook(source, is_header)
            else:
                table = _text(source, encoding, sign, is_header, Path(folder, "rows"))
            if not any(map(any, table.head)):
                raise InputError(f"{source} is empty, or its first {HEAD} rows are.")
            yield table
    except OSError as error:
        raise InputError(
            f"Cannot copy {source.name} to the temporary folder {gettempdir()}: {error.strerror}.\n"
            "Make room there, or name another folder with TMPDIR."
        ) from None


def is_plain_text(source: Source) -> bool:
    """As far as its name tells."""
    is_json = re.search(r"(?i)\.(nd)?json", source.name)
    return not (source.suffix in PARQUET + WORKBOOKS or source.path.is_dir() or is_json)


def _text(
    source: Source, encoding: str, sign: str | None, is_header: IsHeader, copy: Path
) -> TextTable:
    rest = source.chunks(encoding)
    start = next(rest, "").removeprefix("\ufeff")
    if re.match(r"[0-9]+:\n", start):
        raise InputError(f"{source} has Netflix's blocks, one per item. Put the item in each row.")
    if re.match(r'\s*(\{\s*"|\[\s*[][{])', start) or (start and "json" in source.suffix):
        with copy.open("w", encoding="utf-8") as file:
            file.writelines(chain([start], rest))
        options = "records = true, maximum_depth = 1, sample_size = -1"
        table = _records(source, "JSON", f"read_json({literal(copy)}, {options})")
        if all(cell.startswith(("{", "[")) for cell in table.head[-1]):
            raise InputError(f"{source} has its rows nested. Save a flat record for each.")
        return table
    if not (matrix := re.match(r"(?i)%%MatrixMarket(.*)\n(?:%.*\n| *\n)*(.*)", start)):
        return TextFile(source, start, sign, is_header).read(rest, copy)
    if not re.fullmatch(r"(?i) matrix coordinate (real|integer|pattern) general\s*", matrix[1]):
        raise InputError(f"{source} is a{matrix[1]:.60}. Save it as coordinate real general.")
    # The line of sizes makes way for a header. SciPy's reader would take 3,5 for 3.
    header = "user item" if "pattern" in matrix[1].lower() else "user item value"
    start = "\n" * matrix[0].count("\n") + header + start[matrix.end() :]
    table = TextFile(source, start, " ", is_header).read(rest, copy)
    table.form, count = "MatrixMarket", len(table.arrays("c0 IS NULL")[0]) - 1
    if matrix[2].split()[2:] != [str(count)]:
        raise InputError(f"{source} should have the sizes {matrix[2]!r:.60}, not {count} entries.")
    return table


def _parquet(source: Source) -> TextTable:
    files = [path := source.path.absolute()]
    if path.is_dir():
        files = sorted(file for file in path.glob("**/[!._]*") if file.is_file())
        # The parts of one table have names that differ only in their numbers.
        kinds = {(re.sub(r"[0-9a-f]{8}.*|[0-9].*", "", file.stem), file.suffix) for file in files}
        if [suffix for _, suffix in kinds] != [".parquet"] or (path / "_delta_log").exists():
            raise InputError(
                f"{source} is a folder, and no Parquet table: {listed([f.name for f in files])}."
                "\nName the file to read. If the table is spread over several, join them first."
            )
    rows = f"read_parquet([{', '.join(map(literal, files))}], {_OWN_COLUMNS})"
    # A folder such as rating=5 is a column only if it lies within the one that was named.
    keys = re.findall(r"(\w+)=[^/]*/", files[0].relative_to(path).as_posix())
    rows = f"(SELECT {', '.join(['*', *map(_PARTITION.format, keys)])} FROM {rows})"
    table = _records(source, "Parquet", rows)
    source.require_modest(10 * table.run(f"SELECT count(*) FROM {rows}")[0][0], files)
    return table


def _records(source: Source, form: str, rows: str) -> TextTable:
    """A table with names and types as one of text, whose first row has the names."""
    table, header, cells = TextTable(source, form), [], []
    for n, (name, kind, *_) in enumerate(zip(*table.run(f"DESCRIBE FROM {rows}"), strict=True)):
        header.append(f"{literal(name)} AS c{n}")
        cells.append(_AS_TEXT.get(kind.split("(")[0], "#::VARCHAR").replace("#", f"#{n + 1}"))
    table.sql = f"(SELECT {', '.join(header)} UNION ALL SELECT {', '.join(cells)} FROM {rows})"
    table.has_names = True
    return table


def _workbook(source: Source, is_header: IsHeader) -> TextTable:
    sheets = {}
    with source.explaining(CalamineError, UnicodeError), source.file.open("rb") as file:
        if zipfile.is_zipfile(file):
            source.require_modest(sum(part.file_size for part in zipfile.ZipFile(file).filelist))
        file.seek(0)
        for name in (book := CalamineWorkbook.from_filelike(file)).sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            source.require_modest(10 * sheet.total_height * sheet.total_width)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets[name] = [list(map(id_text, row)) for row in rows if sheet.width > 1]
    found = [name for name, rows in sheets.items() if any(map(is_header, rows[:HEAD]))]
    if len(found := found or list(filter(sheets.get, sheets))) != 1:
        many = f"the sheets {listed(found)} all look like the table. Save it as a file of its own."
        raise InputError(f"{source}: {many if found else 'no sheet holds a table.'}")
    table = TextTable(source, f"the sheet '{found[0]}'")
    table.hold(np.array(sheets[found[0]], dtype=object))
    return table
