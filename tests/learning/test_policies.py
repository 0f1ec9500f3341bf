"""Each policy's chances against their formulas, with and without a mask."""

from types import SimpleNamespace

import numpy as np
import pytest

from sc2agent.core.errors import UsageError
from sc2agent.core.step import Step
from sc2agent.learning.actor import NetworkActor, Windows
from sc2agent.learning.policies import (
    BoltzmannGumbelQPolicy,
    BoltzmannQPolicy,
    Choice,
    EpsGreedyQPolicy,
    GreedyQPolicy,
    LinearAnnealedPolicy,
    MaxBoltzmannQPolicy,
    Policy,
    choose,
)
from sc2agent.learning.progress import Progress

Q_VALUES = np.log([1.0, 2.0, 5.0])
GAMES = 20_000


class Worst(Policy):
    def select_action(self, q_values):
        return np.argmin(q_values)


def pick(policy, q_values=Q_VALUES, legal=None, games=GAMES, rng=None, **options):
    rows = np.tile(q_values, (games, 1))
    legal = legal and np.tile(np.array(legal, bool), (games, 1))
    rng = rng or np.random.default_rng(0)
    return choose(policy, Choice(rows.shape, rng, legal, evaluate=lambda: rows, **options))


def shares(actions):
    return np.bincount(actions, minlength=3) / len(actions)


@pytest.mark.parametrize(
    ("policy", "free", "masked"),
    [
        (GreedyQPolicy, [0, 0, 1], [0, 1, 0]),
        (lambda: EpsGreedyQPolicy(0.3), [0.1, 0.1, 0.8], [0.15, 0.85, 0]),
        (lambda: EpsGreedyQPolicy(1), [1 / 3] * 3, [0.5, 0.5, 0]),
        (BoltzmannQPolicy, [1 / 8, 2 / 8, 5 / 8], [1 / 3, 2 / 3, 0]),
        (lambda: BoltzmannQPolicy(tau=0.5), [1 / 30, 4 / 30, 25 / 30], [0.2, 0.8, 0]),
        (lambda: BoltzmannQPolicy(clip=(0, 0)), [1 / 3] * 3, [0.5, 0.5, 0]),
        (lambda: MaxBoltzmannQPolicy(0.4), [0.05, 0.1, 0.85], [0.4 / 3, 2.6 / 3, 0]),
        (BoltzmannGumbelQPolicy, [1 / 8, 2 / 8, 5 / 8], [1 / 3, 2 / 3, 0]),
        (Worst, [1, 0, 0], [0.5, 0.5, 0]),
    ],
)
def test_chances(policy, free, masked):
    assert shares(pick(policy())) == pytest.approx(free, abs=0.01)
    among_legal = shares(pick(policy(), legal=[1, 1, 0]))
    assert among_legal == pytest.approx(masked, abs=0.01)
    assert among_legal[2] == 0


def test_boltzmann_tells_large_values_apart():
    assert set(pick(BoltzmannQPolicy(), [600, 900, 0])) == {1}


def test_random_play_follows_the_games_weights():
    actions = pick(EpsGreedyQPolicy(1), weights=np.array([2, 1, 1]))
    assert shares(actions) == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_holding_keeps_the_share_of_random_steps_and_makes_runs():
    policy, notes, rng = EpsGreedyQPolicy(0.3, max_hold=8), {}, np.random.default_rng(0)
    steps = np.array([pick(policy, games=500, rng=rng, notes=notes) for _ in range(200)])
    assert shares(steps[20:].ravel()) == pytest.approx([0.1, 0.1, 0.8], abs=0.01)
    assert (steps[1:][steps[:-1] == 0] == 0).mean() > 0.6
    assert 0 not in pick(policy, legal=[0, 1, 1], games=500, notes=notes)


def test_gumbel_noise_fades_with_tries_and_is_kept_in_the_state():
    policy, restored = BoltzmannGumbelQPolicy(), BoltzmannGumbelQPolicy()
    pick(policy)
    restored.set_state(policy.get_state())
    assert set(pick(restored)) == {2}


@pytest.mark.parametrize(
    ("step", "training", "expected"),
    [(0, True, 1), (50, True, 0.6), (900, True, 0.2), (0, False, 0.05)],
)
def test_annealing(step, training, expected):
    policy = LinearAnnealedPolicy(BoltzmannQPolicy(), "tau", 1, 0.2, 0.05, 1e2)
    policy._set_agent(SimpleNamespace(step=step, training=training))
    pick(policy, games=1)
    assert [policy.inner_policy.tau, *policy.metrics] == pytest.approx([expected] * 2)
    assert policy.metrics_names == ["mean_tau"]


def test_a_subclass_can_build_on_select_action():
    class Next(EpsGreedyQPolicy):
        def __init__(self):
            self.eps = 0

        def select_action(self, q_values):
            return (super().select_action(q_values=q_values) + 1) % 3

    assert pick(Next(), games=2).tolist() == [0, 0]


def test_mistakes_are_named():
    policy = Policy()
    policy.select_action = lambda q_values: 3
    with pytest.raises(UsageError, match="from 0 to 2"):
        pick(policy, games=1)
    with pytest.raises(UsageError, match="Pick one of: eps"):
        LinearAnnealedPolicy(EpsGreedyQPolicy(), "epsilon", 1, 0, 0, 9)


def test_the_network_leaves_out_games_that_have_finished():
    sizes = []

    def predict(windows, state):
        sizes.append(len(windows))
        return np.float32(windows[:, 0] == [0, 1, 2]), state + 1

    choose, progress = GreedyQPolicy().select_actions, Progress(np.random.default_rng(0))
    actor = NetworkActor(predict, choose, Windows(1), progress, nb_actions=3, state_size=1)
    shown = np.arange(64)[:, None] % 3
    for age in range(500):
        active = np.isin(np.arange(64), [5, 40]) | (age == 0)
        actor.act(step := Step(shown, None, np.full(64, age), active))
        assert step.actions[[5, 40]].tolist() == [2, 1]
        assert step.recurrent_state[[5, 40], 0].tolist() == [age, age]
    assert sorted(set(sizes)) == [4, 64]
    assert sizes.count(64) < 400
