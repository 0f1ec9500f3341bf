"""A picture of a minigame for people, in our own art. It only reads the game.

The game does not report shots, so they are worked out from cooldowns and wounds, and in a crowd one
may be drawn from the wrong enemy. Frames between two steps move the units in straight lines. On the
screen interface the real game sends only feature layers, so units are then placed to the nearest
pixel and have no shots, deaths or orders. A type with no art is a disc in its owner's colour.
"""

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
