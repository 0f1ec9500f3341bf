"""`sc2agent.train` and `sc2agent.load`, and the faults that a run must not have."""

import csv
import signal
import subprocess
import sys
import time
import time
from functools import partial
from pathlib import Path

import gymnasium
import keras
import numpy as np
import pytest
from gymnasium import spaces

import sc2agent
from sc2agent.core import ram
from sc2agent.core.seeds import Purpose, derive
from sc2agent.experiment import layering
from sc2agent.experiment.folder import RunFolder
from tests.experiment import toys

RUN = RunFolder("run")
QUICK = {
    "run_dir": "run", "num_envs": 4, "nb_steps_warmup": 20, "train_interval": 4, "batch_size": 16,
    "hidden_units": [8], "eval_interval": 0, "eval_episodes": 2, "memory_limit": 1000,
}  # fmt: skip
BEACON = {"env": "MoveToBeacon", "env_option": {"screen": 8, "step_mul": 64}, "nb_steps": 8}


def train(**flags):
    return sc2agent.train(**QUICK | flags)


def layers_of(path):
    return [type(layer).__name__ for layer in keras.saving.load_model(path).layers]


def play_by_hand(player, seed):
    env, total = player.make_env(), 0.0
    observation, info = env.reset(seed=seed)
    player.reset()
    while True:
        assert env.observation_space.contains(observation)
        observation, reward, ended, cut, info = env.step(player.act(observation, info))
        total += reward
        if ended or cut:
            return info["score"], total


@pytest.mark.parametrize(
    "flags",
    [
        {"env": "Snake", "env_option": {"size": 6, "obs": "grid"}, "model": "cnn_lstm"},
        {"env": "Jet", "action_repetition": 5, "window_length": 3, "nb_max_episode_steps": 30},
        {"env": "CartPole-v1", "wrapper": toys.tenfold},
        BEACON | {"env": "CollectMineralShards", "processor": toys.CopiesAndClips},
    ],
    ids=lambda flags: flags["env"],
)
def test_a_player_played_by_hand_scores_as_test_does(flags):
    run = train(**{"nb_steps": 60, "sequence_length": 2, "burn_in": 1} | flags)
    code = {name: flags[name] for name in ("wrapper", "processor") if name in flags}
    player = sc2agent.load(run, **code)
    by_hand = [play_by_hand(player, derive(0, Purpose.TESTING, episode)) for episode in range(2)]
    assert [score for score, _ in by_hand] == player.test(2).scores == run.fresh.scores
    if "wrapper" in flags:
        assert [total for _, total in by_hand] == [10 * score for score, _ in by_hand]


def test_baselines_are_players_too():
    score, _ = play_by_hand(sc2agent.load(env="MoveToBeacon", agent="scripted"), seed=0)
    assert score > 20


def test_keywords_get_the_checks_of_flags_and_are_stored_as_they_were_meant():
    for flags, message in [
        ({"gama": 0.9}, "Did you mean gamma"),
        ({"gamma": 2}, "from 0 to 1"),
        ({"env_option": {"size": object()}}, "cannot store"),
    ]:
        with pytest.raises(sc2agent.UsageError, match=message):
            train(env="Snake", **flags)
    options = {"desc": ["SF", "HG"], "is_slippery": False}
    run = train(env="FrozenLake-v1", env_option=options, hidden_units=(8, 128), nb_steps=8)
    assert sc2agent.load(run).settings == run.settings
    assert (run.settings.env_option, run.settings.hidden_units) == (options, (8, 128))


def test_processors_and_wrappers_leave_a_minigame_its_layers():
    def inputs(name, **flags):
        run = train(**BEACON, run_dir=name, **flags)
        model = keras.saving.load_model(Path(run, "best.keras"))
        assert run.title == "MoveToBeacon (simulator)"
        return model.name, {each.name: (each.shape, each.dtype) for each in model.inputs}

    plain = inputs("plain")
    assert plain[1]["screen_player_relative"] == ((None, 1, 8, 8), "uint8")
    assert inputs("processed", processor=toys.CopiesAndClips) == plain
    assert inputs("wrapped", wrapper=[toys.tenfold, lambda env: gymnasium.Wrapper(env)]) == plain
    stacked = inputs("stacked", wrapper=lambda e: gymnasium.wrappers.FrameStackObservation(e, 2))
    assert stacked[1]["screen_player_relative"] == ((None, 1, 2, 8, 8), "uint8")


