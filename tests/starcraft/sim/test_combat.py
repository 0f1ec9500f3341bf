import math

import numpy as np
import pytest

from sc2agent.starcraft.sim import kinds
from sc2agent.starcraft.sim.kinds import BANELING, HELLION, MARINE, ROACH, SENTRY, ZERGLING
from sc2agent.starcraft.sim.state import PLAYER

MOVE, HOLD, ATTACK = 16, 18, 23
FORCE_FIELD, GUARDIAN_SHIELD, ARCHON, PHOENIX, ZEALOTS = 1526, 76, 146, 154, 164
NEVER = 1e9


@pytest.fixture
def field(stage):
    return stage("DefeatRoaches").clear()


@pytest.fixture
def ice(stage):
    return stage("HallucinIce").clear()


def first_wound(sim, unit):
    before = unit["health"] + unit["shield"]
    sim.loops_until(lambda: unit["health"] + unit["shield"] < before)
    return before - unit["health"] - unit["shield"]


def test_armor_comes_off_each_hit(field):
    field.add(MARINE, 30, 28)
    assert first_wound(field, field.add(ROACH, 35, 28)) == pytest.approx(5, abs=0.02)


@pytest.mark.parametrize(("apart", "fires"), [(5.8, True), (5.95, False)])
def test_range_runs_from_edge_to_edge(field, apart, fires):
    field.order(HOLD, field.add(MARINE, 30, 28))
    roach = field.add(ROACH, 30 + apart, 28)
    field.advance(4)
    assert (roach["health"] < 145) == fires


def test_a_marine_fires_once_per_cooldown_plus_the_random_delay(field):
    field.add(MARINE, 30, 28)
    roach = field.add(ROACH, 34, 28, cooldown=NEVER)
    shots = 0
    for _ in range(1900):
        roach["health"] = 145
        field.advance(1)
        shots += roach["health"] < 145
    assert 1900 / shots == pytest.approx(0.8608 * 16 + 0.5, abs=0.25)


def test_a_roach_spits_as_often_as_in_a_real_replay(field):
    """One Roach's kills in consecutive attacks lie 31 to 34 loops apart, and 32.6 on average."""
    marine = field.add(MARINE, 30, 28, cooldown=NEVER)
    field.add(ROACH, 34, 28)
    times = []
    for _ in range(55):
        marine["health"] = 45
        first_wound(field, marine)
        times.append(field.game_loop)
    assert set(np.diff(times)) <= {30, 31, 32, 33, 34}
    assert np.diff(times).mean() == pytest.approx(32.6, abs=0.4)


def test_a_missile_lands_on_time_after_its_roach_has_died(field):
    marine, roach = field.add(MARINE, 30, 28, cooldown=NEVER), field.add(ROACH, 34, 28)
    field.add(ROACH, 44, 36)
    field.loops_until(lambda: field.game["launches"])
    roach["health"] = 0
    assert field.loops_until(lambda: marine["health"] == 29) == 4  # 4 units at 18.75 a second


@pytest.mark.parametrize(("facing", "loops"), [(1, 1), (-1, 3)])
def test_a_marine_turns_before_it_fires(field, facing, loops):
    marine = field.add(MARINE, 30, 28, facing_x=facing, facing_y=0)
    roach = field.add(ROACH, 35, 28)
    field.order(ATTACK, marine, at=roach)
    assert field.loops_until(lambda: roach["health"] < 145) == loops


@pytest.mark.parametrize(("told", "loops"), [(False, 12), (True, 1)])
def test_only_an_order_cuts_the_backswing_short(field, told, loops):
    marine = field.add(MARINE, 25, 28)
    roach = field.add(ROACH, 30, 28, health=1)
    field.add(ROACH, 44, 20)
    field.order(ATTACK, marine, at=(25, 35))
    field.loops_until(lambda: roach["kind"] != ROACH)
    if told:
        field.order(MOVE, marine, at=(25, 35))
    assert field.loops_until(lambda: marine["y"] > 28) == loops


