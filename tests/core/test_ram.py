import pytest

from sc2agent.core import ram


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/pod/box", "pod", ("memory.max", "memory.current", "inactive_file")),
        ("0::/", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/docker/unmounted",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_counts_and_its_file_cache_is_free(
    line, folder, files, tmp_path, monkeypatch
):
    (group := tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / "own").write_text(f"3:cpu:/\n{line}\n")
    limit, use, cache = files
    for name, text in {limit: "5000", use: "3000", "memory.stat": f"anon 1\n{cache} 700"}.items():
        (group / name).write_text(f"{text}\n")
    monkeypatch.setattr(ram, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(ram, "_GROUPS", tmp_path)
    assert ram.free_bytes() == 2700
    (group / limit).write_text("max\n")
    assert ram.free_bytes() > 1e6