def test_a_wrapper_changes_what_is_learned_and_not_the_score():
    train(env="CartPole-v1", wrapper=toys.tenfold, nb_steps=200)
    rows = list(csv.DictReader(RUN.episodes.read_text().splitlines()))
    assert rows
    assert all(float(r["return"]) == 10 * float(r["score"]) == 10 * int(r["length"]) for r in rows)


@pytest.mark.parametrize(
    ("space", "off", "on"),
    [
        (spaces.Box(-1e5, 1e5, (1,)), 0, 1),
        (spaces.Box(0, 5000, (2,)), 1000, 1000.5),
        (spaces.Box(0, 255, (3,), np.uint8), 0, 1),
        (spaces.Box(-np.inf, np.inf, (1,)), 30_000, 30_100),
    ],
    ids=str,
)
def test_bounds_far_from_the_truth_do_not_blind_the_agent(space, off, on):
    run = train(
        env=partial(toys.Lamp, space, off, on), nb_steps=400, learning_rate=0.02, eval_episodes=20
    )
    assert run.fresh.mean == 1


@pytest.mark.parametrize(
    ("space", "on"),
    [(spaces.Discrete(2), 2), (spaces.Discrete(2), 0.5), (spaces.Box(0, 255, (1,), np.uint8), 256)],
)
def test_a_value_that_the_model_would_lose_is_refused(space, on):
    with pytest.raises(sc2agent.UsageError, match=f"holds {on}, which is outside its space"):
        train(env=partial(toys.Lamp, space, 0, on), nb_steps=50)


@pytest.mark.parametrize(
    ("space", "is_image"),
    [
        (spaces.Box(-1, 1, (10, 5)), False),
        (spaces.Box(0, 10_000, (30, 6), np.int64), False),
        (spaces.Box(0, 1, (20, 20)), True),
        (spaces.Box(0, 2, (6, 7), np.int8), True),
    ],
    ids=str,
)
def test_only_an_image_gets_convolutions_unasked(space, is_image):
    from sc2agent.experiment.build import build_model
    from sc2agent.experiment.settings import Settings

    assert build_model(Settings(), sc2agent.Task(space, 2)).name == ("cnn" if is_image else "dense")


def test_the_advised_command_for_training_longer_raises_the_rate_again(command):
    rates = {}

    class Rates(sc2agent.Callback):
        def on_progress(self):
            rates[self.model.step] = float(self.model.optimizer.learning_rate)

    flags = {"learning_rate": 0.01, "learning_rate_final": 0, "nb_steps_warmup": 0}
    run = train(env="Snake", nb_steps=200, learning_rate_steps=200, **flags)
    assert run.summary().endswith("--run_dir=run --nb_steps=400 --learning_rate_cycle")
    sc2agent.train(run_dir=run, nb_steps=400, learning_rate_cycle=True, callbacks=[Rates()])
    assert max(rates.values()) == pytest.approx(0.005, rel=0.1)
    assert rates[max(step for step in rates if step <= 400)] < 3e-4


def test_max_seconds_holds_in_endless_episodes_and_the_cut_is_named():
    train(env=toys.Treadmill, run_dir="warm", nb_steps=30, nb_max_episode_steps=5)
    began = time.monotonic()
    run = train(env=toys.Treadmill, nb_steps=1e9, nb_max_episode_steps=0, max_seconds=1)
    assert time.monotonic() - began < 30, "without a limit on evaluations it never ends"
    assert (run.limits_reached, run.fresh.cut_by) == (["max_seconds"], "--max_seconds")


def test_a_limit_that_cuts_episodes_is_named_beside_every_score(command, capsys):
    run = train(env=toys.Treadmill, nb_steps=8, nb_max_episode_steps=7)
    cut = "2 of 2 ended by --nb_max_episode_steps=7"
    assert all(cut in text for text in (capsys.readouterr().out, run.summary(), str(run)))
    flags = "--run_dir=run --env=tests.experiment.toys:Treadmill"
    assert (
        "3 of them ended by --nb_max_episode_steps=7"
        in command("test", flags, "--nb_episodes=3").out
    )
    assert "2 games ended by a limit" in command("report run").out
    assert "cut short by --nb_max_episode_steps=7" in Path("report.html").read_text()


