"""Results folders on a file system that has no `flock`."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest
from support import write_config

import recbench
from recbench.results.folder import ResultsFolder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs `fcntl`")

KILLED = """
import errno, fcntl, os, pathlib
from recbench.results.folder import ResultsFolder

def flock(*_):
    raise OSError(errno.ENOLCK, "")

fcntl.flock = flock
with ResultsFolder(pathlib.Path("results/study")).locked():
    os._exit(0)
"""


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def config(request, workdir, monkeypatch):
    def flock(*_):
        raise OSError(request.param, "no locks here")

    recbench.run(config := write_config(workdir))  # as if the folder was copied from elsewhere
    monkeypatch.setattr("fcntl.flock", flock)
    return config


def test_one_run_at_a_time_is_let_in(config):
    folder = ResultsFolder(Path("results/study"))
    with folder.locked(), pytest.raises(recbench.InputError, match="another run is writing"):
        recbench.run(config)
    assert recbench.run(config).metrics


def test_a_killed_run_blocks_no_later_one(config):
    subprocess.run([sys.executable, "-c", KILLED], check=True)
    assert recbench.run(config).metrics
