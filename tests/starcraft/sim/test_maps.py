import collections
import itertools
import math

import numpy as np
import pytest

from sc2agent.starcraft import MINIGAMES
from sc2agent.starcraft.engine import Interface
from sc2agent.starcraft.random_calls import RandomCalls
from sc2agent.starcraft.sim import kinds
from sc2agent.starcraft.sim.engine import SimEngine
from sc2agent.starcraft.sim.state import BLOCKED, ENEMY, PLAYER
from sc2agent.starcraft.unit_types import UnitType


def at(unit):
    return unit["x"], unit["y"]


def census(sim):
    present = (kinds.KINDS[unit["kind"]].type for unit in sim.game["units"] if unit["kind"])
    return collections.Counter(UnitType(each).name for each in present)


def kill_enemies(sim):
    units = sim.game["units"]
    units["health"][units["owner"] == ENEMY] = 0
    sim.advance(1)


def test_the_beacon_keeps_clear_of_the_edges_the_centre_and_the_marine(stage):
    sim = stage("MoveToBeacon")
    marine, beacon = sim.game["units"][:2]
    for score in range(200):
        assert 23.5 <= beacon["x"] <= 42.5 and 21.5 <= beacon["y"] <= 34.5
        assert math.dist(at(beacon), (33, 28)) >= 4 and math.dist(at(beacon), at(marine)) >= 5
        for distance, points in ((1.26, 0), (1.24, 1)):
            marine["x"], marine["y"] = beacon["x"] + distance, beacon["y"]
            sim.advance(1)
            assert sim.score == score + points


def test_shards_come_back_only_when_all_twenty_are_gone(stage):
    sim = stage("CollectMineralShards")
    marine = sim.all_of(kinds.MARINE)[0]
    while sim.score < 20:
        assert len(sim.all_of(kinds.SHARD)) == 20 - sim.score
        marine["x"], marine["y"] = at(sim.all_of(kinds.SHARD)[0])
        sim.advance(3)
    assert (len(sim.all_of(kinds.SHARD)), sim.player()[1]) == (20, 2000)


@pytest.mark.parametrize(
    ("name", "enemies", "score", "marines"),
    [
        ("DefeatRoaches", {"Roach": 4}, 40, 14),
        ("DefeatZerglingsAndBanelings", {"Zergling": 6, "Baneling": 4}, 50, 13),
    ],
)
def test_a_cleared_wave_brings_recruits_and_keeps_wounds(stage, name, enemies, score, marines):
    sim = stage(name)
    assert census(sim) == {"Marine": 9, **enemies}
    sim.advance(1)
    sim.all_of(kinds.MARINE)[3]["health"] = 7
    old_tags = {unit.tag for unit in sim.units()}
    kill_enemies(sim)
    assert (census(sim), sim.score) == ({"Marine": marines, **enemies}, score)
    assert sorted(unit.health for unit in sim.selection()) == [7] + [45] * (marines - 1)
    assert not old_tags & {unit.tag for unit in sim.units()}


def test_marines_start_on_either_side(stage):
    assert {stage("DefeatRoaches", seed).units()[0].x < 33 for seed in range(12)} == {0, 1}


def test_zerglings_start_apart_and_come_back_out_of_sight(stage):
    sim = stage("FindAndDefeatZerglings")
    lairs = [at(zergling) for zergling in sim.all_of(kinds.ZERGLING)]
    assert min(itertools.starmap(math.dist, itertools.combinations(lairs, 2))) >= 5
    assert sum(math.dist(lair, (32, 28)) <= 10.5 for lair in lairs) == 2
    kill_enemies(sim)
    pairs = list(itertools.product(sim.all_of(kinds.MARINE), sim.all_of(kinds.ZERGLING)))
    assert (sim.score, len(pairs)) == (25, 3 * 25)
    assert min(math.dist(at(marine), at(zergling)) for marine, zergling in pairs) >= 9


def test_hallucinice_changes_after_its_first_episode(stage):
    sim = stage("HallucinIce")
    assert census(sim) == {"Sentry": 4, "Hellion": 4, "Reaper": 2}
    assert sorted(unit.energy for unit in sim.units() if unit.energy) == [50, 50, 200, 200]
    sim.restart()
    assert census(sim) == {"Sentry": 2, "Hellion": 4, "Zergling": 1}
    sim.advance(1)
    sim.command(146)  # an Archon, which the next wave clears away
    sim.all_of(kinds.SENTRY)[0]["health"] = 7
    kill_enemies(sim)
    assert (census(sim), sim.score) == ({"Sentry": 6, "Hellion": 4}, 50)
    vitals = sorted((unit.energy, unit.health) for unit in sim.selection())
    assert vitals == [(50, 7), (50, 40), (50, 40), (50, 40), (200, 40), (200, 40)]


@pytest.mark.parametrize("name", [name for name in MINIGAMES if MINIGAMES[name].mortal])
def test_the_army_is_selected_only_after_the_first_observation(stage, name):
    sim = stage(name)
    for _ in range(2):
        assert not sim.selection()
        sim.advance(1)
        assert len(sim.selection()) == sim.player()[8]
        sim.restart()


