import pytest

from glyphfold.runtime import memory

GB = 1 << 30
JOB = "slurm/uid_7/job_42"


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            f"0::/{JOB}/step_0",
            {
                f"{JOB}/step_0/memory.max": "max",
                f"{JOB}/memory.max": 100 * GB + 5000,
                f"{JOB}/memory.stat": f"anon {99 * GB}\nfile {GB}\nshmem {GB}",
            },
        ),
        (
            f"4:cpu,cpuacct:/\n3:memory:/{JOB}/step_0",
            {
                f"memory/{JOB}/step_0/memory.limit_in_bytes": 2**63 - 4096,
                f"memory/{JOB}/memory.limit_in_bytes": 100 * GB + 5000,
                f"memory/{JOB}/memory.stat": f"total_rss {100 * GB}\ntotal_cache {GB}",
            },
        ),
        ("0::/as/the/host/sees/it", {"memory.max": 100 * GB + 5000, "memory.stat": f"anon {100 * GB}"}),
    ],
    ids=["slurm v2", "slurm v1", "container"],
)
def test_the_tightest_cgroup_above_the_process_counts(tmp_path, monkeypatch, membership, files):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.available_memory() == 5000
