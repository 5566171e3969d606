"""Compiled loops on plain arrays. `loops` is the fastest build that this processor can run."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from recbench.core.errors import InputError
from recbench.core.phrases import suggestion


def usable_builds() -> list[str]:
    """The builds that are installed and that this processor can run, slowest first."""
    supported = import_module(f"{__name__}._portable").instruction_sets()
    return [name for name in supported if find_spec(f"{__name__}._{name}")]


BUILD = os.environ.get("RECBENCH_KERNELS") or usable_builds()[-1]
if BUILD not in usable_builds():
    raise InputError(f"RECBENCH_KERNELS: no build '{BUILD}'. {suggestion(BUILD, usable_builds())}")

if TYPE_CHECKING:
    import recbench.kernels.loops as loops
else:
    loops = import_module(f"{__name__}._{BUILD}")

__all__ = ["BUILD", "loops", "usable_builds"]
