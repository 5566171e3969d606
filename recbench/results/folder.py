"""Replacing a results folder's files all at once, and only those that recbench wrote.

A run writes into a draft folder beside the real one. To publish, the real folder is hidden, the
draft's files move in, and it is shown again. If that is cut short, the next run finishes it.
"""

import errno
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from recbench.config.source import ConfigSource
from recbench.core.errors import InputError
from recbench.core.files import relative, sync
from recbench.results.manifest import MANIFEST, Manifest, SourceRecord

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._real = path, path.resolve()
        self._draft, self._hidden, self._lock, self._marker = (
            self._real.parent / f".{self._real.name}.{role}"
            for role in ("new", "swap", "lock", "busy")
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self._real.parent.mkdir(parents=True, exist_ok=True)
            lock = self._acquire()
        except Timeout:
            advice = "Wait for it, or give this one another --out."
            if self._marker.exists():
                advice += f" If it was killed on another machine, delete {self._marker}."
            raise InputError(f"{self.path}: another run is writing here. {advice}") from None
        except OSError as error:
            raise self._unwritable(error) from None
        with lock:
            if self._hidden.exists() and self._real.exists():
                raise InputError(
                    f"{self.path}: a run was cut short while it replaced these results, and "
                    f"{self._hidden} has what it left. Take what you need, and delete that folder."
                )
            if self._hidden.exists():
                self._finish_swap()
            yield

    def identity(self, source: ConfigSource) -> SourceRecord:
        file = None if source.path is None else relative(source.path, self._real)
        return SourceRecord(file=file, sha256=source.digest)

    def require_own(self, source: ConfigSource) -> None:
        if (self._real / MANIFEST).exists():
            theirs, ours = Manifest.read(self._real).source, self.identity(source)
            if theirs.sha256 != ours.sha256 and not (ours.file and theirs.file == ours.file):
                other = relative(self._real / theirs.file) if theirs.file else "given in Python"
                raise InputError(
                    f"{self.path} holds the results of another config ({other}). "
                    "Give this run another --out, or replace them with --overwrite."
                )

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse to write any of these files over one that recbench did not write."""
        if self._real.exists() and not self._real.is_dir():
            raise InputError(f"{self.path}: a file is in the way. Move it, or give another --out.")
        for name in sorted(set(names) - self._written(self._real)):
            if (self._real / name).exists():
                advice = "Move it, or give another --out."
                raise InputError(f"{self.path / name}: recbench did not write this file. {advice}")

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield an empty folder whose files, a manifest among them, replace the results."""
        try:
            shutil.rmtree(self._draft, ignore_errors=True)
            self._draft.mkdir()
            yield self._draft
            self.require_free(file.name for file in self._draft.iterdir())
            for file in self._draft.iterdir():
                sync(file)
            if self._real.exists():
                self._real.rename(self._hidden)
                self._finish_swap()
            else:
                self._draft.rename(self._real)
        except OSError as error:
            raise self._unwritable(error) from None
        finally:
            if not self._hidden.exists():
                shutil.rmtree(self._draft, ignore_errors=True)

    def _acquire(self) -> AbstractContextManager[object]:
        """The system's lock, which ends with its process; or where there is none, a marker file.

        filelock's own fallback misses NFS, and takes the file that a lock leaves for a marker.
        """
        try:
            return FileLock(self._lock, fallback_to_soft=False).acquire(blocking=False)
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
        # Not at once: the first try may only clear the marker of a process that has died.
        return SoftFileLock(self._marker).acquire(timeout=0.2)

    def _finish_swap(self) -> None:
        if (self._draft / MANIFEST).exists():
            for name in self._written(self._hidden) - self._written(self._draft):
                (self._hidden / name).unlink(missing_ok=True)
            for file in sorted(self._draft.iterdir(), key=lambda file: file.name == MANIFEST):
                file.replace(self._hidden / file.name)
        self._hidden.rename(self._real)

    def _written(self, folder: Path) -> set[str]:
        if not (folder / MANIFEST).exists():
            return set()
        return {MANIFEST, *(Path(name).name for name in Manifest.read(folder).files)}

    def _unwritable(self, error: OSError) -> InputError:
        state = "Earlier results are untouched"
        if self._hidden.exists():
            state = f"The folder is now {self._hidden.name}, until the next run completes it"
        return InputError(
            f"{self.path}: cannot write the results ({error.strerror}). {state}. Finished fits "
            "are cached. Make room, or give another --out."
        )
