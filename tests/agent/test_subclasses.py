"""Agents and memories that users have changed. test_stock.py compares more with keras-rl2."""

import pickle

import keras
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit

import sc2agent
from sc2agent import DQNAgent, EpsGreedyQPolicy, Experience, SequentialMemory, UsageError
from tests.agent.support import Counter, linear, make_agent, transitions


def learned(kind=DQNAgent, memory=None, env=None):
    """Q-values, with no discount, of a game that pays its action and always shows 0."""
    env = env or Counter()
    env.unwrapped.observe = lambda: np.zeros(1)
    agent = kind(
        linear(), EpsGreedyQPolicy(1), nb_actions=2, memory=memory or SequentialMemory(500),
        gamma=0, nb_steps_warmup=10, batch_size=8, seed=0,
    )  # fmt: skip
    agent.compile(keras.optimizers.SGD(0.5))
    agent.fit(env, 60, verbose=0)
    return agent.compute_q_values([np.zeros(1)])


class Tripling(SequentialMemory):
    def sample(self, batch_size, batch_idxs=None):
        return [each._replace(reward=3 * each.reward) for each in super().sample(batch_size)]


class ByHand(SequentialMemory):
    def append(self, observation, action, reward, terminal, training=True):
        for name, value in zip(
            ("observations", "actions", "rewards", "terminals"),
            (observation, action, 3 * reward, terminal),
            strict=True,
        ):
            getattr(self, name).append(value)


class Latest(sc2agent.Memory):
    def __init__(self):
        super().__init__(window_length=1)
        self.kept = sc2agent.RingBuffer(50)

    def append(self, observation, action, reward, terminal, training=True):
        if not (self.recent_terminals and self.recent_terminals[-1]):
            self.kept.append(Experience([observation], action, 3 * reward, [observation], terminal))
        super().append(observation, action, reward, terminal)

    def sample(self, batch_size, batch_idxs=None):
        return [self.kept[i] for i in sc2agent.sample_batch_indexes(0, len(self.kept), batch_size)]


@pytest.mark.parametrize("memory", [lambda: Tripling(500), lambda: ByHand(500), Latest])
def test_the_agent_learns_from_a_memory_of_the_users(memory):
    assert learned(memory=memory()) == pytest.approx([0, 3], abs=0.05)


def test_a_backward_that_works_out_its_own_targets_trains_the_model():
    class Own(DQNAgent):
        def backward(self, reward, terminal):
            self.memory.append(self.recent_observation, self.recent_action, reward, terminal)
            if self.step > self.nb_steps_warmup:
                drawn = self.memory.sample(self.batch_size)
                states = self.process_state_batch([each.state0 for each in drawn])
                masks = np.eye(2)[[each.action for each in drawn]]
                targets = masks * [[each.reward + 5] for each in drawn]
                self.trainable_model.train_on_batch([states, targets, masks], [None, targets])
            return []

    assert learned(Own) == pytest.approx([5, 6], abs=0.05)


def test_own_q_values_steer_play_in_many_games():
    class Contrary(DQNAgent):
        def compute_q_values(self, state):
            return np.array([0, state[0][0] % 2 - 0.5])

    envs = [Counter(), Counter()]
    agent = Contrary(linear(), nb_actions=2, memory=SequentialMemory(50))
    agent.test(envs, 2, visualize=False, verbose=0)
    assert [env.actions for env in envs] == [[0, 1, 0, 1]] * 2


def test_through_a_subclass_timeouts_still_bootstrap_and_many_games_are_refused():
    class Listening(DQNAgent):
        def backward(self, reward, terminal):
            heard.append(terminal)
            return super().backward(reward, terminal)

    heard, agent = [], Listening(linear(), nb_actions=2, memory=SequentialMemory(50))
    agent.compile("sgd")
    agent.fit(TimeLimit(Counter(), 2), 4, verbose=0)
    assert heard == [False, True, False] * 2
    assert transitions(agent) == {(at, at + 1, False) for at in (10, 11, 20, 21)}
    with pytest.raises(UsageError, match="own backward follows one game"):
        agent.fit([Counter(), Counter()], 4)


def test_the_four_buffers_can_be_read_changed_and_moved_to_another_memory():
    agent, other = make_agent(), make_agent()
    agent.fit(Counter(2), 5, verbose=0)
    memory, names = agent.memory, ("terminals", "observations", "actions", "rewards")
    assert [each.item() for each in memory.observations] == [10, 11, 12, 20, 21, 22, 30]
    assert list(memory.terminals) == [False, True, False, False, True, False, False]
    memory.rewards[-3] = 9
    for name, saved in pickle.loads(pickle.dumps({n: getattr(memory, n) for n in names})).items():
        setattr(other.memory, name, saved)
    assert transitions(other) == transitions(agent)
    assert {each.reward for each in other.memory.sample(99) if each.state0[0] == 21} == {9}


def test_settings_can_change_after_compiling():
    agent = make_agent(nb_steps_warmup=2)
    agent.batch_size, agent.train_interval = 3, 5
    agent.fit(Counter(), 21, verbose=0)
    assert (agent.learner.nb_updates, agent.rule.draw().weights.size) == (4, 3)


def test_the_helpers_of_rl_util():
    losses = sc2agent.huber_loss(np.float32([1, 1]), np.float32([2, -4]), 2.0)
    assert np.array(losses).tolist() == [0.5, 8]
    clone = sc2agent.clone_model(model := linear())
    np.testing.assert_equal(clone.get_weights(), model.get_weights())
    assert clone.weights[0] is not model.weights[0]
    normalizer = sc2agent.WhiteningNormalizer((1,))
    for value in (2.0, 8.0):
        normalizer.update(np.array([value]))
    assert (normalizer.normalize(11), normalizer.denormalize(-1)) == (2, 2)
