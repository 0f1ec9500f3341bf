import sys

import pytest

from sc2agent.cli import doctor, main
from sc2agent.starcraft.server.stand_in import create_stand_in


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(doctor, "_probe", lambda name, code: True)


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
    monkeypatch.setattr(doctor, "_KERAS_PROBE", "raise ImportError('no libcuda')")
    assert doctor.run([]) == 1
    assert "BROKEN (ImportError: no libcuda)" in capsys.readouterr().out


def test_a_missing_package_fails_the_check(quick, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_PACKAGES", ("not-installed-here",))
    assert doctor.run([]) == 1
    assert "MISSING" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("doctor", 0),
        ("pysc2 --engine=sim -- pysc2.bin.agent", 2),
        ("test --env=MoveToBeacon --agent=random --engine=pysc2", 2),
        ("train --env=MoveToBeacon --engine=pysc2", 2),
    ],
)
def test_without_pysc2_the_step_is_printed(command, status, quick, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "pysc2", None)
    assert main(command.split()) == status
    assert "pip install --no-deps pysc2==4.0.0" in "".join(capsys.readouterr())
