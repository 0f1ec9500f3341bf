import pytest

from sc2agent.starcraft.sim.kinds import (
    BARRACKS,
    COMMAND_CENTER,
    GEYSER,
    MARINE,
    MINERAL_FIELD,
    REFINERY,
    SCV,
    SUPPLY_DEPOT,
)
from sc2agent.starcraft.sim.state import BLOCKED

SMART, STOP, MOVE, ATTACK, GATHER, RETURN, CANCEL = 1, 4, 16, 23, 295, 296, 306
BUILD_BASE, BUILD_DEPOT, BUILD_REFINERY, BUILD_BARRACKS = 318, 319, 320, 321
TRAIN_SCV, TRAIN_MARINE = 524, 560


@pytest.fixture
def base(stage):
    sim = stage("CollectMineralsAndGas")
    sim.game["minerals"] = 1000
    sim.worker, sim.centre = sim.all_of(SCV)[0], sim.all_of(COMMAND_CENTER)[0]
    return sim


def build(sim, ability, kind, at):
    assert sim.order(ability, sim.worker, at=at)
    sim.loops_until(lambda: sim.all_of(kind))
    structure = sim.all_of(kind)[0]
    return structure, sim.loops_until(lambda: structure["work_left"] == 0)


def test_a_trip_brings_five_minerals_about_every_seven_seconds(base):
    field = base.all_of(MINERAL_FIELD)[0]
    base.order(SMART, base.worker, at=field)
    base.loops_until(lambda: base.score == 5)
    assert base.loops_until(lambda: base.score == 10) / 16 == pytest.approx(7, abs=0.5)
    assert (base.player()[1], field["contents"]) == (1010, 1790)


def test_only_one_worker_mines_a_field_at_a_time(base):
    field, *others = base.all_of(MINERAL_FIELD)
    for other in others:
        other["kind"] = GEYSER
    base.order(GATHER, *base.all_of(SCV), at=field)
    base.advance(400)
    before = base.score
    base.advance(1920)
    assert base.score - before == pytest.approx(5 * 120 / 2.786, rel=0.05)


def test_a_crowd_spreads_over_the_free_fields(stage):
    sim = stage("BuildMarines")
    sim.advance(960)
    assert all(field["contents"] < 1800 for field in sim.all_of(MINERAL_FIELD))


def test_an_empty_field_vanishes_and_its_miner_moves_on(base):
    field = base.all_of(MINERAL_FIELD)[0]
    field["contents"] = 7
    base.order(GATHER, base.worker, at=field)
    base.loops_until(lambda: base.score == 12)
    assert len(base.all_of(MINERAL_FIELD)) == 15


def test_a_worker_goes_back_to_mining_after_returning_cargo(base):
    base.order(GATHER, base.worker, at=base.all_of(MINERAL_FIELD)[0])
    assert not base.order(RETURN, base.worker)
    base.loops_until(lambda: base.worker["cargo_minerals"])
    assert base.order(RETURN, base.worker)
    assert base.loops_until(lambda: base.score == 10) < 200


def test_a_refinery_needs_a_geyser_and_its_builder_pumps_four_gas_a_trip(base):
    assert not base.order(BUILD_REFINERY, base.worker, at=(35, 22))
    refinery, _ = build(base, BUILD_REFINERY, REFINERY, base.all_of(GEYSER)[0])
    base.loops_until(lambda: base.score)
    assert (base.score, base.player()[1:3], refinery["contents"]) == (4, [925, 4], 2246)


def test_a_depot_snaps_to_the_grid_takes_its_time_and_adds_supply(base):
    depot, loops = build(base, BUILD_DEPOT, SUPPLY_DEPOT, (35.3, 21.8))
    assert (depot["x"], depot["y"], depot["health"], loops) == (35, 22, 400, 480)
    assert (base.player()[1], base.player()[4]) == (900, 23)


@pytest.mark.parametrize(
    ("ability", "site"),
    [
        (BUILD_DEPOT, (30, 28)),  # on the Command Center
        (BUILD_DEPOT, (33, 18)),  # centred outside the playable area
        (BUILD_BASE, (38.5, 28.5)),  # too near the minerals
        (BUILD_BARRACKS, (35, 22)),  # before any Depot
    ],
)
def test_a_refused_building_costs_nothing(base, ability, site):
    assert not base.order(ability, base.worker, at=site)
    assert (base.player()[1], base.worker["num_orders"]) == (1000, 0)


def test_a_building_may_overhang_the_playable_area(base):
    """As in a replay in aidanbean/sc2-ai."""
    depot, _ = build(base, BUILD_DEPOT, SUPPLY_DEPOT, (32.746, 18.809))
    assert (depot["x"], depot["y"]) == (33, 19)


def test_a_second_command_center_fits_by_the_far_fields(base):
    assert base.order(BUILD_BASE, base.worker, at=(35.5, 27.5))


def test_calling_a_builder_off_refunds_until_the_foundation_is_laid(base):
    base.order(BUILD_DEPOT, base.worker, at=(35, 21))
    assert base.player()[1] == 900
    base.order(STOP, base.worker)
    assert base.player()[1] == 1000


