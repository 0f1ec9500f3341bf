"""The simulator as an engine for the wrapper, with no protocol in between."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.engine import SIMULATOR_RULES_VERSION, Calls, Engine, Interface, Layers
from sc2agent.starcraft.minigames import Minigame
from sc2agent.starcraft.sim.drawing import draw
from sc2agent.starcraft.sim.raw import command_units, read_units
from sc2agent.starcraft.sim.world import World


class SimEngine(Engine):
    label = "simulator"
    rules_version = SIMULATOR_RULES_VERSION

    def __init__(self, minigame: Minigame, num_games: int, interface: Interface) -> None:
        screen, minimap = interface.screen, interface.minimap
        self.world = World(minigame, num_games, (screen, screen), (minimap, minimap))
        super().__init__(num_games, interface)

    def reset(self, which: Flags, seeds: Sequence[int | None]) -> None:
        for index in np.flatnonzero(which).tolist():
            if seeds[index] is None:
                self.world.restart(index)
            else:
                self.world.load(index, seeds[index])
        self.world.report(self.status)

    def step(self, calls: Calls, active: Flags) -> None:
        self.world.call(calls, active)
        self.world.advance(active, self.interface.step_mul)
        self.world.report(self.status)

    def step_units(self, commands: NDArray[Any], active: Flags) -> None:
        command_units(self.world.games, commands, active)
        self.world.advance(active, self.interface.step_mul)
        self.world.report(self.status)

    def read_units(self, scenes: NDArray[Any], which: Flags) -> None:
        read_units(self.world.games, which, scenes)

    def have_died(self, games: NDArray[np.intp], tags: NDArray[np.int64]) -> Flags:
        most = self.world.games["count"].max()
        living = self.world.games["units"]["tag"][games, :most]
        return np.asarray((living != tags[:, None]).all(1))

    def layers(self, surface: str, names: Sequence[str]) -> Layers:
        return self.world.layers(surface, names)

    def picture_layers(self, game: int, surface: str, names: Sequence[str], size: int) -> Layers:
        return draw(self.world.games[game : game + 1], surface, names, (size, size))[0]

    def state_arrays(self) -> dict[str, NDArray[Any]]:
        return {"games": self.world.saved_bytes} | self.status._asdict()
