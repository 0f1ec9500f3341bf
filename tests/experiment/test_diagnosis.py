"""The verdict on a run that ends no better than random play."""

import dataclasses

import numpy as np
import pytest

import sc2agent
from sc2agent.experiment.diagnosis import Evidence, has_failed, verdict
from sc2agent.experiment.scoring import BY_THE_CLOCK, Scores
from sc2agent.experiment.settings import Settings
from tests.experiment.toys import Lamp

RANDOM = 0.5, 0.5
FLAT = np.arange(100) % 2.0
USUAL = Evidence(Settings(), 50_000, 5000, FLAT, FLAT, {"mean_q": 0.5, "mean_eps": 0.02})


def test_a_lead_must_be_more_than_chance_explains():
    def failed(wins, cut_by=""):
        scores = Scores([1.0] * wins + [0.0] * (20 - wins), 0, cut_by)
        return has_failed(scores, RANDOM, Settings())

    # With 15 wins the lead is 0.25 and its standard error 0.148. With 16, 0.3 and 0.143.
    assert [failed(wins) for wins in (0, 10, 15, 16, 20)] == [True, True, True, False, False]
    assert not failed(0, BY_THE_CLOCK)


@pytest.mark.parametrize(
    ("changes", "settings", "cause"),
    [
        ({"nb_updates": 0}, {}, "before its first update"),
        ({"returns": np.empty(0)}, {}, "no training episode ended"),
        ({"returns": np.full(100, -200.0)}, {}, "100 of 100 training episodes earned exactly -200"),
        ({"returns": FLAT * 1e6}, {}, "--reward_scale=1e-05"),
        ({"metrics": {"mean_q": 400}}, {}, "Q-values diverged"),
        ({}, {"learning_rate": 0.1}, "too high for adam. Try --learning_rate=0.001"),
        ({"metrics": {"entropy": 0.001}}, {"algorithm": "ppo"}, "raise --entropy_bonus"),
        ({"scores": np.ones(100)}, {}, "--value_test=0.02"),
        ({"metrics": {"mean_eps": 0.8}}, {}, "at random on 80% of its steps"),
        ({"nb_updates": 40}, {}, "with 40 updates"),
        ({"dominant": (3, 0.97)}, {}, "action 3, for 97%"),
        ({"returns": FLAT * 1e6}, {"reward_scale": 1e-5}, "sc2agent check"),
    ],
)
def test_the_cause_follows_the_curves(changes, settings, cause):
    evidence = USUAL._replace(settings=dataclasses.replace(USUAL.settings, **settings), **changes)
    said = verdict(Scores([0.0, 1.0], 0), RANDOM, evidence)
    assert said.startswith("This agent is no better than random play: 0.50 against 0.50.\n")
    assert cause in said


def test_a_run_that_cannot_learn_says_so_and_one_that_learns_does_not():
    def train(game, name):
        return sc2agent.train(
            env=game, run_dir=name, nb_steps=600, nb_steps_warmup=50, anneal_steps=5000,
            hidden_units=[8], batch_size=16, train_interval=4, learning_rate=0.01, verbose=False,
        )  # fmt: skip

    assert train(Lamp, "lit").verdict == ""
    summary = train(lambda: Lamp(on=0), "dark").summary()
    assert "no better than random play" in summary
    assert "Likely cause: the run was too short. It still acted at random on 88%" in summary
