"""The agent's surface, and the faults of keras-rl2 that it must not share."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from sc2agent import (
    DQNAgent,
    EpsGreedyQPolicy,
    LinearAnnealedPolicy,
    Processor,
    SequentialMemory,
    UsageError,
    WhiteningNormalizerProcessor,
)
from tests.agent.support import Counter, Hooks, linear, make_agent, transitions


def annealed(nb_steps):
    return LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1.0, 0.0, 0.25, nb_steps)


def test_the_defaults_are_those_of_keras_rl():
    agent = DQNAgent(linear(), nb_actions=2, memory=SequentialMemory(9, window_length=1))
    expected = {
        "gamma": 0.99, "batch_size": 32, "nb_steps_warmup": 1000, "train_interval": 1,
        "memory_interval": 1, "target_model_update": 10000, "delta_clip": np.inf,
        "enable_double_dqn": False, "enable_dueling_network": False, "dueling_type": "avg",
    }  # fmt: skip
    assert agent.get_config().items() >= expected.items()
    assert (agent.policy.eps, type(agent.test_policy).__name__) == (0.1, "GreedyQPolicy")
    with pytest.raises(UsageError, match="compile"):
        agent.fit(Counter(), 1)


@pytest.mark.parametrize("optimizer", [keras.optimizers.Adam, lambda: "adam"])
@pytest.mark.parametrize("target_model_update", [0.01, 500])
def test_any_optimizer_goes_with_any_target_update(optimizer, target_model_update):
    agent = make_agent(
        optimizer=optimizer(), target_model_update=target_model_update, nb_steps_warmup=3
    )
    agent.fit(Counter(9), 4, verbose=0)
    start = agent.model.get_weights()[0]
    agent.target_model.set_weights([start + 1, np.zeros(2)])
    agent.fit(Counter(9), 1, verbose=0)
    online, target = agent.model.get_weights()[0], agent.target_model.get_weights()[0]
    assert (online != start).any()
    share = 0.01 if target_model_update < 1 else 0
    np.testing.assert_allclose(target, start + 1 + share * (online - start - 1), atol=1e-6)


def test_a_model_can_be_trained_twice_and_tensorflow_stays_eager():
    model = linear()
    for _ in range(2):
        before = model.get_weights()[0]
        make_agent(model, nb_steps_warmup=2).fit(Counter(), 5, verbose=0)
        assert (model.get_weights()[0] != before).any()
    assert tf.executing_eagerly()


def test_counters_run_past_16_bits():
    agent = make_agent(policy=annealed(65_536), nb_steps_warmup=32_770, target_model_update=5e4)
    agent.step = 32_760
    agent.fit(Counter(), 20, verbose=0)
    assert (agent.step, agent.learner.nb_updates) == (32_780, 9)
    assert agent.policy.inner_policy.eps == pytest.approx(0.5, abs=1e-3)


def test_a_second_fit_continues_the_schedule_but_not_the_episode():
    env, agent = Counter(), make_agent(policy=annealed(10))
    agent.fit(env, 3, verbose=0)
    agent.fit(env, 2, verbose=0)
    assert agent.policy.get_current_value() == 0.5
    assert transitions(agent) == {(10, 11, False), (11, 12, False), (20, 21, False)}


def test_memory_interval_thins_transitions_without_inventing_any():
    agent = make_agent(memory_interval=2)
    agent.fit(Counter(), 9, verbose=0)
    assert transitions(agent) == {(10, 11, False), (12, 13, False), (21, 22, False), (23, 24, True)}


def test_tests_use_value_test_and_leave_replay_alone():
    env, agent = Counter(), make_agent(policy=annealed(10))
    agent.test(env, visualize=False, verbose=0)
    assert (agent.policy.inner_policy.eps, agent.step, agent.memory.nb_entries) == (0.25, 0, 0)


def test_the_network_does_not_run_for_a_random_action():
    agent = make_agent(policy=EpsGreedyQPolicy(1))
    agent.run_network = None
    agent.fit(Counter(), 9, verbose=0)
    assert agent.step == 9


def test_metrics_compare_the_target_with_the_value_of_the_action_taken():
    model, names, steps = linear(), ["mae"], []
    model.set_weights([np.zeros((1, 2)), np.array([-50, 4])])
    agent = make_agent(model, metrics=names, gamma=0, nb_steps_warmup=1, policy=EpsGreedyQPolicy(0))
    recorder = Hooks(on_step_end=lambda _, step, logs: steps.append(logs["metrics"]))
    agent.fit(Counter(), 3, callbacks=[recorder], verbose=0)
    assert (names, agent.metrics_names) == (["mae"], ["loss", "mae", "mean_q"])
    np.testing.assert_allclose(steps, [[np.nan] * 3] * 2 + [[4.5, 3, 4]])


def test_a_batch_hook_that_works_in_place_spoils_nothing():
    class Halve(Processor):
        def process_state_batch(self, batch):
            batch /= 2
            return batch

    agent = make_agent(processor=Halve(), policy=EpsGreedyQPolicy(0))
    agent.fit(Counter(), 3, verbose=0)
    assert transitions(agent) == {(10, 11, False), (11, 12, False)}


@pytest.mark.parametrize("keras_rl_habits", [False, True])
def test_a_hand_written_loop_stores_and_learns(keras_rl_habits):
    env, agent = Counter(2), make_agent(window=2, nb_steps_warmup=3)
    agent.training = True
    for _ in range(3):
        observation, done = env.reset()[0], False
        agent.reset_states()
        while not done:
            observation, reward, done, *_ = env.step(agent.forward(observation))
            metrics = agent.backward(reward, done)
            agent.step += keras_rl_habits
        if keras_rl_habits:
            agent.forward(observation)
            agent.backward(0.0, terminal=False)
    assert np.isfinite(metrics).tolist() == [True, True]
    seen = {(*each.state0.ravel(), each.terminal1) for each in agent.memory.sample(200)}
    first_two = {(0, 10, False), (10, 11, True), (0, 20, False), (20, 21, True), (0, 30, False)}
    assert seen - {(30, 31, True)} == first_two


def test_forward_alone_advances_the_window_and_obeys_a_mask():
    model = linear((2, 1))
    model.set_weights([np.eye(2), np.zeros(2)])  # Picks the larger frame of the window.
    agent = make_agent(model, window=2)
    assert [agent.forward(frame) for frame in (5, 3, 4)] == [1, 0, 1]
    assert agent.forward(9, action_mask=[1, 0]) == 0
    assert (agent.recent_observation, agent.recent_action) == (9, 0)
    agent.reset_states()
    assert agent.forward(1) == 1


def test_whitening_stands_still_in_tests_and_travels_with_the_weights(tmp_path):
    agent, other = (make_agent(processor=WhiteningNormalizerProcessor()) for _ in range(2))
    agent.fit(Counter(), 20, verbose=0)
    learned = agent.processor.get_state()
    agent.test(Counter(), visualize=False, verbose=0)
    agent.save_weights(tmp_path / "weights")
    other.load_weights(tmp_path / "weights")
    assert learned["count"]
    np.testing.assert_equal(other.processor.get_state(), learned)


def test_a_processor_knows_of_training_even_when_the_network_is_idle():
    modes, processor = [], Processor()
    processor.process_reward = lambda reward: modes.append(processor.training) or reward
    agent = make_agent(policy=EpsGreedyQPolicy(1), test_policy=EpsGreedyQPolicy(1))
    agent.processor = processor
    tester = Hooks(on_step_end=lambda *_: agent.test(Counter(1), visualize=False, verbose=0))
    agent.fit(Counter(), 2, callbacks=[tester], verbose=0)
    assert modes == [True, False] * 2


def test_weight_files_are_never_lost_or_half_loaded(tmp_path):
    agent, path = make_agent(), tmp_path / "deep" / "weights.h5f"
    agent.save_weights(path)
    with pytest.raises(UsageError, match="overwrite=True"):
        agent.save_weights(path)
    (tmp_path / "text").write_text("no weights")
    (tmp_path / "old.h5f.index").touch()
    other = make_agent(enable_dueling_network=True)
    other.model.set_weights(before := [weight + 1 for weight in other.model.get_weights()])
    cures = {
        path: "dueling",
        "text": "same layers",
        "gone": "Check the name",
        "old.h5f": "same layers",
    }
    for name, cure in cures.items():
        with pytest.raises(UsageError, match=cure):
            other.load_weights(tmp_path / name)
    np.testing.assert_equal(other.model.get_weights(), before)
    other.save_weights(path, overwrite=True)
    with pytest.raises(UsageError, match="dueling"):
        agent.load_weights(path)


@pytest.mark.parametrize(
    "setting",
    [{"target_model_update": 0}, {"gamma": 2}, {"batch_size": 0.5}, {"dueling_type": "mean"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(UsageError, match=next(iter(setting))):
        make_agent(**setting)
