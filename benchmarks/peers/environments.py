"""The peers, each installed from PyPI in a virtual environment of its own."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import ROOT
from benchmarks.peers.scoring import BenchmarkError

ENVIRONMENTS = ROOT / "benchmarks" / ".peers"
OLDEST_PYTHON = (3, 12, 5)  # LensKit's.


@dataclass(frozen=True)
class Peer:
    name: str
    package: str
    version: str
    undeclared_needs: tuple[str, ...] = ()

    @property
    def side(self) -> str:
        """Its module in `sides`, and its environment's folder."""
        return self.name.lower()

    def install(self) -> Path:
        """The Python of this peer's environment, which is built unless it is up to date."""
        folder = ENVIRONMENTS / self.side
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        requirements = [f"{self.package}=={self.version}", *self.undeclared_needs]
        receipt = folder / "installed.txt"
        if python.exists() and receipt.exists() and receipt.read_text().split() == requirements:
            return python
        base = _recent_python()
        print(f"Installing {self.name} {self.version} in {folder}", file=sys.stderr)
        for command in (
            [base, "-m", "venv", "--clear", folder],
            [python, "-m", "pip", "install", "--quiet", *requirements],
        ):
            if subprocess.run(command).returncode:
                raise BenchmarkError(f"could not install {self.name}")
        receipt.write_text("\n".join(requirements))
        return python


# LensKit imports PyTorch, which on Linux comes from PyPI with 5 GB of CUDA libraries.
LENSKIT = Peer("LensKit", "lenskit", "2026.4.0")
CORNAC = Peer("Cornac", "cornac", "3.0.1")
LIBMF = Peer("LIBMF", "libmf", "0.9.2")
CMFREC = Peer("cmfrec", "cmfrec", "3.5.1.post14", ("threadpoolctl",))
MYFM = Peer("myFM", "myfm", "0.5.0")
IMPLICIT = Peer("implicit", "implicit", "0.7.3")
IRSPACK = Peer("irspack", "irspack", "0.5.2")
SKRECSYS = Peer("skrecsys", "skrecsys", "0.9.0")
SURPRISE = Peer("Surprise", "scikit-surprise", "1.1.5")


def _recent_python() -> str:
    chosen = os.environ.get("PEER_PYTHON")
    names = [chosen] if chosen else ["python3.13", "python3.12", sys.executable]
    # Run each one, since a version manager's shim can be on PATH and still not start.
    check = f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    for python in filter(None, map(shutil.which, names)):
        if not subprocess.run([python, "-c", check], capture_output=True).returncode:
            return python
    raise BenchmarkError(
        f"the peers need Python {'.'.join(map(str, OLDEST_PYTHON))} or newer "
        f"(tried {', '.join(names)}). Set PEER_PYTHON to one."
    )
