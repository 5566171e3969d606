"""Compile the one kernel source once per instruction set; `recbench.kernels` picks at run time."""

import os
import platform
import sysconfig

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CHECKED = os.environ.get("RECBENCH_BOUNDS_CHECKS") == "1"
MSVC = sysconfig.get_platform().startswith("win")
MAC_ARM = "arm64" in os.environ.get("ARCHFLAGS", "") or "universal" in sysconfig.get_platform()

# The checked build is compiled by a test, and then runs on tiny data only.
LEVEL = "-Og" if CHECKED else "-O3"
COMMON_FLAGS = (
    ["/O2"] if MSVC else [LEVEL, "-g0", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math"]
)
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]
BUILDS = {"portable": []}
if platform.machine() == "x86_64" and not (MSVC or MAC_ARM or CHECKED):
    BUILDS["avx2"] = AVX2
    BUILDS["avx512"] = [*AVX2, "-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw"]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}


def compiled(name: str, flags: list[str]) -> Extension:
    extension = Extension(
        f"recbench.kernels._{name}",
        ["recbench/kernels/loops.pyx"],
        extra_compile_args=COMMON_FLAGS + flags,
    )
    folder = f"build/cython/{'checked' if CHECKED else name}"
    return cythonize([extension], build_dir=folder, compiler_directives=DIRECTIVES)[0]


setup(
    packages=[*find_packages(include=["recbench", "recbench.*"]), "recbench.configs"],
    ext_modules=[compiled(name, flags) for name, flags in BUILDS.items()],
    options={"build_ext": {"parallel": len(BUILDS)}},
)
