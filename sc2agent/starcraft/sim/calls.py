"""The kernels that take PySC2's function calls and report a game's status."""

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.engine import PLAYER_FIELDS, Calls
from sc2agent.starcraft.functions import ABILITIES, FUNCTIONS, NUM_FUNCTIONS, functions_of
from sc2agent.starcraft.sim import selection
from sc2agent.starcraft.sim.commands import MAX_SUPPLY, cancel_training, issue, usable
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import SCV, TRAITS
from sc2agent.starcraft.sim.state import NOBODY, PLAYER, SELECTED, Game, Games, clamp
from sc2agent.starcraft.sim.view import minimap_frame, screen_frame, to_world, unit_at

_MOVE_CAMERA = FUNCTIONS["move_camera"].id
_SELECT_POINT = FUNCTIONS["select_point"].id
_SELECT_RECT = FUNCTIONS["select_rect"].id
_CONTROL_GROUP = FUNCTIONS["select_control_group"].id
_SELECT_UNIT = FUNCTIONS["select_unit"].id
_SELECT_IDLE_WORKER = FUNCTIONS["select_idle_worker"].id
_SELECT_ARMY = FUNCTIONS["select_army"].id
_BUILD_QUEUE = FUNCTIONS["build_queue"].id

_ID, _MINERALS, _VESPENE, _USED, _CAP, _FOOD_ARMY, _FOOD_WORKERS, _IDLE, _ARMY = range(
    PLAYER_FIELDS.index("army_count") + 1
)

_ABILITY_FUNCTIONS = np.array(
    [(f.id, index) for index, ability in enumerate(ABILITIES) for f in functions_of(ability)]
)
_ABILITY_OF = np.full(NUM_FUNCTIONS, NOBODY)
_ABILITY_OF[_ABILITY_FUNCTIONS[:, 0]] = _ABILITY_FUNCTIONS[:, 1]
_SCREEN_FUNCTION = np.array([ability.screen or 0 for ability in ABILITIES])
_MINIMAP_FUNCTION = np.array([ability.minimap or 0 for ability in ABILITIES])


@rule
def point_camera(game: Game, x: float, y: float) -> None:
    if game.plan.camera_moves:
        game.camera_x, game.camera_y = clamp(game, x, y)


@kernel
def make_calls(games: Games, calls: Calls, active: Flags, obeyed: Flags) -> None:
    """Makes a call in each active game. `obeyed` gets whether a unit took its command."""
    for index in range(len(games)):
        if not active[index]:
            continue
        game = games[index]
        function, first, second = calls[index, 0], calls[index, 1], calls[index, 2]
        third, ability = calls[index, 3], _ABILITY_OF[function]
        screen = screen_frame(game, game.screen_width, game.screen_height)
        minimap = minimap_frame(game.minimap_width, game.minimap_height)
        if ability != NOBODY:
            x, y, target = 0.0, 0.0, NOBODY
            if function == _SCREEN_FUNCTION[ability]:
                x, y = to_world(screen, second, third)
                target = unit_at(game, screen, second, third)
            elif function == _MINIMAP_FUNCTION[ability]:
                x, y = to_world(minimap, second, third)
            obeyed[index] = issue(game, SELECTED, ability, first, x, y, target)
        elif function == _MOVE_CAMERA:
            x, y = to_world(minimap, first, second)
            point_camera(game, x, y)
        elif function == _SELECT_POINT:
            selection.select_point(game, screen, first, second, third)
        elif function == _SELECT_RECT:
            x2, y2 = calls[index, 4], calls[index, 5]
            selection.select_rect(game, screen, first, second, third, x2, y2)
        elif function == _CONTROL_GROUP:
            selection.control_group(game, first, second)
        elif function == _SELECT_UNIT:
            selection.select_unit(game, first, second)
        elif function == _SELECT_IDLE_WORKER:
            selection.select_idle_worker(game, first)
        elif function == _SELECT_ARMY:
            selection.select_army(game, first)
        elif function == _BUILD_QUEUE:
            for slot in range(game.count):
                if game.units[slot].groups & SELECTED:
                    cancel_training(game, game.units[slot], first)
                    break


@kernel
def report(
    games: Games,
    player: NDArray[np.int32],
    available: Flags,
    score: NDArray[np.int64],
    game_loop: NDArray[np.int64],
    ended: Flags,
) -> None:
    """Fills in the arrays of a `Status`."""
    for index in range(len(games)):
        game = games[index]
        army = food_army = workers = idle = selected = queued = card = 0
        for slot in range(game.count):
            unit = game.units[slot]
            if selection.is_army(unit):
                army += 1
                food_army += TRAITS[unit.kind].supply
            workers += unit.kind == SCV
            idle += selection.is_idle_worker(unit)
            if unit.groups & SELECTED:
                selected += 1
                queued += unit.queued
                card |= usable(game, unit)

        cap = game.supply_provided
        player[index, _ID] = PLAYER
        player[index, _MINERALS], player[index, _VESPENE] = game.minerals, game.vespene
        player[index, _USED] = game.supply_used
        player[index, _CAP] = cap if cap < MAX_SUPPLY else MAX_SUPPLY
        player[index, _FOOD_ARMY], player[index, _FOOD_WORKERS] = food_army, workers
        player[index, _IDLE], player[index, _ARMY] = idle, army

        for function in range(_CONTROL_GROUP + 1):
            available[index, function] = True
        available[index, _SELECT_UNIT] = selected > 1
        available[index, _SELECT_IDLE_WORKER] = idle > 0
        available[index, _SELECT_ARMY] = army > 0
        available[index, _BUILD_QUEUE] = selected == 1 and queued > 0
        for row in range(len(_ABILITY_FUNCTIONS)):
            available[index, _ABILITY_FUNCTIONS[row, 0]] = card >> _ABILITY_FUNCTIONS[row, 1] & 1

        score[index], game_loop[index] = game.score, game.loop
        ended[index] = game.loop >= game.timer or game.over or (game.mortal and army == 0)
