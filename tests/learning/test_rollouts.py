"""PQN and PPO against answers worked out by hand."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.spaces import Orders
from sc2agent.experiment.build import agent_to_train
from sc2agent.experiment.settings import Settings
from sc2agent.replay.rollout import lambda_returns
from tests.learning.test_exact_values import CHAIN, Recall, TableGame


def test_lambda_returns_stop_at_endings_and_bootstrap_after_timeouts():
    """Three games: one goes on, one terminates after its second step, and one times out there."""
    returns = lambda_returns(
        rewards=np.array([[1, 1, 1], [2, 2, 2], [4, 0, 0], [99, 99, 99]]),
        values=np.array([[0, 0, 0], [10, 10, 10], [20, 20, 20], [40, 40, 40]]),
        moved=np.array([[1, 1, 1], [1, 1, 1], [1, 0, 0], [1, 1, 1]], bool),
        terminated=np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0]], bool),
        gamma=0.5,
        trace_decay=0.25,
    )
    assert returns[1].tolist() == [2 + 0.5 * (0.75 * 20 + 0.25 * 24), 2, 2 + 0.5 * 20]
    assert returns[0].tolist() == [1 + 0.5 * (7.5 + 0.25 * later) for later in (12.5, 2, 12)]


def trained(algorithm, make, nb_steps, **changes):
    usual = {
        "model": "dense", "hidden_units": (16,), "gamma": 0.9, "batch_size": 64, "nb_epochs": 4,
        "rollout_length": 8, "learning_rate": 0.03, "learning_rate_steps": nb_steps,
        "value_min": 1.0,
    }  # fmt: skip
    settings, games = Settings(algorithm=algorithm, **usual | changes), [make() for _ in range(8)]
    agent = agent_to_train(settings, SerialGames(games))
    agent.fit(games, nb_steps, verbose=0)
    return agent, games


def outputs(agent, nb_states):
    return agent.run_network(np.arange(nb_states, dtype=np.float32)[:, None])[0]


def test_pqn_learns_the_best_values_while_playing_at_random():
    table = {"hidden_units": (), "optimizer": "sgd", "learning_rate": 0.6}
    table |= {"enable_dueling_network": False, "learning_rate_steps": 6000}
    agent, _ = trained("pqn", partial(TableGame, CHAIN), 4000, trace_decay=0, **table)
    assert outputs(agent, 3) == pytest.approx(np.array([[8.1, 1], [9, -1], [10, 0]]), abs=0.1)


def test_pqn_bootstraps_from_legal_actions_alone():
    moves, masks = [[(0, 1), (0, 1)], [(-4, None), (100, None)]], [[True, True], [True, False]]
    agent, _ = trained("pqn", partial(TableGame, moves, masks), 2000, trace_decay=0)
    assert outputs(agent, 1)[0] == pytest.approx([-3.6, -3.6], abs=0.05)


@pytest.mark.parametrize("algorithm", ["pqn", "ppo"])
def test_a_timeout_is_not_a_death(algorithm):
    agent, _ = trained(
        algorithm, lambda: gymnasium.wrappers.TimeLimit(TableGame([[(1, 0)]]), 5), 4000
    )
    scale = getattr(agent.rule, "typical_return", 1)
    assert scale * outputs(agent, 1).mean() == pytest.approx(10, abs=0.3)


def test_ppo_finds_the_best_policy_and_its_values():
    agent, _ = trained("ppo", partial(TableGame, CHAIN), 4000, entropy_bonus=0)
    found = outputs(agent, 3)
    assert (found[:, 0] - found[:, 1] > 4).all()
    assert agent.rule.typical_return * found.mean(axis=1) == pytest.approx([8.1, 9, 10], abs=0.4)


def test_ppo_stops_pushing_an_action_once_its_chance_has_moved_by_the_clip():
    def chance(clip_ratio):
        game = partial(TableGame, [[(1, None), (0, None)]])
        changes = {"optimizer": "sgd", "learning_rate": 0.01, "learning_rate_steps": 0}
        agent, _ = trained(
            "ppo", game, 40, clip_ratio=clip_ratio, nb_epochs=100, entropy_bonus=0,
            hidden_units=(), **changes,
        )  # fmt: skip
        assert agent.learner.nb_updates == 100
        return 1 / (1 + np.exp(np.diff(outputs(agent, 1)[0]).item()))

    assert chance(0.2) == pytest.approx(0.6, abs=0.01)
    assert chance(9) > 0.7


@pytest.mark.parametrize("algorithm", ["pqn", "ppo"])
def test_a_recurrent_model_recalls_the_cue(algorithm):
    changes = {"lstm_units": 16, "rollout_length": 10, "sequence_length": 10, "batch_size": 80}
    agent, games = trained(algorithm, Recall, 6000, model="cnn_lstm", **changes)
    result = agent.test(games, 40, visualize=False, verbose=0)
    assert np.mean(result.history["episode_reward"]) > 0.9


class Errands(gymnasium.Env):
    """One step. Two units each earn 1 by pointing at the nearer of two goals. A third is absent."""

    action_space = Orders(3, 5, ["carry_on"], [], ["go"])
    observation_space = spaces.Dict(
        units=spaces.Box(-2, 2, (5, 2)), unit_type=spaces.MultiDiscrete([3] * 5, np.uint8)
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        sides = self.np_random.choice([-1, 1], 3)
        places = np.float32([[x, 0] for x in (*sides[:2], 0, 1.5 * sides[2], -1.5 * sides[2])])
        self.shown = {"units": places, "unit_type": np.uint8([1, 1, 0, 2, 2])}
        self.best = np.where(sides[:2] == sides[2], 4, 5)
        mask = np.array([[1, 0, 0, 0, 1, 1]] * 2 + [[1, 0, 0, 0, 0, 0]], bool)
        return self.shown, {"action_mask": mask}

    def step(self, orders):
        assert orders[2] == 0 and {*orders} <= {0, 4, 5}
        return self.shown, float(sum(orders[:2] == self.best)), True, False, {}


@pytest.mark.parametrize("algorithm", ["dqn", "pqn", "ppo"])
def test_each_unit_learns_its_own_order(algorithm):
    changes = {"nb_steps_warmup": 100, "train_interval": 8, "learning_rate": 0.01}
    agent, games = trained(algorithm, Errands, 1600, model="pointer", filters=8, **changes)
    result = agent.test(games, 40, visualize=False, verbose=0)
    assert np.mean(result.history["episode_reward"]) > 1.85  # Random play earns 0.67.
