import numpy as np
import pytest

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.env import Minigames

ONE = np.ones(1, bool)


def start(name, **options):
    games = Minigames(name, **options)
    games.reset(ONE, [0])
    if games.minigame.mortal:  # the army is selected after the first step
        games.engine.world.advance(ONE, 1)
        games.engine.world.report(games.engine.status)
    return games


def call_for(games, action):
    if isinstance(action, str):
        action = games.action_names.index(action)
    return games.action_set.calls(np.array([action]), ONE)[0].tolist()


def test_plain_commands_come_first_then_screen_pixels_then_minimap_pixels():
    actions = "move_camera,Attack_screen,no_op,Move_screen:queued"
    games = start("FindAndDefeatZerglings", actions=actions, screen=10, minimap=8)
    assert games.action_names == ("no_op", "Attack_screen", "Move_screen:queued", "move_camera")
    assert list(games.spatial_commands.items()) == [("screen", 2), ("minimap", 1)]
    assert games.action_space.n == 1 + 2 * 100 + 64
    assert call_for(games, 1 + 23) == [12, 0, 3, 2, 0, 0]
    assert call_for(games, 101 + 99) == [331, 1, 9, 9, 0, 0]
    assert call_for(games, 201 + 8) == [1, 0, 1, 0, 0, 0]
    assert np.add.reduceat(games.action_weights, [0, 1, 101, 201]) == pytest.approx([1] * 4)


def test_a_masked_action_becomes_a_no_op():
    games = start("MoveToBeacon")
    assert games.action_masks()[0].tolist() == [True, True] + [False] * 1024
    assert call_for(games, 500) == [0] * 6
    games.step(np.array([1]), ONE)
    assert games.action_masks().all()
    assert call_for(games, 500)[0] == 331


def test_arguments_are_given_by_name():
    games = start("DefeatRoaches", actions=["select_control_group:append:7", "select_rect:add"])
    assert call_for(games, 0) == [4, 2, 7, 0, 0, 0]
    assert call_for(games, 1 + 32 * 10 + 1) == [3, 1, 0, 7, 4, 13]


@pytest.mark.parametrize(
    ("direction", "offset"), [("north", (0, -4)), ("east", (4, 0)), ("southwest", (-3, 3))]
)
def test_a_compass_move_starts_from_the_selected_pixels(direction, offset):
    games = start("MoveToBeacon", actions="compact")
    marine = games.engine.world.games[0]["units"][0]
    marine["x"], marine["y"] = 33.1, 27.9
    games.step(np.array([1]), ONE)
    assert games.spatial_commands == {}
    assert call_for(games, f"Move_screen:{direction}")[2:4] == [16 + offset[0], 12 + offset[1]]


def test_aims_find_the_nearest_and_the_weakest_enemy():
    games = start("DefeatRoaches", actions="compact")
    units = games.engine.world.games[0]["units"]
    units["x"][:13], units["y"][:13] = [23] * 9 + [30.1, 33.1, 36.1, 39.1], 27.9
    units["health"][11] = 50
    assert call_for(games, "Attack_screen:nearest_enemy")[2:4] == [12, 12]
    assert call_for(games, "Attack_screen:weakest_enemy")[2:4] == [20, 12]


def test_the_article_set_is_no_op_and_the_twelve_sentry_abilities():
    games = start("HallucinIce", actions="article")
    functions = {call_for(games, action)[0] for action in range(games.action_space.n)}
    assert functions == {0, 193, 197, 248, 249, 250, 251, 252, 253, 255, 257, 258, 260}
    compact = Minigames("MoveToBeacon", actions="compact").action_names
    assert Minigames("MoveToBeacon", actions="article").action_names == compact


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ("compakt", "Did you mean compact"),
        ("no_op,Move_scren", "Did you mean Move_screen"),
        ("no_op,Move_screen:nort", "Did you mean north"),
        ("no_op:north", "cannot take 'north'"),
        ("Move_screen", "Add no_op"),
        ([], "must be a list"),
        (3, "must be a list"),
    ],
)
def test_bad_action_sets_name_the_cure(actions, message):
    with pytest.raises(UsageError, match=message):
        Minigames("MoveToBeacon", actions=actions)


def test_a_pair_plays_as_its_two_commands_in_turn():
    paired = start(
        "CollectMineralShards", actions="Move_screen,select_point:unselected+Move_screen"
    )
    single = start("CollectMineralShards", actions="no_op,select_point:unselected,Move_screen")
    assert paired.action_masks()[0, [0, 1024]].tolist() == [False, True]
    rng = np.random.default_rng(0)
    for step in range(120):
        switch, pixel = int(step == 0 or rng.random() < 0.5), rng.integers(1024)
        outcome = paired.step(np.array([1024 * switch + pixel]), ONE)
        parts = [single.step(np.array([action]), ONE) for action in (switch, 2 + pixel)]
        assert outcome.reward == sum(part.reward for part in parts)
        assert np.array_equal(paired.observe()["screen"], single.observe()["screen"])
    assert outcome.truncated and paired.scores() > 5


def test_a_masked_pair_sends_neither_call_and_pairs_halve_the_pace():
    games = start("MoveToBeacon", actions="no_op,Move_screen:east+select_army", step_mul=16)
    games.step(np.array([1]), ONE)
    assert games.action_masks()[0].tolist() == [True, False]
    assert games.render_fps == 2.5


@pytest.mark.parametrize("pair", ["select_point+Move_screen", "no_op+select_army+Move_screen"])
def test_a_pair_begins_with_one_command_that_needs_no_choice(pair):
    with pytest.raises(UsageError, match="cannot begin with"):
        start("CollectMineralShards", actions=["no_op", pair])
