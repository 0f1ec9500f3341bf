"""PySC2's RandomAgent for a batch of games, with no protocol in between."""

import numpy as np

from sc2agent.starcraft.engine import Calls, Engine
from sc2agent.starcraft.functions import ARGUMENT_SIZES, CALL_WIDTH, FUNCTIONS, NUM_FUNCTIONS


class RandomCalls:
    """Picks one of the available functions uniformly, and then each of its arguments."""

    def __init__(self, engine: Engine, seed: int | None = None) -> None:
        self._available = engine.status.available
        self._rng = np.random.default_rng(seed)
        screen, minimap = engine.interface.screen, engine.interface.minimap
        points = {"screen": [screen] * 2, "screen2": [screen] * 2, "minimap": [minimap] * 2}
        sizes = {name: [size] for name, size in ARGUMENT_SIZES.items()} | points
        self._ids = np.array([function.id for function in FUNCTIONS.values()])
        self._limits = np.ones((NUM_FUNCTIONS, CALL_WIDTH), np.int64)
        for function in FUNCTIONS.values():
            limits = [size for name in function.arguments for size in sizes[name]]
            self._limits[function.id, 1 : 1 + len(limits)] = limits

    def __call__(self) -> Calls:
        available = self._available[:, self._ids]
        functions = self._ids[(self._rng.random(available.shape) * available).argmax(1)]
        calls = self._rng.integers(self._limits[functions])
        calls[:, 0] = functions
        return calls
