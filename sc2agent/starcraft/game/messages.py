"""What passes between the engine and the worker process that holds one game."""

from pathlib import Path
from typing import NamedTuple

from sc2agent.starcraft.engine import Interface


class Setup(NamedTuple):
    """The first message to a worker. Later ones are a `Client` method's name and arguments."""

    install_root: Path
    map_file: Path
    interface: Interface
    visualize: bool
    replay_dir: Path | None
    replay_prefix: str
    replay_every: int
    map_data: bytes | None = None
    """Sent in place of the contents of `map_file`."""


class Frame(NamedTuple):
    """One observation."""

    player: list[int]
    available: list[int]
    score: int
    game_loop: int
    ended: bool
    feature_layers: bytes
    """As the game serialized them, so that only the layers in use are ever unpacked."""
    raw: bytes = b""
    """The raw interface's part, likewise, if the engine asked for it."""


class UnitCommand(NamedTuple):
    """An ability's id, the tag of the unit to use it, and any target's tag or point."""

    ability: int
    unit: int
    target: int | None
    point: tuple[float, float] | None


class Failure(NamedTuple):
    """A worker's last message."""

    reason: str
    refused: bool = False
    """The game works but turned down the map or the options, so a restart would not help."""
