"""Hand-written baselines. They see what an agent sees, and use the same actions."""

from collections.abc import Mapping, Sequence

import numpy as np

from sc2agent.core.errors import UsageError
from sc2agent.core.game_batch import Actions, Flags, Observations, Script
from sc2agent.starcraft.actions import ActionSet
from sc2agent.starcraft.minigames import Minigame
from sc2agent.starcraft.scripts import building, collecting, fighting
from sc2agent.starcraft.scripts.seat import Moves, Play, Seat

_PLAYS: dict[str, Play] = {
    "MoveToBeacon": collecting.move_to_beacon,
    "CollectMineralShards": collecting.collect_mineral_shards,
    "DefeatRoaches": fighting.defeat_roaches,
    "DefeatZerglingsAndBanelings": fighting.defeat_zerglings_and_banelings,
    "FindAndDefeatZerglings": fighting.find_and_defeat_zerglings,
    "CollectMineralsAndGas": building.collect_minerals_and_gas,
    "BuildMarines": building.build_marines,
    "HallucinIce": fighting.hallucinice,
}


def _check(
    minigame: Minigame, layer_names: Mapping[str, Sequence[str]], actions: ActionSet
) -> None:
    if minigame.kin not in _PLAYS:
        raise UsageError(f"{minigame.name} has no scripted baseline. Use the random one.")
    needed = {"screen": minigame.screen_layers, "minimap": minigame.minimap_layers}
    if any(set(names) - set(layer_names.get(surface, ())) for surface, names in needed.items()):
        raise UsageError("The scripted baseline needs the map's default layers. Leave out layers.")
    names = {command.name for command in actions.commands}
    built_in = (minigame.spatial, minigame.compact, minigame.article or minigame.compact)
    if names not in map(set, built_in):
        raise UsageError("The scripted baseline needs actions to be spatial, compact or article.")


def scripted_policy(
    minigame: Minigame,
    layer_names: Mapping[str, Sequence[str]],
    actions: ActionSet,
    num_games: int,
) -> Script:
    _check(minigame, layer_names, actions)
    seat = Seat(minigame, layer_names, actions)
    no_op = [command.name for command in actions.commands].index("no_op")
    plays: dict[int, Moves] = {}
    steps = np.zeros(num_games, np.int64)

    def choose(observations: Observations, masks: Flags | None, begun: Flags) -> Actions:
        assert masks is not None
        chosen = np.empty(num_games, np.int64)
        steps[begun] = 0
        for game in range(num_games):
            seat.show(observations, masks, game, int(steps[game]))
            if begun[game] or game not in plays:
                plays[game] = _PLAYS[minigame.kin](seat)
            action = next(plays[game])
            chosen[game] = no_op if action is None else action
        steps[:] += 1
        return chosen

    return choose
