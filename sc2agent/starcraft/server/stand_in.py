"""A folder that PySC2 takes for an installed game, whose executable starts our server."""

import os
import shlex
import sys
from pathlib import Path

from pysc2 import maps

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.game.install import STAND_IN_MARKER, Install
from sc2agent.starcraft.map_files import MapFile

BUILD = 75689
GAME_VERSION = "4.10.0"
"""The release whose rules and unit data the simulator follows."""


def create_stand_in(root: Path) -> Install:
    """Fills `root`, which then serves as SC2PATH."""
    if os.name != "posix":
        raise UsageError(
            "The simulator can stand in for the game's executable on Linux and macOS only. "
            "On Windows use WSL, or `sc2agent train --engine=sim`, which needs no stand-in."
        )
    install = Install(root, BUILD)
    install.executable.parent.mkdir(parents=True, exist_ok=True)
    python = shlex.quote(sys.executable)
    install.executable.write_text(
        f'#!/bin/sh\nexec {python} -P -m sc2agent.starcraft.server -parent "$PPID" "$@"\n'
    )
    install.executable.chmod(0o755)
    (root / STAND_IN_MARKER).write_text("This is sc2agent's simulator, not StarCraft II.\n")

    # PySC2 reads a map's file before it asks for the map. With an empty file for every map that
    # it knows, a map that is not simulated reaches the server, which can say so.
    known = [root / "Maps" / each().path for each in maps.get_maps().values() if each.filename]
    for path in [*known, install.minigames / "HallucinIce.SC2Map"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return install


def add_map(install: Install, file: MapFile) -> None:
    """Saves a map's file as the minigame of its name, where PySC2 will look for it."""
    (install.minigames / f"{file.stem}.SC2Map").write_bytes(file.as_map_data())
