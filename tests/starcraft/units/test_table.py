"""What the table shows, and how units take turns in it."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import sc2agent  # noqa: F401
from sc2agent.core.errors import UsageError
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.minigames import MINIGAMES


@pytest.mark.parametrize("name", MINIGAMES)
def test_every_map_keeps_the_contract(name):
    env = gymnasium.make(f"sc2/{name}-v0", interface="units", step_mul=24)
    space = env.action_space
    space.seed(0)
    observation, info = env.reset(seed=0)
    for _ in range(25):
        assert env.observation_space.contains(observation)
        masks, empty = info["action_mask"], observation["unit_type"] == 0
        acting = ~empty[: space.nb_units]
        assert not observation["units"][empty].any()
        assert masks[:, 0].all()
        assert masks[:, 1:].any(1).tolist() == acting.tolist()
        assert observation["units"][: space.nb_units, 2].tolist() == acting.tolist()
        observation, _, terminated, truncated, info = env.step(space.sample(masks))
        if terminated or truncated:
            observation, info = env.reset()


def test_a_row_says_where_a_unit_is_and_what_it_does(table):
    games = table("MoveToBeacon")
    marine, beacon = games.record(0), games.record(1)
    marine["x"], marine["y"], marine["health"], beacon["x"], beacon["y"] = 25, 30, 9, 41, 22
    games.refresh()
    assert games.cells(1) == {"x": 1, "y": -0.75, "health": 1}
    assert games.cells(0) == pytest.approx({"x": -1, "y": 0.25, "own": 1, "health": 0.2, "idle": 1})

    games.play({0: games.order("Move:direction", 2)})  # Half a second north, at 2.25 cells a second
    moving = {"y": 3.125 / 8, "moving": 1, "orders": 0.25, "target_y": 2.875 / 8}
    assert games.cells(0) == pytest.approx({"x": -1, "own": 1, "health": 0.2} | moving)
    assert games.observe()["gauges"][0] == pytest.approx([8 / 1920, 0])


def test_workers_show_their_field_and_their_load(table):
    games = table("BuildMarines")
    field, worker = games.rows("MineralField")[0], games.rows("SCV")[0]
    assert games.cells(field)["targeted"] == 12 / 4
    assert games.cells(field)["resources"] == pytest.approx(1800 / 2000)
    cells = games.cells(worker)
    assert cells["x"] + cells["target_x"] == pytest.approx(games.cells(field)["x"])
    assert (cells["harvesting"], "carrying" in cells) == (1, False)
    games.record(worker)["cargo_minerals"] = 5
    games.refresh()
    assert games.cells(worker)["carrying"] == 1
    assert games.observe()["gauges"][0, 1] == 3 / 8


def test_fog_hides_enemies_and_blocks_say_what_is_explored(table):
    games = table("FindAndDefeatZerglings")
    assert 2 <= len(games.rows("Zergling")) < 9  # of 25
    blocks = games.rows("ground")
    assert blocks == list(range(12, 28))
    assert games.cells(blocks[0]) == {"x": -16.5 / 8, "y": -12 / 8, "unexplored": 1}

    games.game["vision"][:] = 0
    games.game["vision"][12:20, 10:21], games.game["vision"][36:40, 43:54] = 1, 2
    games.refresh()
    assert games.cells(blocks[0]) == {"x": -16.5 / 8, "y": -12 / 8}
    assert games.cells(blocks[-1]) == pytest.approx(
        {"x": 16.5 / 8, "y": 12 / 8, "unexplored": 0.5, "in_sight": 0.5}
    )
    games.play({0: games.order("Smart:unit", blocks[-1])})
    cells = games.cells(0)
    assert cells["y"] + cells["target_y"] == pytest.approx(12 / 8)


@pytest.mark.parametrize(
    ("nb_units", "nb_rows", "steps", "left_out"), [(5, 9, 3, [8, 12]), (1, 2, 13, [12, 19])]
)
def test_units_take_turns_in_a_full_table(table, nb_units, nb_rows, steps, left_out):
    games = table("BuildMarines", nb_units=nb_units, nb_rows=nb_rows)
    ordered, shown = set(), set()
    for _ in range(steps):
        tags = games.units.marks["tag"][0].tolist()
        ordered.update(tags[:nb_units])
        shown.update(tags)
        info = games.info_arrays()
        assert [info["units_waiting"][0], info["units_left_out"][0]] == left_out
        assert games.observe()["left_out"][0].tolist() == left_out
        assert games.rows("CommandCenter") or nb_units == 1  # A crowd never hides another type.
        games.play()
    assert (len(ordered), len(shown)) == (13, 21)


def test_spare_rows_show_the_units_that_wait(table):
    games = table("DefeatRoaches", nb_units=4)
    assert games.rows("Roach") == [4, 5, 6, 7]
    assert games.rows("Marine") == [0, 1, 2, 3, 8, 9, 10, 11]
    assert games.observe()["left_out"][0].tolist() == [5, 1]


def play(games, steps, active=(True, True)):
    rng, seen = np.random.default_rng(0), []
    for _ in range(steps):
        masks = games.action_masks()
        seen.append([games.observe(), masks])
        seen.append(games.step((rng.random(masks.shape) * masks).argmax(2), np.array(active)))
    return seen


@pytest.mark.parametrize("name", ["DefeatZerglingsAndBanelings", "FindAndDefeatZerglings"])
def test_saved_and_copied_games_play_on_alike(name):
    options = {"interface": "units", "nb_units": 2, "damage_reward": 0.5}
    games, restored = Minigames(name, 2, **options), Minigames(name, 2, **options)
    games.reset(np.ones(2, bool), [1, 2])
    play(games, 7)
    restored.set_state(games.get_state())
    twins = [restored, copy.deepcopy(games), pickle.loads(pickle.dumps(games))]
    expected = play(games, 10)
    for twin in twins:
        np.testing.assert_equal(play(twin, 10), expected)

    before = games.one_by_one([1])
    assert not any(outcome.reward[1] for outcome in play(games, 3, (True, False))[1::2])
    np.testing.assert_equal(games.one_by_one([1]), before)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"layers": "selected"}, "layers belongs to interface=screen"),
        ({"actions": "compact"}, "actions belongs to interface=screen"),
        ({"view": "following"}, "view belongs to interface=screen"),
        ({"interface": "screen", "nb_rows": 9}, "nb_rows belongs to interface=units"),
        ({"interface": "unit"}, "units"),
        ({"nb_units": 0}, "nb_units must be"),
        ({"nb_rows": 2}, "nb_rows must be"),
        ({"orders": "Move"}, "An order must be"),
        ({"reach": 0}, "reach must be"),
        ({"damage_reward": float("inf")}, "damage_reward must be"),
    ],
)
def test_senseless_options_are_refused(table, options, words):
    with pytest.raises(UsageError, match=words):
        table("CollectMineralShards", **options)


def test_there_is_no_scripted_baseline(table):
    with pytest.raises(UsageError, match="plays by the screen"):
        table("MoveToBeacon").scripted_policy()
