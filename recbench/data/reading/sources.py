"""Opening files as text, whether they are plain, compressed, in a zip or a workbook."""

import csv
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import IO

from recbench.core.errors import InputError
from recbench.core.phrases import listed
from recbench.data.catalog import DATASETS
from recbench.data.ids import id_text

DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


@dataclass(frozen=True)
class Source:
    """A file, or a member of a zip."""

    path: Path
    member: str | None = None
    encoding_key: str = "encoding"

    @classmethod
    def at(cls, given: str | Path) -> "Source":
        """The file that a user named. A zip stands for the one file in it."""
        path = Path(given).expanduser()
        if not path.exists():
            beside = [str(other) for other in path.parent.glob("*")]
            nearest = get_close_matches(str(path), [*beside, *DATASETS], n=1, cutoff=0.8)
            advice = f"Did you mean '{nearest[0]}'?" if nearest else "Check the path."
            raise InputError(f"There is no file {path}. {advice}")
        if path.is_dir():
            inside = sorted(other.name for other in path.glob("*"))
            raise InputError(f"{path} is a folder. Name a file in it: {listed(inside)}.")
        if path.suffix.lower() != ".zip":
            return cls(path)
        with cls(path).explaining(), zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise InputError(f"{path} holds {listed(names) or 'nothing'}. Unpack the one to read.")
        return cls(path, names[0])

    def __str__(self) -> str:
        return str(self.path / self.member if self.member else self.path)

    @property
    def name(self) -> str:
        return Path(str(self)).name

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def exists(self) -> bool:
        return zipfile.Path(self.path, self.member).exists() if self.member else self.path.exists()

    @contextmanager
    def raw(self) -> Iterator[IO[bytes]]:
        if self.member:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as file:
                yield file
        else:
            with self.path.open("rb") as file:
                yield file

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        """The file's text, with every kind of line end as a newline."""
        with self.explaining(), self.raw() as file:
            if self.suffix in COMPRESSORS:
                file = import_module(COMPRESSORS[self.suffix]).open(file)
            try:
                with io.TextIOWrapper(file, encoding) as text:
                    yield text
            except UnicodeError:
                raise self.wrong_encoding(encoding) from None

    def sheet(self, is_header: Callable[[list[str]], bool]) -> tuple[str, IO[str]]:
        """A workbook's table as CSV, and its name: the largest sheet, best with a known header."""
        from python_calamine import CalamineError, CalamineWorkbook

        with self.explaining(CalamineError), self.raw() as file:
            book = CalamineWorkbook.from_filelike(file)
            sheets = {
                name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
        headed = [
            name
            for name, rows in sheets.items()
            if any(is_header(list(map(id_text, row))) for row in rows[:20])
        ]
        if len(headed) > 1:
            raise InputError(
                f"{self}: the sheets {listed(headed)} all look like the table to read.\n"
                "Save the right one as a file of its own."
            )
        name = max(headed or sheets, key=lambda name: len(sheets[name]))
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(id_text, r) for r in sheets[name])
        text.seek(0)
        return name, text

    @contextmanager
    def explaining(self, *errors: type[Exception]) -> Iterator[None]:
        errors += DAMAGE
        try:
            yield
        except errors as error:
            reason = getattr(error, "strerror", None) or str(error).splitlines()[0]
            raise InputError(f"{self} cannot be read: {reason}") from None

    def wrong_encoding(self, encoding: str) -> InputError:
        return InputError(
            f"{self} is not {encoding} text.\nSet `{self.encoding_key}` "
            f"(--{self.encoding_key.replace('_', '-')}) to the one it has: "
            "cp1252 and utf-16 are usual on Windows, latin-1 in older datasets."
        )
