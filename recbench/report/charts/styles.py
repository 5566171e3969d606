"""Each method's color and marker, which stay the same from figure to figure."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from matplotlib.colors import to_rgb

# From two colorblind-safe palettes, without the colors that are too faint for a line.
_OKABE_ITO = ("#E69F00", "#56B4E9", "#CC79A7", "#009E73", "#D55E00", "#0072B2", "#000000")
_TOL = ("#999933", "#882255", "#332288")
_COLORS = (*_OKABE_ITO, *_TOL)
_MARKERS = "o^vsDPX<>hp"  # one more than the colors, so that a repeated color has a new marker
_THESIS_LABELS = ("COS", "CORR", "MSD", "JMSD", "SING", "SVD", "SVD SF")
_VARIATIONS = [
    ("solid", "full"),
    ("dashed", "none"),
    ("dotted", "left"),
    ("dashdot", "bottom"),
    ((0, (5, 1.2, 1, 1.2, 1, 1.2)), "right"),
]


class Palette:
    """A label such as "SVD, singular stop" is a variant of the method "SVD"."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._known = {*_THESIS_LABELS, *(labels := list(labels))}
        methods = dict.fromkeys(map(self._method, labels))
        reserved = {name: slot for slot, name in enumerate(_THESIS_LABELS) if name in methods}
        free = (slot for slot in count() if slot not in reserved.values())
        self._slots = {name: reserved[name] if name in reserved else next(free) for name in methods}

    def styles(self, labels: Iterable[str]) -> Iterator[dict[str, Any]]:
        """Line properties for the curves of one figure, no two alike."""
        seen = Counter[str]()
        for method in map(self._method, labels):
            slot, (lap, variation) = self._slots[method], divmod(seen[method], len(_VARIATIONS))
            seen[method] += 1
            strength = 1 / (1 + lap / 2)
            color = to_rgb(_COLORS[slot % len(_COLORS)])
            yield {
                "color": tuple(1 - strength * (1 - part) for part in color),
                "marker": _MARKERS[slot % len(_MARKERS)],
                "linestyle": _VARIATIONS[variation][0],
                "fillstyle": _VARIATIONS[variation][1],
            }

    def _method(self, label: str) -> str:
        head = label.partition(", ")[0]
        return head if head in self._known else label
