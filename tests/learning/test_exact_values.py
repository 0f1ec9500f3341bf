"""Learned Q-values against exact answers, on games small enough to solve by hand."""

import gymnasium
import keras
import numpy as np
import pytest
from gymnasium import spaces

from sc2agent import (
    DQNAgent,
    EpsGreedyQPolicy,
    PrioritizedSampler,
    SequentialMemory,
    Task,
    cnn_lstm,
    dense,
)


class TableGame(gymnasium.Env):
    """`moves[state][action]` is (reward, next state or None for the end). It starts in state 0."""

    def __init__(self, moves, masks=None):
        self.moves, self.masks = moves, masks
        self.observation_space = spaces.Discrete(len(moves))
        self.action_space = spaces.Discrete(len(moves[0]))

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return 0, self.info(ended=False)

    def step(self, action):
        assert not self.masks or self.masks[self.state][action]
        reward, following = self.moves[self.state][action]
        self.state = self.state if following is None else following
        return self.state, reward, following is None, False, self.info(following is None)

    def info(self, ended):
        if not self.masks:
            return {}
        return {"action_mask": np.array(self.masks[self.state]) & (not ended)}


def table_agent(game, start=None, updates=600, **settings):
    """An agent with one weight per state and action, which explores at random."""
    task = Task(game.observation_space, int(game.action_space.n))
    model = dense(task, hidden_units=())
    table = np.zeros(model.get_weights()[0].shape) if start is None else np.array(start)
    model.set_weights([table, np.zeros(task.nb_actions)])
    memory = SequentialMemory(2000, sampler=settings.pop("sampler", None))
    defaults = {"gamma": 0.9, "nb_steps_warmup": 20, "target_model_update": 0.3, "seed": 0}
    agent = DQNAgent(
        model,
        EpsGreedyQPolicy(1.0),
        nb_actions=task.nb_actions,
        memory=memory,
        **defaults | settings,
    )
    agent.compile(keras.optimizers.SGD(keras.optimizers.schedules.CosineDecay(0.6, updates)))
    return agent


def q_table(agent, states):
    return np.array([agent.compute_q_values([state]) for state in range(states)])


CHAIN = [[(0, 1), (1, None)], [(0, 2), (-1, None)], [(10, None), (0, None)]]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"enable_double_dqn": True, "target_model_update": 5, "delta_clip": 3.0},
        {"enable_dueling_network": True, "sampler": PrioritizedSampler()},
    ],
    ids=["plain", "double-hard-huber", "dueling-prioritized"],
)
def test_rewards_are_discounted(settings):
    agent = table_agent(TableGame(CHAIN), updates=1500, **settings)
    agent.fit(TableGame(CHAIN), 1500, verbose=0)
    assert q_table(agent, 3) == pytest.approx(np.array([[8.1, 1], [9, -1], [10, 0]]), abs=0.05)


def test_scaled_rewards_change_the_values_and_not_the_score():
    game = TableGame([[(40, None)]])
    agent = table_agent(game, reward_scale=0.05, updates=100)
    assert set(agent.fit(game, 120, verbose=0).history["episode_reward"]) == {40}
    assert q_table(agent, 1)[0, 0] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("n_step", [1, 3])
@pytest.mark.parametrize("cut_by", ["game", "agent"])
def test_a_timeout_is_not_a_death(cut_by, n_step):
    game = TableGame([[(1, 0)]])
    agent = table_agent(game, n_step=n_step)
    if cut_by == "game":
        agent.fit(gymnasium.wrappers.TimeLimit(game, 5), 600, verbose=0)
    else:
        agent.fit(game, 600, verbose=0, nb_max_episode_steps=5)
    assert q_table(agent, 1)[0, 0] == pytest.approx(10, abs=0.05)


@pytest.mark.parametrize("double", [False, True])
def test_the_target_ignores_illegal_actions(double):
    game = TableGame(
        [[(0, 1), (0, 1)], [(1, None), (100, None)]], masks=[[True, True], [True, False]]
    )
    agent = table_agent(game, start=[[0, 0], [0, 100]], enable_double_dqn=double)
    agent.fit(game, 600, verbose=0)
    q_values = q_table(agent, 2)
    assert q_values[1, 1] > 90, "the decoy must still be there"
    assert q_values[0] == pytest.approx([0.9, 0.9], abs=0.02)


