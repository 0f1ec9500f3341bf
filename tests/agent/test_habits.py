"""What keras-rl programs commonly do to the agent, the memory, the processor and the game."""

import pickle

import gymnasium
import keras
import numpy as np
import pytest

from sc2agent import (
    Callback,
    DQNAgent,
    EpsGreedyQPolicy,
    LinearAnnealedPolicy,
    MultiInputProcessor,
    Processor,
    SequentialMemory,
    UsageError,
)
from tests.agent.support import Counter, Hooks, OldStyle, linear, make_agent, transitions

QUIET = {"visualize": False, "verbose": 0}


def subclassed(kind, memory=None, model=None, **settings):
    agent = kind(model or linear(), nb_actions=2, memory=memory or SequentialMemory(50), **settings)
    agent.compile(keras.optimizers.SGD(1.0))
    return agent


def test_a_callback_ends_fit_by_moving_the_step_past_nb_steps():
    agent = make_agent()
    jump = Hooks(on_episode_end=lambda agent, *_: setattr(agent, "step", 20))
    for count in (4, 8):
        agent.fit(Counter(), 20, callbacks=[jump], verbose=0)
        agent.test(Counter(), callbacks=[jump], **QUIET)
        assert agent.step == count


def test_every_episode_gets_its_last_forward_before_it_is_reported():
    class Telling(DQNAgent):
        def forward(self, observation):
            heard.append(np.ravel(self.memory.get_recent_state(observation)).tolist())
            return super().forward(observation)

    heard, env = [], Counter(1)
    agent = subclassed(Telling, SequentialMemory(50, window_length=2), linear((2, 1)))
    end = Hooks(on_episode_end=lambda *_: heard.append("end"))
    agent.fit(env, 1, callbacks=[end], verbose=0)
    agent.test(env, callbacks=[end], **QUIET)
    assert heard == [[0, 10], [10, 11], "end", [0, 20], [20, 21], "end"]


def test_a_second_fit_through_an_own_backward_begins_a_new_episode():
    class Storing(DQNAgent):
        def backward(self, reward, terminal):
            self.memory.append(self.recent_observation, self.recent_action, reward, terminal)

    agent, env = subclassed(Storing), Counter()
    agent.fit(env, 2, verbose=0)
    agent.fit(env, 2, verbose=0)
    assert transitions(agent) == {(10, 11, False), (20, 21, False)}


def test_a_subclass_finds_a_compiled_model_with_an_input_and_shares_weight_files(tmp_path):
    agent, plain = subclassed(type("Own", (DQNAgent,), {})), make_agent()
    assert (agent.model.input.shape, agent.model.loss) == ((None, 1, 1), "mse")
    for value, (saver, loader) in enumerate([(agent, plain), (plain, agent)]):
        saver.set_weights([np.zeros((1, 2)), np.full(2, value)])
        saver.save_weights(tmp_path / "w.h5f", overwrite=True)
        loader.load_weights(tmp_path / "w.h5f")
        assert loader.compute_q_values([[0]]).tolist() == [value] * 2


@pytest.mark.parametrize(
    ("weights", "biases"),
    [(None, [1, 2]), ({"loss": [2, 0]}, [2, 4]), ({"q": [2, 0]}, [1, 2])],
)
def test_trainable_model_trains_every_action_in_the_mask(weights, biases):
    agent = make_agent(optimizer=keras.optimizers.SGD(1.0))
    inputs = [np.zeros((2, 1, 1)), [[2, 4], [9, 9]], [[1, 1], [0, 0]]]
    agent.trainable_model.train_on_batch(inputs, sample_weight=weights)
    assert agent.compute_q_values([[0]]).tolist() == biases


def test_a_trainable_model_that_nothing_would_train_is_refused():
    agent = make_agent()
    agent.trainable_model = linear()
    with pytest.raises(UsageError, match="backward of your own"):
        agent.fit(Counter(), 1, verbose=0)


def test_an_assigned_model_acts_and_learns():
    agent, model, env = make_agent(nb_steps_warmup=1), linear(), Counter()
    model.set_weights([np.zeros((1, 2)), np.array([0, 7])])
    agent.model = model
    assert agent.target_model.get_weights()[1].tolist() == [0, 7]
    agent.test(env, **QUIET)
    assert env.actions == [1] * 4
    agent.fit(env, 4, verbose=0)
    assert model.get_weights()[0].any()


def test_an_annealed_policy_passes_on_all_that_forward_tells_it():
    class Picky(EpsGreedyQPolicy):
        def select_action(self, q_values, allowed):
            return allowed[0], self.eps

    agent = make_agent(policy=LinearAnnealedPolicy(Picky(), "eps", 1, 0, 0.25, 10))
    assert agent.policy.select_action(q_values=np.zeros(2), allowed=[1]) == (1, 0.25)


def test_the_base_callbacks_hooks_need_no_logs():
    assert Callback().on_train_begin() is Callback().on_step_end(0) is None


# Memories.


