import os

import pytest

from leastwise import limits


@pytest.fixture
def container(tmp_path, monkeypatch):
    def make(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    return make


def test_the_tightest_group_of_version_2_limits(container):
    files = {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}
    container("0::/a/b\n", files | {"a/b/memory.max": "max", "memory.max": "5000000"})
    assert (limits.cpu_count(), limits.memory_limit()) == (3, 5_000_000)


def test_version_1_is_read_where_the_group_is_mounted_as_the_root(container):
    files = {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}
    files["memory/memory.limit_in_bytes"] = "7000000"
    container("4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n", files)
    assert (limits.cpu_count(), limits.memory_limit()) == (2, 7_000_000)


def test_without_a_quota_every_processor_counts(container):
    files = {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}
    container("3:cpu:/\n", files)
    assert limits.cpu_count() == 64
