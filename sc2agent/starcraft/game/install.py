"""Finds the game and its maps where PySC2 would, without importing PySC2 or its flags."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from sc2agent.core.errors import UsageError

STAND_IN_MARKER = "simulator-stand-in"
"""The file that marks a folder as the simulator dressed up as the game."""
MINIGAMES_URL = "https://github.com/google-deepmind/pysc2/releases/download/v1.2/mini_games.zip"
HALLUCINICE_URL = "https://github.com/SoyGema/Startcraft_pysc2_minigames"


@dataclass(frozen=True)
class _Layout:
    root: str
    executable: str
    source: str
    launch_records: str | None = None
    """The folder in which the game notes the executable that it last ran."""


_FROM_BATTLE_NET = "Install the free edition from https://starcraft2.com and start it once"
_LAYOUTS = {
    "Linux": _Layout(
        "~/StarCraftII",
        "SC2_x64",
        "Unpack Blizzard's Linux package 4.10 from "
        "https://github.com/Blizzard/s2client-proto#downloads into your home folder",
    ),
    "Darwin": _Layout(
        "/Applications/StarCraft II",
        "SC2.app/Contents/MacOS/SC2",
        _FROM_BATTLE_NET,
        "~/Library/Application Support/Blizzard",
    ),
    "Windows": _Layout(
        "C:/Program Files (x86)/StarCraft II", "SC2_x64.exe", _FROM_BATTLE_NET, "~/Documents"
    ),
}


@dataclass(frozen=True)
class Install:
    """An installed game."""

    root: Path
    build: int

    @property
    def executable(self) -> Path:
        return self.root / "Versions" / f"Base{self.build:05d}" / _layout().executable

    @property
    def is_stand_in(self) -> bool:
        return (self.root / STAND_IN_MARKER).exists()

    @property
    def minigames(self) -> Path:
        return self.root / "Maps" / "mini_games"

    def find_minigame(self, name: str) -> Path:
        path = self.minigames / f"{name}.SC2Map"
        if not path.is_file():
            raise UsageError(f"The map {name} was not found at {path}. {self.map_advice(name)}")
        return path

    def map_advice(self, name: str) -> str:
        if name == "HallucinIce":
            return f"Copy it there from {HALLUCINICE_URL}, or give its path as map_file."
        return f"Unpack {MINIGAMES_URL} into {self.minigames.parent}."

    def find_map_file(self, map_file: str | os.PathLike[str]) -> Path:
        """A map by its path: as given, or inside the game's folders of maps."""
        given = Path(map_file).expanduser()
        folders = (Path.cwd(), self.minigames.parent, self.minigames)
        places = dict.fromkeys(folder / given for folder in folders)
        for place in places:
            if place.is_file():
                return place
        raise UsageError(f"map_file was not found. Looked at {', '.join(map(str, places))}.")


def simulator_stands_in() -> bool:
    root = os.environ.get("SC2PATH")
    return bool(root and (Path(root).expanduser() / STAND_IN_MARKER).exists())


def find_install() -> Install:
    """The newest build of the game, or a UsageError that says where it should be."""
    root, reason = _root()
    builds = [
        int(match[1])
        for folder in root.glob("Versions/Base*")
        if (match := re.fullmatch(r"Base(\d+)", folder.name))
    ]
    if not builds:
        lack = "has no Versions/BaseNNNNN folder" if root.is_dir() else "is not a folder"
        raise UsageError(
            f"StarCraft II was not found: {root} ({reason}) {lack}. {_layout().source}, "
            "or set SC2PATH to the folder that holds Versions. "
            "--engine=sim plays the minigames with no game installed."
        )
    install = Install(root, max(builds))
    if not install.executable.is_file():
        raise UsageError(
            f"StarCraft II is incomplete: {install.executable} is missing. {_layout().source}."
        )
    if not os.access(install.executable, os.X_OK):
        raise UsageError(f"{install.executable} is not executable. Run chmod +x on it.")
    return install


def _layout() -> _Layout:
    return _LAYOUTS.get(platform.system(), _LAYOUTS["Linux"])


def _root() -> tuple[Path, str]:
    """The game's folder, and why it is expected there."""
    if chosen := os.environ.get("SC2PATH"):
        return Path(chosen).expanduser().absolute(), "from SC2PATH"
    layout = _layout()
    if layout.launch_records:
        record = Path(layout.launch_records).expanduser() / "StarCraft II" / "ExecuteInfo.txt"
        text = record.read_text("utf-8", errors="replace") if record.is_file() else ""
        if match := re.search(r"executable\s*=\s*(.+)/Versions/", text.replace("\\", "/")):
            return Path(match[1]), f"from {record}"
    return Path(layout.root).expanduser(), "the default place"