def test_n_step_returns_bootstrap_n_steps_on():
    """The target network stays at its start, so each value shows where its return stopped."""
    game = TableGame([[(1, 1)], [(2, 2)], [(4, 3)], [(8, None)]])
    start = [[0], [25], [20], [30]]
    agent = table_agent(game, start, n_step=2, target_model_update=10**6)
    agent.fit(game, 600, verbose=0)
    expected = [1 + 0.9 * 2 + 0.81 * 20, 2 + 0.9 * 4 + 0.81 * 30, 4 + 0.9 * 8, 8]
    assert q_table(agent, 4)[:, 0] == pytest.approx(expected, abs=0.05)


def test_a_repeated_action_sums_its_rewards_under_one_discount():
    game = TableGame([[(1, 1)], [(2, 2)], [(4, None)]])
    agent = table_agent(game)
    agent.fit(game, 600, action_repetition=2, verbose=0)
    assert q_table(agent, 3)[[0, 2], 0] == pytest.approx([3 + 0.9 * 4, 4], abs=0.02)


def test_many_games_learn_the_same_values_with_the_same_number_of_updates():
    agent = table_agent(TableGame(CHAIN), updates=1000, train_interval=3)
    agent.fit([TableGame(CHAIN) for _ in range(7)], 3000, verbose=0)
    assert agent.learner.nb_updates == len(range(21, agent.step, 3))
    assert q_table(agent, 3) == pytest.approx(np.array([[8.1, 1], [9, -1], [10, 0]]), abs=0.05)
    assert [graph.nb_traces for graph in agent.learner.graphs.values()] == [1]


class Recall(gymnasium.Env):
    """A cue shows once. Eight steps later, naming it pays 1; until then only waiting is legal."""

    observation_space = spaces.Dict(cue=spaces.Discrete(3), asked=spaces.MultiBinary(1))
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.time = int(self.np_random.integers(1, 3)), 0
        return self.show()

    def step(self, action):
        self.time += 1
        observation, info = self.show()
        return observation, float(action == self.cue), self.time > 8, False, info

    def show(self):
        asked = self.time == 8
        observation = {"cue": self.cue * (self.time == 0), "asked": np.array([asked], np.int8)}
        return observation, {"action_mask": [not asked, asked, asked]}


@pytest.mark.parametrize(("builder", "low", "high"), [(cnn_lstm, 0.95, 1), (dense, 0.35, 0.65)])
def test_only_an_agent_with_memory_recalls_the_cue(builder, low, high):
    """With everything at once: many games, dict inputs, masks, n-step, priorities and burn-in."""
    keras.utils.set_random_seed(0)
    agent = DQNAgent(
        builder(Task(Recall.observation_space, 3), hidden_units=(16,)),
        EpsGreedyQPolicy(0.5),
        enable_double_dqn=True,
        enable_dueling_network=True,
        nb_actions=3,
        memory=SequentialMemory(5000, sampler=PrioritizedSampler()),
        batch_size=80,
        n_step=2,
        sequence_length=10,
        burn_in=1,
        nb_steps_warmup=200,
        train_interval=8,
        target_model_update=0.05,
        seed=0,
    )
    agent.compile(keras.optimizers.Adam(5e-3))
    agent.fit([Recall() for _ in range(8)], 4000, verbose=0)
    result = agent.test([Recall() for _ in range(7)], 200, visualize=False, verbose=0)
    assert low <= np.mean(result.history["episode_reward"]) <= high


def test_a_loss_scale_optimizer_learns_what_the_one_inside_it_does():
    game = TableGame([[(3, None), (-1, None)]])
    agent = table_agent(game)
    agent.compile(keras.optimizers.LossScaleOptimizer(keras.optimizers.SGD(0.5)))
    agent.fit(game, 80, verbose=0)
    assert q_table(agent, 1)[0] == pytest.approx([3, -1], abs=0.01)
