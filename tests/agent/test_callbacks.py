"""Users' callbacks, and Keras's."""

import csv

import gymnasium
import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import arcade_envs  # noqa: F401
from sc2agent import (
    Callback,
    Checkpointer,
    EpsGreedyQPolicy,
    LinearAnnealedPolicy,
    TensorBoardLogger,
    UsageError,
)
from tests.agent.support import Counter, Hooks, linear, make_agent, transitions


def test_a_subclass_needs_no_base_constructor():
    class Nosy(Callback):
        def __init__(self):
            self.seen = []

        def on_episode_end(self, episode, logs={}):  # noqa: B006
            super().on_episode_end(episode, logs)
            self.seen.append((episode, self.model, self.env, self.params))

    env, agent, nosy = Counter(), make_agent(), Nosy()
    agent.fit(env, 4, callbacks=[nosy], verbose=0)
    assert nosy.seen == [(0, agent, env, {"nb_steps": 4})]


def test_keras_callbacks_get_episodes_as_epochs_and_can_stop_training(tmp_path):
    agent, steps = make_agent(), []
    callbacks = [
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.EarlyStopping("nb_episode_steps", mode="max", patience=2),
        keras.callbacks.ModelCheckpoint(tmp_path / "{epoch}.weights.h5", save_weights_only=True),
        keras.callbacks.LambdaCallback(on_batch_end=lambda step, logs: steps.append(step)),
    ]
    agent.fit(Counter(), 1000, callbacks=callbacks, verbose=0)
    assert steps == [0, 1, 2, 3] * 3
    rows = csv.DictReader((tmp_path / "log.csv").read_text().splitlines())
    assert [row["nb_steps"] for row in rows] == ["4", "8", "12"]
    assert (tmp_path / "3.weights.h5").is_file()


def test_ctrl_c_reaches_the_callbacks_and_then_the_caller():
    def interrupt(agent, step, logs):
        raise KeyboardInterrupt

    endings = []
    hooks = Hooks(on_step_end=interrupt, on_train_end=lambda _, logs: endings.append(logs))
    with pytest.raises(KeyboardInterrupt):
        make_agent().fit(Counter(), 9, callbacks=[hooks], verbose=0)
    assert endings == [{"did_abort": True}]


def evaluator(hook, env):
    def evaluate(agent, *_):
        if agent.step % 7 == 4:
            agent.test(env, visualize=False, verbose=0, nb_max_episode_steps=3)

    return Hooks(**{hook: evaluate})


def test_a_test_inside_a_callback_changes_nothing_even_on_the_same_game():
    def train(evaluating):
        env = gymnasium.make("arcade/Snake-v0", size=5, obs="classic")
        agent = make_agent(
            linear((1, 11), 3), nb_actions=3, nb_steps_warmup=5, policy=EpsGreedyQPolicy(0.5)
        )
        callbacks = [evaluator("on_step_end", env)] * evaluating
        return agent.fit(env, 50, callbacks=callbacks, verbose=0).history, agent.model.get_weights()

    np.testing.assert_equal(train(evaluating=True), train(evaluating=False))


@pytest.mark.parametrize(
    "hook", ["on_step_begin", "on_step_end", "on_episode_begin", "on_episode_end", "on_progress"]
)
@pytest.mark.parametrize("games", [1, 2])
def test_borrowing_a_game_that_cannot_be_saved_invents_no_transition(hook, games):
    envs, agent = [Counter(2 + game) for game in range(games)], make_agent()
    agent.fit(envs, 40, callbacks=[evaluator(hook, envs)], verbose=0)
    assert agent.training
    assert all(after == before + 1 or terminal for before, after, terminal in transitions(agent))


def test_a_callback_for_training_is_refused_by_test(tmp_path):
    with pytest.raises(UsageError, match="Checkpointer follows training"):
        make_agent().test(Counter(4), callbacks=[Checkpointer(tmp_path)], visualize=False)


def test_the_stock_tensorboard_callback_plots_against_steps_across_a_resume(tmp_path):
    def steps_by_tag():
        events = EventAccumulator(str(tmp_path / "board")).Reload()
        points = {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}
        assert all(np.isfinite(point.value) for each in points.values() for point in each)
        return {tag: [point.step for point in each] for tag, each in points.items()}

    during = []
    peek = Hooks(on_progress=lambda agent: agent.step == 1500 and during.append(steps_by_tag()))
    for nb_steps in (2000, 4000):
        policy = LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1, 0.9, 0, 4000)
        agent = make_agent(
            policy=policy,
            nb_steps_warmup=1200,
            train_interval=100,
            optimizer=keras.optimizers.SGD(0.0),
        )
        board = keras.callbacks.TensorBoard(tmp_path / "board")
        callbacks = [board, Checkpointer(tmp_path / "run"), peek]
        agent.fit(Counter(40), nb_steps, callbacks=callbacks, verbose=0)
    assert during[0]["episode/return"] == [1000]
    curves = steps_by_tag()
    for tag in ("episode/return", "episode/length", "train/epsilon", "train/steps_per_second"):
        assert curves[tag] == [1000, 2000, 3000, 4000]
    assert curves["train/loss"] == curves["train/mean_q"] == [2000, 3000, 4000]


def test_keras_callbacks_save_and_restore_the_best_episodes_network(tmp_path):
    env, agent, kept = Counter(), make_agent(nb_steps_warmup=2), {}
    hooks = Hooks(
        on_episode_end=lambda agent, episode, logs: (
            logs.update(skill=-abs(episode - 2)),
            kept.update({episode: agent.model.get_weights()}),
        )
    )
    callbacks = [
        keras.callbacks.ModelCheckpoint(tmp_path / "a.keras", "skill", 0, True, mode="max"),
        keras.callbacks.EarlyStopping("skill", patience=2, mode="max", restore_best_weights=True),
    ]
    agent.fit(env, 99, callbacks=[hooks, *callbacks], verbose=0)
    assert list(kept) == [0, 1, 2, 3, 4]
    assert (kept[2][0] != kept[4][0]).any()
    np.testing.assert_equal(agent.target_model.get_weights(), kept[2])
    np.testing.assert_equal(keras.saving.load_model(tmp_path / "a.keras").get_weights(), kept[2])


def test_continuing_one_run_leaves_anothers_curves_in_the_same_folder(tmp_path):
    def fit(name, nb_steps):
        callbacks = [Checkpointer(tmp_path / name), TensorBoardLogger(tmp_path / "logs", 2)]
        make_agent().fit(Counter(), nb_steps, callbacks=callbacks, verbose=0)
        return {path: path.read_bytes() for path in (tmp_path / "logs").iterdir()}

    fit("second", 4)
    fit("first", 4)
    before = fit("second", 8)
    assert fit("first", 8).items() > before.items()