def test_a_marine_walks_round_friends_who_are_firing(field):
    wall = [field.add(MARINE, 30, y) for y in (27.25, 28, 28.75)]
    late = field.add(MARINE, 28, 28.1)
    roach = field.add(ROACH, 35.8, 28, reacts_at=NEVER, next_call=NEVER, target=0)
    field.order(ATTACK, *wall, late, at=roach)
    field.loops_until(lambda: late["cooldown"] > 0, limit=32)
    assert [marine["x"] for marine in wall] == [30] * 3


def test_a_chase_ends_at_the_leash(stage):
    sim = stage("FindAndDefeatZerglings").clear()
    marine, roach = sim.add(MARINE, 18, 28), sim.add(ROACH, 12.3, 28)
    sim.advance(4)
    sim.order(MOVE, marine, at=(54, 28))
    sim.loops_until(lambda: roach["leashed"])
    assert roach["x"] == pytest.approx(12.3 + 21, abs=0.2)
    sim.advance(200)
    assert roach["x"] == pytest.approx(12.3, abs=0.5)


def test_three_roach_hits_kill_a_marine_and_end_the_game(field):
    marine = field.add(MARINE, 30, 28, cooldown=NEVER)
    field.add(ROACH, 34, 28)
    assert [first_wound(field, marine) for _ in range(2)] == [16, 16]
    field.loops_until(lambda: field.ended, limit=40)
    assert (field.score, field.victory) == (-1, False)


def test_the_nearest_enemy_is_acquired_unless_another_is_ordered(field):
    marine = field.add(MARINE, 30, 28)
    far, near = field.add(ROACH, 34.5, 28), field.add(ROACH, 27, 28)
    field.advance(8)
    assert near["health"] < far["health"] == 145
    field.order(ATTACK, marine, at=far)
    field.advance(20)
    assert far["health"] < 145


def test_a_moving_marine_holds_its_fire(field):
    field.order(MOVE, field.add(MARINE, 30, 24), at=(30, 34))
    roach = field.add(ROACH, 33, 28)
    field.advance(30)
    assert roach["health"] == 145


def test_enemies_stand_until_they_or_a_neighbour_are_attacked(field):
    marine = field.add(MARINE, 23, 28)
    victim, neighbour, stranger = (field.add(ROACH, 36, y) for y in (28, 32.4, 23.4))
    field.advance(100)
    assert victim["x"] == 36
    field.order(ATTACK, marine, at=victim)
    field.advance(70)
    assert neighbour["x"] < 36
    assert stranger["x"] == 36


def test_marines_can_shoot_each_other_among_the_shards(stage):
    sim = stage("CollectMineralShards")
    victim, shooter = sim.all_of(MARINE)
    sim.order(ATTACK, shooter, at=victim)
    sim.loops_until(lambda: sim.player()[8] == 1)
    assert sim.score * 100 == sim.player()[1]
    while sim.score < 25:
        shooter["x"], shooter["y"] = sim.all_of(kinds.SHARD)[0][["x", "y"]]
        sim.advance(3)
    assert len(sim.all_of(kinds.SHARD)) == 40 - sim.score


def test_a_zergling_catches_a_fleeing_marine(field):
    marine = field.add(MARINE, 25, 28)
    field.add(ZERGLING, 23, 28)
    field.order(MOVE, marine, at=(44, 28))
    assert first_wound(field, marine) == 5
    assert marine["x"] < 40


def test_zerg_regenerate(field):
    field.add(MARINE, 22, 20)
    roach = field.add(ROACH, 40, 30, health=100)
    field.advance(160)
    assert roach["health"] == pytest.approx(102.734)


def test_a_killed_baneling_explodes_on_marines_in_its_radius_only(stage):
    sim = stage("DefeatZerglingsAndBanelings").clear()
    near, far = sim.add(MARINE, 32, 28), sim.add(MARINE, 27, 28)
    zergling = sim.add(ZERGLING, 29, 29)
    sim.add(BANELING, 30, 28, health=0)
    sim.advance(1)
    assert (near["health"], far["health"], zergling["health"], sim.score) == (10, 45, 35, 5)


