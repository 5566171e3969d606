import pytest

from recbench.core import cgroups
from recbench.core.memory import total_memory
from recbench.core.threads import usable_cores

V1, V2 = "5:cpuset:/\n4:memory:/pod/job\n3:cpu,cpuacct:/pod/job\n0::/\n", "0::/pod/job\n"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """On a machine of 64 cores."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")

    def container(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return container


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        (V2, {"pod/job/cpu.max": "200000 100000\n"}, 2),
        (V2, {"pod/job/cpu.max": "max 100000\n", "pod/cpu.max": "250000 100000\n"}, 3),
        (V2, {"cpu.max": "5000 100000\n"}, 1),
        (V2, {"cpu.max": "9900000 100000\n"}, 64),
        (V2, {"cpu.max": "max 100000\n"}, 64),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "50000\n"}, 4),
        (V1, {"cpu/pod/cpu.cfs_quota_us": "-1\n", "cpu/pod/cpu.cfs_period_us": "100000\n"}, 64),
        ("", {}, 64),
    ],
)
def test_a_quota_limits_the_cores(container, membership, files, cores):
    container(membership, files)
    assert usable_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (V2, {"pod/job/memory.max": "max\n", "pod/memory.max": "5000\n"}),
        (V1, {"memory/pod/job/memory.limit_in_bytes": "5000\n"}),
    ],
)
def test_a_limit_lowers_the_memory(container, membership, files):
    container(membership, files)
    assert total_memory() == 5000
