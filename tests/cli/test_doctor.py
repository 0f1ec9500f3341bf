import pytest

from sc2agent.cli import doctor
from sc2agent.starcraft.server.stand_in import create_stand_in


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(doctor, "_PROBES", {})


def test_without_the_game_it_says_where_it_looked(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SC2PATH", str(tmp_path / "absent"))
    assert doctor.run([]) == 0
    report = " ".join(capsys.readouterr().out.split())
    for fact in ("pysc2 4.0.0", "Keras works", "PySC2 works", "GPUs", str(tmp_path / "absent")):
        assert fact in report
    assert "set SC2PATH" in report


def test_it_lists_each_map_and_owns_up_to_the_stand_in(quick, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    create_stand_in(tmp_path).find_minigame("DefeatRoaches").unlink()
    doctor.run([])
    report = " ".join(capsys.readouterr().out.split())
    assert "not the real game" in report
    assert "MoveToBeacon found" in report
    assert "DefeatRoaches MISSING. Unpack https://" in report


def test_a_broken_library_fails_the_check(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_PROBES", {"Keras": "raise ImportError('no libcuda')"})
    assert doctor.run([]) == 1
    assert "BROKEN (ImportError: no libcuda)" in capsys.readouterr().out


def test_a_missing_package_fails_the_check(quick, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_PACKAGES", ("not-installed-here",))
    assert doctor.run([]) == 1
    assert "MISSING" in capsys.readouterr().out