def test_a_hellion_burns_light_units_along_its_line(ice):
    first, behind, aside = (ice.add(SENTRY, *at) for at in ((31, 27), (33, 27), (32, 29)))
    ice.add(HELLION, 27, 27)
    assert first_wound(ice, first) == 14
    assert (first["health"], behind["shield"], aside["shield"]) == (40, 26, 40)


def test_shields_come_back_after_ten_quiet_seconds(ice):
    sentry = ice.add(SENTRY, 26, 22, shield=0)
    ice.add(HELLION, 38, 33)
    ice.advance(159)
    assert sentry["shield"] == 0
    ice.advance(81)
    assert sentry["shield"] == pytest.approx(10)


def test_guardian_shield_takes_two_off_ranged_damage(ice):
    sentry = ice.add(SENTRY, 31, 27, energy=80)
    ice.add(HELLION, 27, 27)
    assert ice.order(GUARDIAN_SHIELD, sentry)
    assert first_wound(ice, sentry) == 12
    assert sentry["energy"] == pytest.approx(5, abs=0.5)
    assert not ice.order(GUARDIAN_SHIELD, sentry)
    assert ice.layers("screen", ["effects"])[0][ice.pixel(sentry)[::-1]] == 2


def test_one_sentry_casts_and_its_hallucinations_cost_points_when_they_expire(ice):
    tired, rested = ice.add(SENTRY, 26, 22, energy=100), ice.add(SENTRY, 27, 22, energy=200)
    ice.add(HELLION, 38, 33)
    ice.order(ZEALOTS, tired, rested)
    ice.advance(1)
    assert [round(tired["energy"]), rested["energy"], ice.player()[8]] == [100, 125, 4]
    assert ice.loops_until(lambda: ice.player()[8] == 2) == 60 * 16
    assert ice.score == -10


@pytest.mark.parametrize("sentries", [1, 2])
def test_any_death_beside_the_last_sentry_loses_hallucinice(ice, sentries):
    for number in range(sentries):
        sentry = ice.add(SENTRY, 26 + number, 22, energy=75)
    ice.add(HELLION, 38, 33)
    ice.order(ARCHON, sentry)
    ice.loops_until(lambda: ice.score)
    assert (ice.score, ice.ended) == (-5, sentries == 1)


@pytest.mark.parametrize(("spell", "wound"), [(ARCHON, 16), (PHOENIX, 0)])
def test_hallucinations_deal_nothing_and_take_double_unless_they_fly(ice, spell, wound):
    kind = kinds.PRODUCT[[a.offered for a in kinds.ABILITIES].index(spell)]
    copy, hellion = ice.add(kind, 30, 27, PLAYER), ice.add(HELLION, 27, 27)
    ice.advance(30)
    assert kinds.KINDS[kind].shield - copy["shield"] == wound
    assert hellion["health"] == 90


def test_a_force_field_keeps_units_out_for_fifteen_seconds(ice):
    sentry = ice.add(SENTRY, 26, 23, energy=50)
    ice.add(HELLION, 38, 33)
    ice.order(FORCE_FIELD, sentry, at=(29, 23.5))
    ice.order(MOVE, sentry, at=(29, 23.5), queued=True)
    distances = []
    for _ in range(235):
        ice.advance(1)
        distances.append(math.dist((sentry["x"], sentry["y"]), (29, 23.5)))
    assert min(distances) > 1.95
    ice.advance(30)
    assert (sentry["x"], ice.score) == (pytest.approx(29), 0)


def test_fog_hides_zerglings_and_remembers_the_ground(stage):
    sim = stage("FindAndDefeatZerglings").clear()
    marine, zergling = sim.add(MARINE, 20, 28), sim.add(ZERGLING, 40, 28)
    sim.advance(4)
    assert [unit.alliance for unit in sim.units()] == [1]
    assert not sim.order(ATTACK, marine, at=zergling)
    sim.order(MOVE, marine, at=(32, 28))
    sim.advance(100)
    assert [unit.alliance for unit in sim.units()] == [1, 4]
    visibility = sim.layers("minimap", ["visibility_map"])[0]
    assert np.array_equal(visibility[36, [5, 15, 32, 50]], [0, 1, 2, 0])
