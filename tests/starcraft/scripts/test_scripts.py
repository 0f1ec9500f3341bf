import numpy as np
import pytest

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.env import Minigames


def mean_score(name, episodes, **options):
    games, playing = Minigames(name, episodes, **options), np.ones(episodes, bool)
    games.reset(playing, range(episodes))
    script, begun = games.scripted_policy(), playing.copy()
    while playing.any():
        masks = games.action_masks()
        actions = script(games.observe(), masks, begun)
        assert masks[np.arange(episodes), actions].all()
        outcome = games.step(actions, playing)
        playing &= ~(outcome.terminated | outcome.truncated)
        begun[:] = False
    return games.scores().mean()


def test_walking_to_the_beacon_scores_as_on_the_real_game():
    """1,623 real episodes, logged in Niels-vv/Safe-RL-With-DR, average 26.05."""
    assert mean_score("MoveToBeacon", 200) == pytest.approx(26.05, abs=0.5)


@pytest.mark.parametrize("actions", ["spatial", "compact"])
@pytest.mark.parametrize(
    ("name", "episodes", "low", "high"),
    [
        ("MoveToBeacon", 8, 23, 29),
        ("CollectMineralShards", 8, 85, 130),
        ("DefeatRoaches", 24, 75, 215),
        ("DefeatZerglingsAndBanelings", 40, 38, 150),
        ("FindAndDefeatZerglings", 12, 28, 61),
        ("CollectMineralsAndGas", 2, 4500, 7900),
        ("BuildMarines", 2, 110, 150),
        ("HallucinIce", 40, 40, 400),
    ],
)
def test_each_script_plays_well_with_legal_actions(name, episodes, low, high, actions):
    assert low <= mean_score(name, episodes, actions=actions) <= high


def test_the_article_set_has_a_script_too():
    assert mean_score("HallucinIce", 100, actions="article") > -5


def test_scripts_adapt_to_the_screen_and_the_step():
    assert mean_score("BuildMarines", 1, screen=64, step_mul=16) > 110


@pytest.mark.parametrize("options", [{"layers": "selected"}, {"actions": "no_op,Move_screen"}])
def test_a_script_refuses_options_that_it_was_not_written_for(options):
    with pytest.raises(UsageError, match="scripted baseline needs"):
        Minigames("MoveToBeacon", **options).scripted_policy()
