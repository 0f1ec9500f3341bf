"""Distributional values and noisy networks."""

import keras
import numpy as np
import pytest
from gymnasium import spaces

from sc2agent import DQNAgent, EpsGreedyQPolicy, SequentialMemory, Task, dense
from sc2agent.core.errors import UsageError
from sc2agent.models.heads import logits_of, return_scale
from tests.learning.test_exact_values import TableGame, q_table


class Gamble(TableGame):
    """After a wait, action 0 pays 1, and action 1 pays 4 one time in four and otherwise -2."""

    def __init__(self):
        super().__init__([[(0, 1), (0, 1)], [(1, None), (-2, None)]])
        self.rng = np.random.default_rng(0)

    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, 4 if reward == -2 and self.rng.random() < 0.25 else reward, *rest


def small_agent(policy=None, **settings):
    keras.utils.set_random_seed(0)
    model = dense(
        Task(spaces.Discrete(2), 2), hidden_units=(16,), dropout=settings.pop("dropout", 0)
    )
    memory = SequentialMemory(5000)
    return DQNAgent(model, policy, nb_actions=2, memory=memory, seed=0, **settings)


def test_it_learns_the_distribution_of_returns():
    agent = small_agent(
        EpsGreedyQPolicy(1.0), nb_atoms=17, v_min=-3, v_max=5, gamma=0.5, batch_size=128,
        nb_steps_warmup=2000, train_interval=4, target_model_update=0.1,
    )  # fmt: skip
    agent.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.03, 500)))
    agent.fit(Gamble(), 4000, verbose=0)
    expected = np.zeros((2, 2, 17))
    for state, action, value, chance in [
        (0, 0, 0.5, 1), (0, 1, 0.5, 1), (1, 0, 1, 1), (1, 1, -2, 0.75), (1, 1, 4, 0.25),
    ]:  # fmt: skip
        expected[state, action, int(2 * (value + 3))] = chance
    logits = logits_of(agent.model)(np.array([[0.0], [1.0]]))
    assert np.array(keras.ops.softmax(logits)) == pytest.approx(expected, abs=0.04)
    assert q_table(agent, 2) == pytest.approx(np.array([[0.5, 0.5], [1, -0.5]]), abs=0.2)


@pytest.mark.parametrize("payout", [100, -100])
def test_the_range_widens_to_what_the_game_pays_and_travels_with_the_weights(payout, tmp_path):
    agent, other = (
        small_agent(EpsGreedyQPolicy(1.0), nb_atoms=51, nb_steps_warmup=20) for _ in range(2)
    )
    agent.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.05, 200)))
    agent.fit(TableGame([[(8, None), (payout, None)], [(0, None), (0, None)]]), 220, verbose=0)
    assert q_table(agent, 1)[0] == pytest.approx([8, payout], abs=2)
    agent.save_weights(tmp_path / "weights")
    agent.save(tmp_path / "model.keras")
    for name in ("weights", "model.keras"):
        return_scale(other.model).scale = 1
        other.load_weights(tmp_path / name)
        assert q_table(other, 1) == pytest.approx(q_table(agent, 1), abs=1e-3)
    alone = keras.saving.load_model(tmp_path / "model.keras")(np.zeros((1, 1)))
    assert np.array(alone) == pytest.approx(q_table(agent, 1), abs=1e-3)


def test_noise_is_each_games_own_and_only_for_training():
    agent = small_agent(enable_noisy_network=True, dropout=0.5)
    states = np.zeros((400, 1), np.float32)
    plain = small_agent(dropout=0.5).run_network(states)[0]
    assert agent.run_network(states)[0] == pytest.approx(plain, abs=1e-6)
    agent.training = True
    first, second = agent.run_network(states)[0], agent.run_network(states)[0]
    assert 0.35 < first.argmax(axis=1).mean() < 0.65
    assert (first != second).all()
    assert agent.compute_q_values([0]) == pytest.approx(plain[0], abs=1e-6)
    for weight in agent.model.weights:  # The scales of the noise all start out equal.
        if np.ptp(weight.numpy()) == 0:
            weight.assign(weight * 0)
    assert agent.run_network(states)[0] == pytest.approx(plain, abs=1e-6), "dropout must stay off"


@pytest.mark.parametrize("settings", [{"nb_atoms": 1}, {"nb_atoms": 5, "v_min": 2, "v_max": 2}])
def test_atoms_need_a_range(settings):
    with pytest.raises(UsageError, match=r"nb_atoms|v_min"):
        small_agent(**settings)
