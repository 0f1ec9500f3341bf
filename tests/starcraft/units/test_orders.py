"""Masks allow what the game allows, and orders do what they say."""

import numpy as np
import pytest
from numba import njit

from sc2agent.starcraft.sim import abilities
from sc2agent.starcraft.sim.commands import usable
from sc2agent.starcraft.sim.kinds import MARINE, PRODUCT, ROACH
from sc2agent.starcraft.sim.placement import can_place, snap

EAST, NORTH, WEST = 0, 2, 4


def test_clicking_the_beacon_scores_as_a_straight_walk_does(table):
    games = table("MoveToBeacon")
    assert games.legal(0, "Smart:unit") == [1]
    assert 24 <= sum(games.play({0: games.order("Smart:unit", 1)}) for _ in range(240)) <= 32


def test_each_unit_follows_its_own_order_and_a_masked_one_is_not_sent(table):
    games = table("CollectMineralShards", orders="Move:direction,Smart:unit", reach=1)
    for row in range(2):
        games.record(row)["x"], games.record(row)["y"] = 30 + 4 * row, 28
    games.refresh()
    games.play({0: games.order("Move:direction", WEST), 1: games.order("Move:direction", NORTH)}, 2)
    places = [games.record(row)[axis] for row in range(2) for axis in "xy"]
    assert places == pytest.approx([29, 28, 34, 29])
    commands = games.units.commands([[games.order("Smart:unit", 0)] * 2])[0]
    assert commands["ability"].tolist() == [-1, 0]  # A unit cannot click itself.


def test_building_needs_minerals_a_depot_and_a_free_site(table):
    games = table("BuildMarines")
    worker = games.rows("SCV")[0]
    games.record(worker)["x"], games.record(worker)["y"] = 35, 27
    assert games.legal(worker, "Build_SupplyDepot:direction") == []
    games.game["minerals"] = 250
    games.refresh()
    # The Command Center covers x from 28 to 33, and y from 25 to 30.
    assert games.legal(worker, "Build_SupplyDepot:direction") == [0, 1, 2, 5, 6, 7]
    assert games.legal(worker, "Build_Barracks:direction") == []

    games.play({worker: games.order("Build_SupplyDepot:direction", EAST)}, 10)
    (depot,) = games.rows("SupplyDepot")
    assert (games.record(depot)["x"], games.record(depot)["y"]) == (39, 27)
    assert 0.8 < games.cells(depot)["unbuilt"] < 1
    assert games.cells(worker)["building"] == 1
    assert games.legal(worker, "Build_Barracks:direction") == []
    games.play(steps=60)
    assert NORTH in games.legal(worker, "Build_Barracks:direction")


def test_training_needs_minerals_and_supply_or_a_place_in_the_queue(table):
    games = table("CollectMineralsAndGas")
    games.game["minerals"], games.game["supply_provided"] = 500, 12
    games.refresh()
    assert (games.legal(0, "Train_SCV"), games.legal(0, "Cancel_Last")) == ([], [])
    games.game["supply_provided"] = 13
    games.refresh()
    for _ in range(5):
        assert games.legal(0, "Train_SCV") == [0]
        games.play({0: games.order("Train_SCV")})
    assert (games.legal(0, "Train_SCV"), games.legal(0, "Cancel_Last")) == ([], [0])
    assert (games.game["minerals"], games.cells(0)["orders"]) == (250, 5 / 4)
    assert games.cells(0)["progress"] == pytest.approx(40 / 272)


def test_a_refinery_goes_on_a_geyser_and_the_first_to_ask_gets_the_minerals(table):
    games = table("CollectMineralsAndGas")
    games.game["minerals"] = 100
    games.refresh()
    geysers = games.rows("VespeneGeyser")
    assert games.legal(1, "Build_Refinery:unit") == geysers
    games.play({row: games.order("Build_Refinery:unit", geysers[row]) for row in (1, 2)})
    assert ["building" in games.cells(row) for row in (1, 2)] == [True, False]
    games.play(steps=120)
    assert (len(games.rows("Refinery")), len(games.rows("VespeneGeyser"))) == (1, 3)
    assert games.game["vespene"] > 0


@njit
def simulator_allows(games, slot, item):
    unit, product = games[0].units[slot], PRODUCT[item.ability]
    x, y = snap(product, np.float32(unit.x) + item.east, np.float32(unit.y) + item.north)
    fits = not abilities.BUILDS >> item.ability & 1 or can_place(games[0], product, x, y)
    return fits and usable(games[0], unit) >> item.ability & 1 > 0


@pytest.mark.parametrize("name", ["CollectMineralsAndGas", "BuildMarines", "HallucinIce"])
def test_masks_agree_with_the_simulator(table, name):
    games, rng = table(name, step_mul=160 if "Ice" not in name else 2), np.random.default_rng(0)
    orders = np.flatnonzero(games.units.menu["row"] < 0)[1:]
    for _ in range(20):
        games.game["minerals"], games.game["supply_provided"] = rng.integers(600), 100
        games.refresh()
        masks, tags = games.action_masks()[0], games.game["units"]["tag"]
        for row in np.flatnonzero(masks[:, 1:].any(1)):
            slot = np.argmax(tags == games.units.marks["tag"][0, row])
            world, items = games.engine.world, games.units.menu[orders]
            allowed = [simulator_allows(world.games, slot, item) for item in items]
            assert masks[row, orders].tolist() == allowed
        chosen = (rng.random(masks.shape) * masks).argmax(1) * (rng.random(len(masks)) < 0.3)
        games.play(dict(enumerate(chosen)))


def test_spells_need_energy(table):
    games = table("HallucinIce", step_mul=1)
    games.record(1)["energy"] = 60
    games.refresh()
    assert games.legal(1, "Hallucination_Archon") == games.legal(1, "Effect_GuardianShield") == []
    assert len(games.legal(1, "Effect_ForceField:direction")) == 8
    field = games.order("Effect_ForceField:direction", NORTH)
    games.play({0: games.order("Hallucination_Archon"), 1: field})
    games.play({0: games.order("Effect_GuardianShield")})
    (archon,) = games.rows("Archon")
    assert games.cells(archon)["hallucination"] == games.cells(archon)["guarded"] == 1
    assert games.cells(0)["energy"] == pytest.approx(0.5, abs=0.01)
    assert len(games.rows("ForceField")) == 1
    assert games.legal(archon, "Hallucination_Archon") == []


@pytest.mark.parametrize("interface", ["screen", "units"])
def test_damage_is_rewarded_up_to_what_an_enemy_had_and_is_not_score(table, interface):
    games = table("DefeatRoaches", interface=interface, damage_reward=0.5, step_mul=16)
    units = games.game["units"]
    marine = units[np.argmax(units["kind"] == MARINE)]
    roach = units[np.argmax(units["kind"] == ROACH)]
    marine["x"], marine["y"], roach["x"], roach["y"], roach["health"] = 33, 20, 34, 20, 3
    outcome = games.step(np.zeros((1, *games.action_space.shape), np.int64), np.ones(1, bool))
    assert (outcome.reward[0], games.scores()[0]) == (10 + 0.5 * 3, 10)


def test_an_enemy_that_leaves_the_light_has_lost_nothing(table):
    games = table("FindAndDefeatZerglings", damage_reward=1)
    seen = games.rows("Zergling")
    for row in seen:
        games.record(row)["x"], games.record(row)["y"] = 11 + row, 13
    assert games.play() == 0
    assert len(games.rows("Zergling")) < len(seen)