def test_a_swarm_starts_on_a_grid_as_in_the_real_game(stage):
    """Three by three, and one more to the south: a print-out in nicoladainese96/SC2-RL."""
    swarm = np.array(
        [at(unit) for unit in stage("DefeatZerglingsAndBanelings").game["units"][9:19]]
    )
    steps = {*map(tuple, ((swarm - swarm[0]) / 0.75).round(6))}
    assert steps == {*itertools.product((-1, 0, 1), repeat=2), (0, -2)}


@pytest.mark.parametrize("name", ["DefeatRoaches", "HallucinIce"])
def test_endless_waves_cannot_overflow_the_game(stage, name):
    sim = stage(name)
    for _ in range(52):
        kill_enemies(sim)
    assert 190 <= sim.player()[8] <= 200


def test_a_restart_leaves_less_in_the_fields(stage):
    sim = stage("CollectMineralsAndGas")
    assert census(sim) == {"SCV": 12, "CommandCenter": 1, "MineralField": 16, "VespeneGeyser": 4}
    assert sim.player() == [1, 50, 0, 12, 15, 0, 12, 12, 0, 0, 0]
    assert set(sim.game["units"]["contents"]) == {0, 1800, 2250}
    sim.restart()
    assert set(sim.game["units"]["contents"]) == {0, 1500, 2000}


@pytest.mark.parametrize("name", MINIGAMES)
def test_time_can_be_split_anyhow_and_stops_at_the_timer(stage, name):
    whole, split = stage(name), stage(name)
    for sim in (whole, split):
        sim.call(3, 0, 0, 0, 95, 95)
        sim.command(23, screen=(48, 36))
    whole.advance(300)
    for loops in (1, 7, 0, 92, 200):
        split.advance(loops)
    assert whole.game.tobytes() == split.game.tobytes()
    whole.advance(10**6)
    assert (whole.game_loop, whole.ended) == (MINIGAMES[name].loops, True)


def check_invariants(game, minigame, starting_minerals, starting_stock):
    units = game["units"][game["units"]["kind"] > 0]
    traits = kinds.TRAITS[units["kind"]]
    left, bottom, right, top = minigame.playable
    assert ((left <= units["x"]) & (units["x"] <= right)).all()
    assert ((bottom <= units["y"]) & (units["y"] <= top)).all()
    walkers = units[traits["speed"] > 0]
    assert (game["ground"][walkers["y"].astype(int), walkers["x"].astype(int)] != BLOCKED).all()
    assert set(traits["type"]) <= set(minigame.unit_types)
    assert len(set(units["tag"])) == len(units)
    assert (units["health"] > 0).all()
    for vital in ("health", "shield", "energy"):
        assert ((units[vital] >= 0) & (units[vital] <= traits[vital])).all()

    own = units["owner"] == PLAYER
    assert game["supply_used"] == traits["supply"][own].sum() + (units["training_left"] > 0).sum()
    if not starting_stock:
        return
    assert game["supply_used"] <= game["supply_provided"]
    in_hand = (units["contents"] + units["cargo_minerals"] + units["cargo_gas"]).sum()
    assert in_hand + game["collected_minerals"] + game["collected_vespene"] == starting_stock
    pending = np.arange(units["orders"].shape[1]) < units["num_orders"][:, None]
    paid = traits["cost"][own].sum() + 50 * units["queued"].sum()
    paid += units["orders"]["deposit"][pending].sum() - 400 - 12 * 50
    assert 0 <= game["minerals"] == starting_minerals + game["collected_minerals"] - paid


@pytest.mark.parametrize("name", MINIGAMES)
def test_invariants_hold_under_any_available_call(name):
    engine, everyone = SimEngine(MINIGAMES[name], 8, Interface(32, 32, 8)), np.ones(8, bool)
    engine.reset(everyone, range(8))
    games, minerals = engine.world.games, 3000  # enough that random clicks build and train
    games["minerals"] = minerals
    stock = games[0]["units"]["contents"].sum()
    random_calls = RandomCalls(engine, seed=0)
    for step in range(800):
        engine.step(random_calls(), everyone)
        if step % 10 == 0:
            for game in games:
                check_invariants(game, MINIGAMES[name], minerals, stock)
        engine.reset(engine.status.ended.copy(), [None] * 8)
    assert not stock or (games["spent_minerals"] > 0).all()


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("MoveToBeacon", 0.5, 2),  # the real game's 1.2
        ("CollectMineralShards", 14, 22),  # 18.5
        ("DefeatRoaches", -2, 6),  # 1 to 2.3
        ("DefeatZerglingsAndBanelings", 13, 30),  # 18 to 23
        ("FindAndDefeatZerglings", 2, 8),  # 5
    ],
)
def test_random_play_scores_as_on_the_real_game(name, low, high):
    engine, playing = SimEngine(MINIGAMES[name], 300, Interface(84, 64, 8)), np.ones(300, bool)
    engine.reset(playing, range(300))
    random_calls = RandomCalls(engine, seed=0)
    while playing.any():
        engine.step(random_calls(), playing)
        playing &= ~engine.status.ended
    assert low <= engine.status.score.mean() <= high
    if name == "DefeatRoaches":  # 31 episodes in SoyGema/Startcraft_pysc2_minigames
        assert engine.status.game_loop.mean() == pytest.approx(635, rel=0.25)