def test_a_memory_is_saved_and_loaded_through_the_insides_of_its_buffers():
    agent, other = make_agent(), make_agent()
    agent.fit(Counter(2), 5, verbose=0)
    for name in ("actions", "rewards", "terminals", "observations"):
        saved = pickle.loads(pickle.dumps(getattr(agent.memory, name).data[:7]))
        getattr(other.memory, name).length = len(saved)
        getattr(other.memory, name).data = saved
    assert (transitions(other), other.memory.actions.length) == (transitions(agent), 7)


def test_buffers_pop_and_a_subclass_may_count_them():
    class Counting(SequentialMemory):
        nb_entries = property(lambda self: len(self.observations))

    memory = Counting(9)
    for value in range(4):
        memory.append(value, 0, value, False)
    buffers = memory.observations, memory.actions, memory.rewards, memory.terminals
    assert [each.pop() for each in buffers] == [3, 0, 3, False]
    assert (memory.nb_entries, list(memory.rewards)) == (3, [0, 1, 2])


def test_a_sequential_memory_that_keeps_its_steps_elsewhere_is_learned_from():
    class Fixed(SequentialMemory):
        def append(self, *entry, training=True): ...

        def sample(self, batch_size):
            return inner.sample(batch_size)

    inner = SequentialMemory(9)
    for _ in range(3):
        inner.append([0], 1, 5, False)
    agent = subclassed(DQNAgent, Fixed(9), nb_steps_warmup=0, gamma=0)
    agent.fit(Counter(), 2, verbose=0)
    assert agent.compute_q_values([[0]]).tolist() == [0, 5]


def test_masks_survive_a_change_to_an_experience():
    agent, env = make_agent(), Counter()
    env.info = lambda: {"action_mask": [1, 0]}
    agent.fit(env, 3, verbose=0)
    assert agent.memory.sample(1)[0]._replace(reward=1).illegal_bits.tolist() == [[64], [64]]


# Observations with parts.


class Listed(SequentialMemory):
    def sample(self, batch_size):
        return super().sample(batch_size)


class ByFrame(Processor):
    def __init__(self, keys):
        self.keys = keys

    def process_state_batch(self, batch):
        return [np.array([[frame[key] for frame in state] for state in batch]) for key in self.keys]


class ByPart(Processor):
    def process_state_batch(self, batch):
        first, second = batch.values() if isinstance(batch, dict) else batch
        return [first, second]


class Inheriting(MultiInputProcessor):
    def process_state_batch(self, batch):
        assert batch.shape[1:] == (2, 2)
        return super().process_state_batch(batch)


@pytest.mark.parametrize(
    ("is_dict", "processor"),
    [
        (True, ByFrame("ab")),
        (False, ByFrame([0, 1])),
        (True, ByPart()),
        (False, ByPart()),
        (False, Inheriting(2)),
        (False, None),
    ],
)
def test_a_batch_of_parts_comes_as_the_processor_expects_it(is_dict, processor):
    def show(value):
        parts = np.full(1, value, np.float32), np.full(3, -value, np.float32)
        return dict(zip("ab", parts, strict=True)) if is_dict else parts

    inputs = [keras.Input((2, 1)), keras.Input((2, 3))]
    flat = keras.layers.Flatten()(keras.layers.Concatenate()(inputs))
    model = keras.Model(inputs, keras.layers.Dense(2)(flat))
    model.set_weights([np.outer([1, 0, 0, 0, 0, 0, 0, 10], [1, 0]), np.zeros(2)])
    memory, env = Listed(50, window_length=2), Counter(9)
    agent = make_agent(model, memory=memory, processor=processor, nb_steps_warmup=3)
    assert agent.compute_q_values([show(1), show(2)]).tolist() == [1 - 20, 0]
    env.observe = lambda: show(env.time)
    agent.fit(env, 6, verbose=0)
    assert agent.learner.nb_updates == 2


# Games.


def test_a_processor_makes_one_number_of_a_list_of_rewards():
    class Paying(Counter):
        def step(self, action):
            observation, _, *rest = super().step(action)
            return observation, np.array([1, 2]), *rest

    class Second(Processor):
        def process_reward(self, reward):
            return reward[1]

    agent = make_agent(processor=Second())
    assert agent.fit(Paying(), 4, verbose=0).history["episode_reward"] == [8]
    assert list(agent.memory.rewards) == [2] * 4
    with pytest.raises(UsageError, match="process_reward"):
        make_agent().fit(Paying(), 4, verbose=0)


@pytest.mark.parametrize("game", [Counter(), OldStyle(Counter())])
def test_the_wrappers_of_the_old_gyms_make_come_off_and_its_limit_stays(game):
    def wrapped(name, env, **attributes):
        broken = dict.fromkeys(("reset", "step"), gymnasium.Env.render)
        return type(
            name, (), {"__module__": "gym.wrappers.any", "env": env} | broken | attributes
        )()

    agent = make_agent()
    env = wrapped("TimeLimit", wrapped("PassiveEnvChecker", game), _max_episode_steps=2)
    agent.fit(env, 3, verbose=0)
    assert transitions(agent) == {(10, 11, False), (11, 12, False)}
