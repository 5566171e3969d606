"""Names for the array types that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Indices = NDArray[np.int32]
type Offsets = NDArray[np.int64]
type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Reals = NDArray[np.floating[Any]]
type Mask = NDArray[np.bool_]
type Texts = NDArray[np.object_]


CACHE_LINE = 64


def first(mask: Mask) -> int | None:
    """Where `mask` is first true, if anywhere."""
    return int(mask.argmax()) if mask.any() else None


def ratio(
    top: NDArray[Any], bottom: NDArray[Any] | np.floating, otherwise: float = np.nan
) -> Floats:
    """top / bottom, and `otherwise` where bottom is 0."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise, dtype=np.float64)
    np.divide(top, bottom, out=result, where=bottom != 0)
    return result


def read_only[Array: NDArray[Any]](array: Array) -> Array:
    """A view that refuses changes, for arrays that fits share."""
    view = array.view()
    view.flags.writeable = False
    return view


def freeze_arrays(record: object) -> None:
    """Fits share their data, so one model's `values -= mean` would corrupt the others."""
    fields = vars(record)
    fields.update({k: read_only(v) for k, v in fields.items() if isinstance(v, np.ndarray)})


def offsets(counts: NDArray[Any]) -> Offsets:
    """Where consecutive runs of these lengths start, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, dtype=np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def blocks(ends: Offsets, size: int) -> list[slice]:
    """Cut runs into consecutive blocks of about `size` entries. `ends` comes from `offsets`."""
    cuts = np.searchsorted(ends, np.arange(size, ends[-1], size))
    edges = sorted({0, *cuts.tolist(), len(ends) - 1})
    return list(map(slice, edges[:-1], edges[1:], strict=True))


def bands(counts: Offsets, number: int) -> Indices:
    """Each id's band, of `number` consecutive ones that hold about equal shares of `counts`."""
    starts = offsets(counts)
    band: Offsets = starts[:-1] * number // starts[-1]
    return band.clip(max=number - 1).astype(np.int32)


def slices(count: int, size: int) -> list[slice]:
    """Cut `count` entries into consecutive slices of `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def indices(span: slice) -> Indices:
    return np.arange(span.start, span.stop, span.step, dtype=np.int32)


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A matrix that starts on a cache line, so that no vector in it straddles two."""
    return _aligned(np.zeros, rows, columns, dtype)


def aligned_empty(rows: int, columns: int) -> Singles:
    return _aligned(np.empty, rows, columns, np.float32)


def padded_zeros(rows: int, columns: int) -> Singles:
    """A float32 matrix whose rows are widened to whole cache lines."""
    return aligned_zeros(rows, columns + -columns % (CACHE_LINE // 4), np.float32)


def _aligned(allocate: Any, rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    size = rows * columns * np.dtype(dtype).itemsize
    room: NDArray[np.uint8] = allocate(size + CACHE_LINE, dtype=np.uint8)
    skip = -room.ctypes.data % CACHE_LINE
    return room[skip : skip + size].view(dtype).reshape(rows, columns)
