"""Whether another machine would run the same code for a fit, and so give the same numbers."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import packages_distributions, version

import numpy as np
import scipy

from recbench.experiment.digests import own_modules, source_digest


def core_versions() -> dict[str, str]:
    """Of what every fit runs. NumPy's random numbers, and so the splits, vary with its version."""
    return {"recbench": source_digest()[:12], "numpy": np.__version__, "scipy": scipy.__version__}


def offered_versions() -> dict[str, str]:
    """Of all that a plugin could import here."""
    return _libraries() | _own_versions() | core_versions()


def imported_versions() -> dict[str, str]:
    """Of all that a plugin may have used here."""
    libraries = {name: number for name, number in _libraries().items() if name in sys.modules}
    return libraries | _own_versions() | core_versions()


def differences(here: Mapping[str, str], there: Mapping[str, str]) -> Iterator[str]:
    for name, found in here.items():
        if found != (wanted := there.get(name, found)):
            yield f"{name} {found} in place of {wanted}"


@cache
def _libraries() -> dict[str, str]:
    """By the name that is imported. One that several libraries share, as `google`, is left out."""
    owners = {name: set(found) for name, found in packages_distributions().items()}
    return {name: version(*found) for name, found in owners.items() if len(found) == 1}


def _own_versions() -> dict[str, str]:
    return {
        f"module {name}": hashlib.sha256(file.read_bytes()).hexdigest()[:12]
        for name, file in own_modules().items()
        if not name.startswith("__")  # the program that was started
    }
