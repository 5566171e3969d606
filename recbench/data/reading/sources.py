"""Finding a file, and getting its text whether it is plain, compressed or in a zip."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.phrases import listed
from recbench.data.catalog import DATASETS

# zipfile raises a RuntimeError for a password, or a method that it lacks.
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
CHUNK, LONGEST_LINE = 1 << 18, 2_000_000


@dataclass(frozen=True)
class Source:
    """A file, a folder of parts, or a member of a zip."""

    path: Path
    member: str = ""
    encoding_key: str = "encoding"

    @classmethod
    def at(cls, given: str | Path) -> Source:
        """The file that a user named. A zip stands for the one file in it."""
        if not (path := expanded(given)).exists():
            beside = [str(other) for other in path.parent.glob("*")]
            nearest = get_close_matches(str(path), [*beside, *DATASETS], n=1, cutoff=0.8)
            advice = f"Did you mean '{nearest[0]}'?" if nearest else "Check the path."
            raise InputError(f"There is no file {path}. {advice}")
        if path.suffix.lower() != ".zip":
            return cls(path)
        with cls(path).explaining(UnicodeError), zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise InputError(f"{path} holds {listed(names) or 'nothing'}. Unpack the one to read.")
        return cls(path, names[0])

    def __str__(self) -> str:
        return str(self.path / self.member)

    @property
    def name(self) -> str:
        return (self.path / self.member).name

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def file(self) -> Path | zipfile.Path:
        return zipfile.Path(self.path, self.member) if self.member else self.path

    @contextmanager
    def rereadable(self) -> Iterator[Path]:
        """The path, or that of a copy if it is a pipe."""
        if self.path.is_file() or self.path.is_dir():
            yield self.path
            return
        with TemporaryDirectory(prefix="recbench-") as folder:
            (copy := Path(folder, self.path.name)).write_bytes(self.path.read_bytes())
            yield copy

    def chunks(self, encoding: str) -> Iterator[str]:
        """The text in pieces of whole lines, unless one is too long. It may come from a pipe."""
        with self.explaining(UnicodeError), self.file.open("rb") as file:
            if compressor := COMPRESSORS.get(self.suffix):
                file = import_module(compressor).open(file)
            if is_packed := bool(compressor or self.member):
                # Text that starts out so repetitive is measured before any work is spent on it.
                is_suspect = len(zlib.compress(file.read(CHUNK), 1)) < CHUNK / 50
                while is_suspect and file.read(64 * CHUNK):
                    self.require_modest(file.tell())
                file.seek(0)
            try:
                with io.TextIOWrapper(file, encoding) as text:
                    while chunk := text.read(CHUNK) + text.readline(LONGEST_LINE):
                        if is_packed:
                            self.require_modest(file.tell())
                        if "\0" in chunk[:10]:
                            raise UnicodeError  # UTF-16 with no BOM passes for UTF-8
                        yield chunk
            except UnicodeError:
                raise InputError(
                    f"{self} is not {encoding} text.\nSet `{self.encoding_key}` "
                    f"(--{self.encoding_key.replace('_', '-')}) to the one it has: "
                    "cp1252 and utf-16 are usual on Windows, latin-1 in older datasets."
                ) from None

    def require_modest(self, unpacked: int, parts: Sequence[Path] = ()) -> None:
        """Ratings pack to a fifth or a tenth. A file that packs far better would fill the disk."""
        size: int = sum(file.stat().st_size for file in parts or [self.path])
        if unpacked > max(200_000_000, 100 * size):
            raise InputError(
                f"{self} unpacks to more than 200 MB and 100 times its size, which is the limit.\n"
                "If it does hold ratings, give them as plain text."
            )

    @contextmanager
    def explaining(self, *errors: type[BaseException]) -> Iterator[None]:
        errors += DAMAGE
        try:
            yield
        except errors as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            if self.member and isinstance(error, RuntimeError):
                reason = "it has a password, or a rare compression such as Deflate64. Unpack it."
            raise InputError(f"{self} cannot be read: {reason}") from None
