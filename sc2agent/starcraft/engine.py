"""What the wrapper needs from a batch of StarCraft II games, real or simulated."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, suggestion
from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.functions import FUNCTIONS, NUM_FUNCTIONS, Function

type Calls = NDArray[np.int64]
"""A row per game: a PySC2 function's id, then its arguments flattened in order, then zeros."""
type Layers = NDArray[np.int16]

SIMULATOR_RULES_VERSION = 2

PLAYER_FIELDS = (
    "player_id",
    "minerals",
    "vespene",
    "food_used",
    "food_cap",
    "food_army",
    "food_workers",
    "idle_worker_count",
    "army_count",
    "warp_gate_count",
    "larva_count",
)


class Interface(NamedTuple):
    """The sides of the square screen and minimap in pixels, and the game loops in a step."""

    screen: int
    minimap: int
    step_mul: int
    raw: bool = False
    """Whether the games also report their units, as `read_units` needs."""


class Status(NamedTuple):
    """All that the games last sent besides layers, a row per game. Engines update it in place."""

    player: NDArray[np.int32]
    available: Flags
    """Indexed by PySC2 function id."""
    score: NDArray[np.int64]
    game_loop: NDArray[np.int64]
    ended: Flags
    """The game reported a result, which it also does when the map's timer runs out."""
    broken: Flags
    """The game crashed or hung in the last step. Its other rows and its layers are unchanged."""

    @classmethod
    def zeros(cls, num_games: int) -> Status:
        return cls(
            player=np.zeros((num_games, len(PLAYER_FIELDS)), np.int32),
            available=np.zeros((num_games, NUM_FUNCTIONS), bool),
            score=np.zeros(num_games, np.int64),
            game_loop=np.zeros(num_games, np.int64),
            ended=np.zeros(num_games, bool),
            broken=np.zeros(num_games, bool),
        )


class Engine(ABC):
    """N games on one map. It takes PySC2's function calls and gives what the real game sends."""

    label: str
    """What produced its scores, for people to read."""
    rules_version = 1
    """As in `GameBatch`."""

    def __init__(self, num_games: int, interface: Interface) -> None:
        self.num_games = num_games
        self.interface = interface
        self.status = Status.zeros(num_games)

    @abstractmethod
    def reset(self, which: Flags, seeds: Sequence[int | None]) -> None:
        """Begins an episode in the chosen games.

        A 32-bit seed loads the map afresh, and None restarts it. A game's first reset has a seed.
        """

    @abstractmethod
    def step(self, calls: Calls, active: Flags) -> None:
        """Makes one available call in each active game, then runs it for `step_mul` loops."""

    @abstractmethod
    def layers(self, surface: str, names: Sequence[str]) -> Layers:
        """Feature layers of the "screen" or "minimap", in a new (games, names, y, x) array."""

    def step_units(self, commands: NDArray[Any], active: Flags) -> None:
        """Like `step`, with a row of `units.record.COMMAND` for each game."""
        raise NotImplementedError

    def read_units(self, scenes: NDArray[Any], which: Flags) -> None:
        """Writes the chosen games' visible units into their `units.record.SCENE`."""
        raise NotImplementedError

    def have_died(self, games: NDArray[np.intp], tags: NDArray[np.int64]) -> Flags:
        """For units that were visible before the last step, each named by its game and tag."""
        raise NotImplementedError

    def picture_layers(self, game: int, surface: str, names: Sequence[str], size: int) -> Layers:
        """One game's layers for people to look at: `size` pixels wide, if the engine can."""
        return self.layers(surface, names)[game]

    def function(self, name: str) -> Function:
        """The PySC2 function of that name, if this engine can carry it out."""
        if name not in FUNCTIONS:
            raise UsageError(
                f"The simulator has no PySC2 function {name!r}.{suggestion(name, FUNCTIONS)}"
                f" It has {', '.join(FUNCTIONS)}."
            )
        return FUNCTIONS[name]

    def state_arrays(self) -> dict[str, NDArray[Any]] | None:
        """The live arrays that hold all of the games' state, or None if it is out of reach."""
        return None

    def close(self) -> None:  # noqa: B027
        """Ends the games' processes."""
