import platform

import pytest

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.game.install import find_install


def add_build(root, build, executable="SC2_x64"):
    path = root / "Versions" / f"Base{build}" / executable
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    return path


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setenv("SC2PATH", str(tmp_path / "game"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / "game"


def test_a_missing_game_says_where_it_looked_and_what_to_do(root):
    with pytest.raises(UsageError, match=rf"{root} \(from SC2PATH\).*s2client-proto.*engine=sim"):
        find_install()


def test_the_newest_build_is_used(root):
    add_build(root, 99999)
    newest = add_build(root, 100000)
    install = find_install()
    assert install.executable == newest
    assert not install.is_stand_in


def test_a_damaged_install_is_named(root):
    executable = add_build(root, 75689)
    executable.chmod(0o644)
    with pytest.raises(UsageError, match="not executable"):
        find_install()
    executable.unlink()
    with pytest.raises(UsageError, match=f"{executable} is missing"):
        find_install()


@pytest.mark.parametrize(
    ("system", "records", "executable", "separator"),
    [
        ("Windows", "Documents", "SC2_x64.exe", "\\"),
        ("Darwin", "Library/Application Support/Blizzard", "SC2.app/Contents/MacOS/SC2", "/"),
    ],
)
def test_the_game_is_found_where_it_last_ran(
    root, monkeypatch, system, records, executable, separator
):
    monkeypatch.delenv("SC2PATH")
    monkeypatch.setattr(platform, "system", lambda: system)
    path = add_build(root, 90000, executable)
    record = root.parent / records / "StarCraft II" / "ExecuteInfo.txt"
    record.parent.mkdir(parents=True)
    record.write_text(f"executable = {str(path).replace('/', separator)}\r\n\0")
    assert find_install().executable == path


def test_maps_are_found_by_name_or_path_or_reported_missing(root):
    add_build(root, 75689)
    install = find_install()
    with pytest.raises(UsageError, match=r"mini_games/MoveToBeacon\.SC2Map.*mini_games\.zip"):
        install.find_minigame("MoveToBeacon")
    with pytest.raises(UsageError, match="Startcraft_pysc2_minigames"):
        install.find_minigame("HallucinIce")
    with pytest.raises(UsageError, match=f"Looked at .*{root}/Maps/Mine.SC2Map"):
        install.find_map_file("Mine.SC2Map")
    install.minigames.mkdir(parents=True)
    mine = install.minigames / "Mine.SC2Map"
    mine.touch()
    assert install.find_minigame("Mine") == mine
    assert install.find_map_file("Mine.SC2Map") == install.find_map_file(mine) == mine
