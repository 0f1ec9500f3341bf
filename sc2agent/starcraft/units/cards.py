"""Which abilities each unit has and can pay for.

They follow from the map's command cards and from what the game reports. The game can be asked
instead, but not once an episode has ended, and a learner needs the last observation too.
"""

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.engine import PLAYER_FIELDS
from sc2agent.starcraft.layers import SELF
from sc2agent.starcraft.minigames import Minigame
from sc2agent.starcraft.sim import abilities as can
from sc2agent.starcraft.sim.commands import MAX_QUEUE
from sc2agent.starcraft.sim.jit import kernel
from sc2agent.starcraft.sim.kinds import (
    BARRACKS,
    ENERGY_COST,
    KINDS,
    MARINE,
    NOTHING,
    PRODUCT,
    SUPPLY_DEPOT,
    TRAITS,
)
from sc2agent.starcraft.sim.maps import rules_of
from sc2agent.starcraft.units.record import Scenes

_MINERALS = PLAYER_FIELDS.index("minerals")
_FOOD_USED, _FOOD_CAP = PLAYER_FIELDS.index("food_used"), PLAYER_FIELDS.index("food_cap")


def command_cards(minigame: Minigame, offered: int) -> NDArray[np.int64]:
    """By kind, a bit for each of the `offered` abilities. An unlisted type can move and fight."""
    cut_down = rules_of(minigame).cards
    cards = np.array([cut_down.get(index, kind.card) for index, kind in enumerate(KINDS)], np.int64)
    cards[NOTHING] = KINDS[MARINE].card
    return cards & offered


@kernel
def mark_usable(
    scenes: Scenes, which: Flags, cards: NDArray[np.int64], player: NDArray[np.int32]
) -> None:
    for game in range(len(scenes)):
        if not which[game]:
            continue
        scene, has_depot = scenes[game], False
        supply = player[game, _FOOD_CAP] - player[game, _FOOD_USED]
        for index in range(scene.count):
            unit = scene.units[index]
            is_ready = unit.alliance == SELF and unit.build_progress == 1
            unit.usable = cards[unit.kind] if is_ready else 0
            has_depot |= is_ready and unit.kind == SUPPLY_DEPOT
        for index in range(scene.count):
            unit, ability = scene.units[index], can.RETURN
            while unit.usable >> ability:
                product = TRAITS[PRODUCT[ability]]
                # A unit behind another in a queue may wait there for its supply.
                is_full = (
                    unit.num_orders >= MAX_QUEUE if unit.num_orders else product.supply > supply
                )
                if (
                    player[game, _MINERALS] < product.cost
                    or unit.energy < ENERGY_COST[ability]
                    or (ability == can.RETURN and not unit.carrying)
                    or (ability == can.CANCEL_LAST and unit.num_orders == 0)
                    or (PRODUCT[ability] == BARRACKS and not has_depot)
                    or (can.TRAINS >> ability & 1 and is_full)
                ):
                    unit.usable &= ~(1 << ability)
                ability += 1
