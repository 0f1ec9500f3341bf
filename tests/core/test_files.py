import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from sc2agent.core import files
from sc2agent.core.errors import UsageError

STATE = {
    "frames": np.arange(6000, dtype=np.uint8).reshape(3, -1),
    "nested": {(1, "a"): [None, True, 2**100, (float("inf"), "é")], 3: np.float32(0.5)},
    "array": "a key that the outline uses too",
}


def packed(state):
    files.write_state(file := io.BytesIO(), state)
    return file.getvalue()


def unpacked(data):
    return files.read_state(io.BytesIO(data), Path("state.npz"))


def test_a_state_comes_back_as_it_was():
    np.testing.assert_equal(unpacked(packed(STATE)), STATE)
    assert unpacked(packed(STATE))["frames"].dtype == np.uint8


def test_no_flipped_bit_or_lost_tail_changes_a_state_in_silence():
    data, rng = packed(STATE), np.random.default_rng(0)
    refusals = 0
    for position in [*range(0, 600, 3), *range(600, len(data), 23)]:
        flipped = bytearray(data)
        flipped[position] ^= 1 << rng.integers(8)
        with pytest.raises(files.DamagedFile):
            unpacked(data[:position])
        try:
            np.testing.assert_equal(unpacked(flipped), STATE)  # such as a bit of a date
        except files.DamagedFile:
            refusals += 1
    assert refusals > 400


@pytest.mark.parametrize("value", [{1, 2}, np.array([{}], object)])
def test_what_only_a_pickle_could_hold_is_refused(value):
    with pytest.raises(UsageError, match="Have get_state return only"):
        packed({"value": value})


def test_a_pickle_is_never_loaded(monkeypatch):
    loads = []
    monkeypatch.setattr(pickle, "load", lambda *a, **k: loads.append(a))
    manifest = json.dumps({"format": 1, "state": {"array": "thing"}}).encode()
    np.savez(file := io.BytesIO(), manifest=np.frombuffer(manifest, np.uint8), thing=[{}])
    assert "thing.npy" in zipfile.ZipFile(file).namelist()
    with pytest.raises(files.DamagedFile):
        unpacked(file.getvalue())
    assert not loads


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="full"), files.replacing(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "old")]
