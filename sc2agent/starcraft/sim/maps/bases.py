"""CollectMineralsAndGas and BuildMarines."""

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.abilities import GATHER, SMART, card
from sc2agent.starcraft.sim.combat import bury, exchange_blows
from sc2agent.starcraft.sim.economy import erect, raze, work
from sc2agent.starcraft.sim.jit import inlined, kernel, rule
from sc2agent.starcraft.sim.kinds import (
    BARRACKS,
    COMMAND_CENTER,
    GEYSER,
    MINERAL_FIELD,
    SCV,
    TRAITS,
)
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.paths import keep_off_structures, steer
from sc2agent.starcraft.sim.state import (
    NEUTRAL,
    PLAYER,
    Game,
    Games,
    add_order,
    between,
    loops_to_run,
    spawn,
)

BUILD_MARINES_CARDS = {
    SCV: card("Smart", "Harvest", "Build_SupplyDepot", "Build_Barracks"),
    COMMAND_CENTER: card("Smart", "Train_SCV", "Rally_Workers"),
    BARRACKS: card("Smart", "Train_Marine"),
}

_STARTING_MINERALS = 50
_BASE_X, _BASE_Y = 30.5, 27.5  # the nearest to the crew's point that the fields allow
_CREW_X, _CREW_Y = 29.83, 28.01
_FIELDS = (
    (23.0, 26.5), (23.0, 28.5), (24.0, 29.5), (25.0, 22.5),
    (25.0, 32.5), (24.0, 23.5), (24.0, 31.5), (24.0, 25.5),
)  # fmt: skip
_MIRROR_X = 66.0
_GEYSERS = ((26.5, 20.5), (26.5, 34.5), (39.5, 20.5), (39.5, 34.5))


@rule
def _add_resource(game: Game, kind: int, x: float, y: float) -> None:
    first, later = (1800, 1500) if kind == MINERAL_FIELD else (2250, 2000)
    game.units[erect(game, kind, NEUTRAL, x, y)].contents = first if game.episode == 1 else later


@inlined
def _found_base(game: Game) -> None:
    """Puts the Command Center in slot 0, then the western fields, then twelve SCVs."""
    game.minerals = _STARTING_MINERALS
    game.supply_provided = TRAITS[COMMAND_CENTER].supply_provided
    erect(game, COMMAND_CENTER, PLAYER, _BASE_X, _BASE_Y)
    for x, y in _FIELDS:
        _add_resource(game, MINERAL_FIELD, x, y)
    side = 1 if between(game, -1.0, 1.0) > 0 else -1
    for column in range(2):
        for row in range(6):
            spawn(game, SCV, PLAYER, _CREW_X + side * (3.5 + column), _CREW_Y + row - 2.5)
    keep_off_structures(game)


@kernel
def start_minerals_and_gas(games: Games, index: int) -> None:
    game = games[index]
    game.resource_reward = 1
    _found_base(game)
    for x, y in _FIELDS:
        _add_resource(game, MINERAL_FIELD, _MIRROR_X - x, y)
    for x, y in _GEYSERS:
        _add_resource(game, GEYSER, x, y)


@kernel
def start_marines(games: Games, index: int) -> None:
    game = games[index]
    game.marine_reward = 1
    _found_base(game)
    rally = game.units[0].rally
    rally.ability, rally.target = SMART, 1
    rally.x, rally.y = _FIELDS[0]
    for slot in range(game.count):
        if game.units[slot].kind == SCV:
            add_order(game.units[slot], GATHER, rally.x, rally.y, rally.target)


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        for _ in range(loops_to_run(game, active[index], loops)):
            follow_orders(game)
            work(game)
            if game.feuding:
                exchange_blows(game)
                raze(game)
                bury(game)
            steer(game)
            move_units(game)
            keep_off_structures(game)
