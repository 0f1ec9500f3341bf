"""A picture of a minigame for people, in our own art. It only reads the game."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sc2agent.starcraft.engine import Engine
from sc2agent.starcraft.minigames import Minigame

if TYPE_CHECKING:
    from sc2agent.starcraft.picture.painter import Painter

_painters: WeakKeyDictionary[Engine, dict[int, Painter]] = WeakKeyDictionary()
"""They remember the last picture. That is no part of a game, to be saved or copied with it."""


def draw_picture(
    engine: Engine, game: int, minigame: Minigame, by_unit: bool = False
) -> NDArray[np.uint8]:
    """The game as it stands, with the shots and deaths since it was last drawn."""
    from sc2agent.starcraft.picture.painter import Painter  # It loads Numba.

    painters = _painters.setdefault(engine, {})
    if game not in painters:
        painters[game] = Painter(minigame, by_unit=by_unit)
    painters[game].look(engine, game)
    return np.array(painters[game].paint())
