import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("RECBENCH_DATA", "data")).resolve()
    if not any(folder.glob("ml-*")):
        pytest.skip("needs real ratings: set RECBENCH_DATA or run `recbench data fetch`")
    return folder