def test_another_worker_can_finish_an_abandoned_building(base):
    base.order(BUILD_DEPOT, base.worker, at=(35, 21))
    base.advance(300)
    base.order(STOP, base.worker)
    base.advance(600)
    assert (base.player()[1], base.player()[4]) == (900, 15)
    base.order(SMART, base.all_of(SCV)[1], at=base.all_of(SUPPLY_DEPOT)[0])
    base.advance(500)
    assert (base.player()[1], base.player()[4]) == (900, 23)


def test_training_queues_five_and_stalls_without_supply(base):
    assert [base.order(TRAIN_SCV, base.centre) for _ in range(6)] == [True] * 5 + [False]
    assert base.loops_until(lambda: len(base.all_of(SCV)) == 13) == 272
    assert base.loops_until(lambda: len(base.all_of(SCV)) == 14) == 271
    base.advance(2000)
    assert (len(base.all_of(SCV)), base.player()[3:5], base.centre["queued"]) == (15, [15, 15], 2)
    assert base.order(CANCEL, base.centre)
    assert base.player()[1] == 800


def test_a_marine_scores_on_build_marines(stage):
    sim = stage("BuildMarines")
    sim.game["minerals"], sim.worker = 1000, sim.all_of(SCV)[0]
    assert not sim.order(MOVE, sim.worker, at=(35, 22))  # the map cuts it from the card
    build(sim, BUILD_DEPOT, SUPPLY_DEPOT, (35, 21))
    barracks, loops = build(sim, BUILD_BARRACKS, BARRACKS, (38.5, 28.5))
    for _ in range(2):
        sim.order(TRAIN_MARINE, barracks)
    assert (loops, sim.loops_until(lambda: sim.score)) == (1040, 400)
    assert sim.loops_until(lambda: sim.score == 2) == 399

    shooter, victim = sim.all_of(MARINE)
    sim.order(ATTACK, shooter, at=victim)
    sim.loops_until(lambda: len(sim.all_of(MARINE)) == 1)
    assert (sim.score, sim.player()[3]) == (2, 13)


def raze(sim, structure):
    structure["health"] = 8
    sim.order(ATTACK, *sim.all_of(SCV)[-3:], at=structure)
    tag = structure["tag"]
    sim.loops_until(lambda: structure["tag"] != tag)


def test_a_razed_depot_gives_back_its_ground_and_takes_its_supply(base):
    depot, _ = build(base, BUILD_DEPOT, SUPPLY_DEPOT, (35, 22))
    raze(base, depot)
    assert base.player()[4] == 15
    assert not base.order(BUILD_BARRACKS, base.worker, at=(35, 22))
    assert base.order(BUILD_DEPOT, base.worker, at=(35, 22))


def test_a_razed_refinery_leaves_its_geyser(base):
    refinery, _ = build(base, BUILD_REFINERY, REFINERY, base.all_of(GEYSER)[0])
    raze(base, refinery)
    base.advance(200)
    taken = base.score + base.worker["cargo_gas"]
    assert sum(geyser["contents"] for geyser in base.all_of(GEYSER)) + taken == 4 * 2250
    assert not base.worker["inside"]


def test_without_a_command_center_miners_stop_and_its_queue_is_refunded(base):
    base.order(GATHER, base.worker, at=base.all_of(MINERAL_FIELD)[0])
    base.order(TRAIN_SCV, base.centre)
    raze(base, base.centre)
    base.advance(300)
    assert base.player()[1:8] == [1000 + base.score, 0, 12, 0, 0, 12, 12]


@pytest.mark.parametrize(
    ("east", "banks"),
    [
        (False, [245, 490, 735, 985, 1215, 1460, 1710, 1955, 2200, 2445]),
        (True, [225, 460]),
    ],
)
def test_miners_left_alone_earn_what_they_do_in_real_replays(stage, east, banks):
    """Every 480 loops, by the side on which they start. From aidanbean/sc2-ai."""
    games = (stage("BuildMarines", seed) for seed in range(20))
    sim = next(sim for sim in games if (sim.all_of(SCV)[0]["x"] > 30) == east)
    for bank in banks:
        sim.advance(480)
        assert sim.player()[1] == pytest.approx(bank, rel=0.05 if east else 0.03)


def test_a_worker_finds_its_way_round_the_command_center(base):
    base.worker["x"], base.worker["y"] = 33, 28.5
    base.order(MOVE, base.worker, at=(21, 28.5))
    for _ in range(250):
        base.advance(1)
        assert base.game["ground"][int(base.worker["y"]), int(base.worker["x"])] != BLOCKED
    assert (base.worker["x"], base.worker["y"]) == pytest.approx((21, 28.5))


def test_a_crowd_gets_round_a_corner(base):
    crew = base.all_of(SCV)
    for goal in ((36, 27.5), (26.5, 27.5), (36, 27.5)):
        base.order(MOVE, *crew, at=goal)
        base.loops_until(lambda: base.player()[7] == 12, limit=400)
        assert all(abs(worker["x"] - goal[0]) < 4 for worker in crew)


def test_a_worker_sent_into_a_structure_stops_beside_it(base):
    base.order(MOVE, base.worker, at=(24.2, 23.5))
    base.loops_until(lambda: base.worker["num_orders"] == 0, limit=300)
    assert abs(base.worker["x"] - 24.2) + abs(base.worker["y"] - 23.5) < 2
