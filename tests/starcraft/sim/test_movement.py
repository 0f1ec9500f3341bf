import math

import pytest

from sc2agent.starcraft.sim.kinds import MARINE, ROACH

MOVE, PATROL, STOP, HOLD = 16, 17, 4, 18


@pytest.fixture
def field(stage):
    """Open ground, with one enemy too far off to matter."""
    sim = stage("DefeatRoaches").clear()
    sim.add(ROACH, 44, 20)
    return sim


def position(unit):
    return unit["x"], unit["y"]


def test_a_marine_walks_at_its_speed_and_stops_at_the_goal(field):
    marine = field.add(MARINE, 24, 30)
    field.order(MOVE, marine, at=(27, 34))
    field.advance(16)
    assert position(marine) == pytest.approx((24 + 2.25 * 0.6, 30 + 2.25 * 0.8))
    field.advance(32)
    assert position(marine) == pytest.approx((27, 34))
    assert marine["num_orders"] == 0


def test_targets_are_clamped_to_the_playable_area(field):
    marine = field.add(MARINE, 24, 30)
    field.order(MOVE, marine, at=(0, 60))
    field.advance(100)
    assert position(marine) == pytest.approx((22, 36))


def test_queued_orders_run_in_turn_and_a_new_one_replaces_them(field):
    marine = field.add(MARINE, 24, 30)
    field.order(MOVE, marine, at=(24, 34.5))
    field.order(MOVE, marine, at=(33, 34.5), queued=True)
    field.advance(48)
    assert position(marine) == pytest.approx((26.25, 34.5))
    field.order(STOP, marine)
    field.advance(48)
    assert position(marine) == pytest.approx((26.25, 34.5))


def test_a_patrol_goes_back_and_forth(field):
    marine = field.add(MARINE, 24, 30)
    field.order(PATROL, marine, at=(24, 34))
    for end in (34, 30, 34, 30):
        field.loops_until(lambda end=end: marine["y"] == pytest.approx(end), limit=32)


def test_moving_onto_a_unit_follows_it(field):
    leader, follower = field.add(MARINE, 26, 30), field.add(MARINE, 23, 30)
    field.order(MOVE, follower, at=leader)
    field.order(MOVE, leader, at=(30, 35))
    field.advance(100)
    assert math.dist(position(leader), position(follower)) <= 1


def test_a_group_sent_to_one_point_settles_round_it_without_overlap(field):
    marines = [field.add(MARINE, 23, 26 + row) for row in range(9)]
    field.order(MOVE, *marines, at=(29, 31))
    field.advance(160)
    assert not any(marine["num_orders"] for marine in marines)
    assert max(math.dist(position(marine), (29, 31)) for marine in marines) < 2.5
    gaps = [math.dist(position(a), position(b)) for a in marines for b in marines if a is not b]
    assert min(gaps) > 0.73


@pytest.mark.parametrize(("apart", "ends"), [(4, [28, 32]), (6, [29.625, 30.375])])
def test_only_a_close_group_keeps_its_formation(field, apart, ends):
    marines = [field.add(MARINE, 23, 30 + side * apart / 2) for side in (-1, 1)]
    field.order(MOVE, *marines, at=(31, 30))
    field.advance(100)
    assert [marine["y"] for marine in marines] == pytest.approx(ends, abs=0.4)


def test_a_walker_goes_round_a_friend_who_holds_position(field):
    guard, walker = field.add(MARINE, 26, 32), field.add(MARINE, 23, 32)
    field.order(HOLD, guard)
    field.order(MOVE, walker, at=(29, 32))
    field.advance(64)
    assert position(guard) == (26, 32)
    assert position(walker) == pytest.approx((29, 32))
