"""Actions go by the names that their game gives them."""

from enum import Enum, IntEnum

import gymnasium
import pytest
from gymnasium import spaces
from gymnasium.wrappers import RecordEpisodeStatistics, TransformAction

from arcade_envs import GAMES
from sc2agent.core.from_gymnasium import as_games
from sc2agent.starcraft.minigames import MINIGAMES
from sc2agent.viz.action_names import names_of, plain_words


def game(space=None, **members):
    members["action_space"] = space or spaces.Discrete(2)
    return type("Game", (gymnasium.Env,), members)()


@pytest.mark.parametrize(
    "members",
    [
        {"get_action_meanings": lambda self: ["NOOP", "GO_LEFT"]},
        {"actions": IntEnum("Actions", {"go_left": 1, "noop": 0})},
        {"Actions": Enum("Actions", ["NOOP", "GO_LEFT"])},
        {"ACTION_NAMES": ("noop", "go left")},
        {"action_meanings": {1: "go left", 0: "noop"}},
        {"_actions": {"go_left": 1, "noop": 0}},
        {"ACTIONS": {"noop": (0, 0), "go_left": (-1, 0)}},
    ],
)
def test_names_are_found_under_wrappers(members):
    assert names_of(as_games(RecordEpisodeStatistics(game(**members)))) == ["noop", "go left"]


def test_names_that_may_be_wrong_give_way_to_the_games_own_numbers():
    named = game(action_names=["a", "b"])
    swapped = TransformAction(named, lambda action: 1 - action, named.action_space)
    for env in (swapped, game(action_names=["a"]), game(actions=[(0, 1), (1, 0)])):
        assert names_of(as_games(env)) == ["action 0", "action 1"]
    assert names_of(as_games(game(spaces.Discrete(2, start=-1)))) == ["action -1", "action 0"]
    assert names_of(as_games(game(spaces.MultiDiscrete([2, 3]))))[5] == "action (1, 2)"


def test_our_games_and_gymnasiums_have_names():
    for name in ("Acrobot-v1", "CartPole-v1", "FrozenLake-v1", "MountainCar-v0"):
        assert "action 0" not in names_of(as_games(gymnasium.make(name)))
    for each in GAMES.values():
        assert "action 0" not in names_of(as_games(gymnasium.make_vec(each.id)))


def test_a_minigames_commands_are_put_in_plain_words_that_tell_them_apart():
    assert plain_words("Attack_screen:weakest_enemy") == "attack weakest enemy"
    assert plain_words("Move_screen:east+select_point:unselected") == "move east, select another"
    assert plain_words("Build_SupplyDepot_screen:free_site") == "build Supply Depot"
    for minigame in MINIGAMES.values():
        for commands in (minigame.spatial, minigame.compact):
            assert len(set(map(plain_words, commands))) == len(commands)
