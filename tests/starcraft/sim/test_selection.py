import pytest

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.sim.kinds import COMMAND_CENTER, MARINE, ROACH, SCV

CAMERA, POINT, RECT, GROUP, PANEL, IDLE_WORKER, ARMY, BUILD_QUEUE = 1, 2, 3, 4, 5, 6, 7, 11
MOVEMENT = {1, 4, 16, 17, 18, 23}


@pytest.fixture
def sim(stage):
    sim = stage("DefeatRoaches").clear()
    sim.marines = [sim.add(MARINE, x, 30) for x in (24, 26, 28)]
    sim.roach = sim.add(ROACH, 40, 30)
    return sim


def selected(sim):
    return [unit.x for unit in sim.selection()]


def offered(sim):
    return {ability for ability, _ in sim.abilities()}


def test_a_click_selects_toggles_or_takes_the_whole_type(sim):
    first, second, _ = map(sim.pixel, sim.marines)
    for act, pixel, expected in [
        (0, first, [24]),
        (0, (90, 90), [24]),
        (1, second, [24, 26]),
        (1, first, [26]),
        (2, first, [24, 26, 28]),
    ]:
        sim.call(POINT, act, *pixel)
        assert selected(sim) == expected


def test_only_own_units_offer_abilities(sim):
    assert offered(sim) == set()
    sim.call(ARMY, 0)
    assert offered(sim) == MOVEMENT
    sim.call(POINT, 0, *sim.pixel(sim.roach))
    assert (selected(sim), offered(sim)) == ([40], set())
    sim.call(ARMY, 1)
    assert selected(sim) == [24, 26, 28]


def test_a_box_takes_own_units_whichever_way_it_is_dragged(sim):
    sim.call(RECT, 0, 95, 40, 18, 10)
    assert selected(sim) == [26, 28]
    sim.call(RECT, 1, 0, 0, 12, 40)
    assert selected(sim) == [24, 26, 28]


def test_control_groups_set_append_steal_and_recall(sim):
    sim.call(ARMY, 0)
    sim.call(GROUP, 1, 3)
    sim.call(PANEL, 0, 1)
    sim.call(GROUP, 3, 4)
    assert sim.control_groups() == [(3, 48, 2), (4, 48, 1)]
    sim.call(GROUP, 0, 3)
    assert selected(sim) == [24, 28]
    sim.call(GROUP, 2, 4)
    sim.call(GROUP, 0, 9)
    assert (sim.control_groups()[1], selected(sim)) == ((4, 48, 3), [24, 28])


def test_idle_workers_come_one_at_a_time_or_all_at_once(stage):
    sim = stage("CollectMineralsAndGas")
    tags = set()
    for _ in range(12):
        sim.call(IDLE_WORKER, 0)
        tags |= {unit.tag for unit in sim.selection()}
    assert tags == set(map(sim.tag, sim.all_of(SCV)))
    sim.call(IDLE_WORKER, 2)
    assert len(sim.selection()) == 12
    assert offered(sim) == MOVEMENT | {295}  # 50 minerals buy no building


def test_the_production_panel_shows_and_cancels_the_queue(stage):
    sim = stage("CollectMineralsAndGas")
    sim.call(POINT, 0, *sim.pixel(sim.all_of(COMMAND_CENTER)[0]))
    assert sim.command(524)
    sim.advance(68)
    assert (sim.production(), 524 in offered(sim)) == ([(45, 524, 0.25)], False)
    sim.call(BUILD_QUEUE, 0)
    assert (sim.production(), sim.player()[1], sim.player()[3]) == ([], 50, 12)


@pytest.mark.parametrize(
    ("name", "camera"), [("DefeatRoaches", (33, 25)), ("FindAndDefeatZerglings", (20.5, 33.5))]
)
def test_the_camera_moves_only_on_the_map_with_fog(stage, name, camera):
    sim = stage(name)
    sim.call(CAMERA, 20, 30)
    assert sim.camera == camera


@pytest.mark.parametrize("call", [(POINT, 0, 96, 0), (POINT, 0, 1), (GROUP, 0, 10), (999,)])
def test_calls_out_of_range_are_refused(sim, call):
    with pytest.raises(UsageError):
        sim.call(*call)