def test_an_error_in_the_last_evaluation_leaves_the_whole_run(train, twin, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sc2agent.experiment.evaluation._Observer.on_move", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError) as failure:
            train("--eval_interval=0")
    assert f"at step {RUN.saved_step()}, is intact" in failure.value.__notes__[0]
    assert RUN.saved_step() == RunFolder(twin).saved_step()
    weights = [keras.saving.load_model(RunFolder(f).latest).get_weights() for f in (twin, "run")]
    np.testing.assert_equal(*weights)


@pytest.mark.parametrize(("handler", "status"), [(signal.SIG_DFL, 129), (signal.SIG_IGN, 0)])
def test_a_closed_terminal_saves_the_run_unless_it_is_under_nohup(train, at_step, handler, status):
    usual = signal.signal(signal.SIGHUP, handler)
    at_step(130, lambda _: signal.raise_signal(signal.SIGHUP))
    try:
        assert train().status == status
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert RUN.saved_step() // 10 == (13 if status else 60)


def test_parts_that_fit_in_memory_alone_are_refused_together(monkeypatch):
    monkeypatch.setattr(ram, "free_bytes", lambda: 300e6)
    with pytest.raises(sc2agent.UsageError, match=r"needs 0.2 GB of memory, the rest 0.[12] GB"):
        train(env=toys.Lamp, memory_limit=1e7, hidden_units=(2300, 2300), nb_steps=8)
    assert not RUN.path.exists()


def test_a_run_from_before_a_change_of_rules_says_so_and_scores_its_best_again(
    train, command, finished, monkeypatch
):
    monkeypatch.setattr("arcade_envs.arcade.ArcadeGames.rules_version", 99, raising=False)
    continued = command("train --run_dir=run --nb_steps=700")
    assert "rules have changed since this run was saved" in continued.err
    command("report run")
    assert "rules changed at step 60" in Path("report.html").read_text()


def test_a_processors_py_of_the_users_hides_nothing():
    Path("processors.py").write_text(
        "from sc2agent import PixelProcessor\nclass Mine(PixelProcessor): ..."
    )
    script = (
        "import sys; sys.path.remove('')\n"  # as under the installed command
        "from sc2agent.experiment.imports import import_named\n"
        "print(import_named('processor', 'processors:Mine')(8).width)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "8\n"


def test_counts_are_on_a_log_scale_with_a_table_of_units_too():
    options = {"interface": "units", "step_mul": 200}
    run = train(env="BuildMarines", env_option=options, model="dense", nb_steps=8)
    env = (player := sc2agent.load(run)).make_env()
    batch = {name: part[None] for name, part in env.reset(seed=0)[0].items()}
    task = player.agent_for(env.games).task
    for packed in (task.packing(batch), task.packing(task.packing(batch))):
        assert packed["player"] == pytest.approx(np.log1p(batch["player"]) / np.log(1000))


def test_callables_of_the_same_name_stay_apart():
    limit = partial(partial, gymnasium.wrappers.TimeLimit)
    run = train(env=lambda: toys.Treadmill(), wrapper=lambda env: limit(env, 2)(), nb_steps=8)
    assert run.fresh.mean == 2
    players = [
        sc2agent.load(env=toys.Treadmill, agent="random", wrapper=limit(max_episode_steps=steps))
        for steps in (3, 6)
    ]
    assert [player.test(1).mean for player in players] == [3, 6]


def test_initial_weights_come_with_the_scaling_that_they_were_learned_with():
    def lamp(on):
        return partial(toys.Lamp, spaces.Box(-np.inf, np.inf, (1,)), 30_000, on)

    first = train(env=lamp(30_100), nb_steps=4)
    second = train(env=lamp(90_000), nb_steps=4, run_dir="next", initial_weights=first, seed=1)
    models = [keras.saving.load_model(RunFolder(run.run_dir).latest) for run in (first, second)]
    np.testing.assert_equal(*(np.array(each(np.float32([[[30_050]]]))) for each in models))


def test_a_score_that_the_clock_cut_is_not_the_one_to_beat():
    def toll():
        def pay(reward):
            time.sleep(pause)
            return -reward

        return gymnasium.wrappers.TransformReward(toys.Treadmill(), pay)

    flags, pause = {"env": toll, "nb_max_episode_steps": 50, "target_score": -40}, 0.02
    cut = train(**flags, nb_steps=4, max_seconds=1e-9)
    assert cut.best_score > -40
    pause = 0
    whole = train(**flags, nb_steps=40, max_seconds=0)
    assert (whole.best_score, whole.limits_reached) == (-50, [])


def test_a_list_option_may_hold_what_begins_a_comment():
    options = {"names": ["a #1", 'say "b" -2'], "sizes": [1, -2]}
    run = train(env=lambda **_: toys.Lamp(), env_option=options, nb_steps=4)
    assert layering.stored_settings(RunFolder(run.run_dir)).env_option == options
