"""Named arrays in an `.npz` file: written atomically, read with no pickle and no blind trust."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.core.files import replacing


def write_arrays(path: Path, arrays: Mapping[str, Any], *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def read_arrays(path: Path) -> dict[str, NDArray[Any]] | None:
    """None if the file is damaged or of another kind. `OSError` if it cannot be opened."""
    arrays = {}
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                for name in archive.namelist():
                    with archive.open(name) as member:
                        arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member)
                        # A checksum is tested at its member's end, where `np.load` may not get.
                        if member.read(1):
                            return None
        except Exception:  # a damaged header can raise nearly anything
            return None
    return arrays
