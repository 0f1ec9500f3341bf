"""What either engine reports of its units, and the commands that it takes for them.

It holds only what the game's raw interface sends, in the same precision. A `kind` is a place in
`KINDS`, where NOTHING stands for any unlisted type, and an `ability` is one in `ABILITIES`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.ram import check_fits_in_memory
from sc2agent.starcraft.minigames import MAP_SIZE, Minigame
from sc2agent.starcraft.sim.state import MAX_UNITS

type Scenes = Any
type Scene = Any
type RawUnit = Any
type UnitCommands = Any

NO_ABILITY = -1
NO_TAG = 0


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """Each field is some names, then a type, then perhaps a shape."""
    return np.dtype(
        [(name, *layout) for names, *layout in fields for name in names.split()], align=True
    )


RAW_UNIT = record(
    ("tag kind", np.int64),
    ("usable", np.int64),  # a bit for each ability; worked out, so no engine fills it
    ("alliance contents", np.int32),
    ("x y health health_max shield shield_max energy cooldown build_progress", np.float32),
    ("hallucination guarded carrying", bool),
    ("num_orders", np.int32),  # units in production count as orders
    ("order", np.int32),  # the first one's ability
    ("order_has_point", bool),
    ("order_x order_y order_progress", np.float32),
    ("order_target", np.int64),
)

SCENE = record(
    ("count", np.int64),
    ("units", RAW_UNIT, (MAX_UNITS,)),  # the visible ones, by rising tag
    ("left bottom right top", float),
    ("ground", np.uint8, (MAP_SIZE, MAP_SIZE)),  # scratch, for the rule of placement
)

COMMAND = record(
    ("ability unit target", np.int64),  # with NO_TAG for a target, any point is x and y
    ("x y", np.float32),
)


def new_scenes(minigame: Minigame, num_games: int) -> NDArray[Any]:
    check_fits_in_memory("The units of all games", num_games * SCENE.itemsize, "Use fewer games.")
    scenes = np.zeros(num_games, SCENE)
    scenes["left"], scenes["bottom"], scenes["right"], scenes["top"] = minigame.playable
    return scenes
