"""A run that is stopped in any way, and repeated, ends as its uninterrupted twin does."""

import csv
import errno
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from filelock import FileLock

import sc2agent
from benchmarks import kill_and_resume
from benchmarks.kill_and_resume import fingerprint
from sc2agent.core.checkpoints import list_checkpoints, read_checkpoint, step_of
from sc2agent.experiment import agent_files, evaluation
from sc2agent.experiment.folder import RunFolder

RUN = RunFolder("run")


def send(*numbers):
    return lambda agent: [signal.raise_signal(number) for number in numbers]


def steps_of_episodes():
    with RUN.episodes.open() as file:
        return [int(row["step"]) for row in csv.DictReader(file)]


def test_killed_runs_finish_like_their_twins():
    script = [sys.executable, kill_and_resume.__file__, "--runs=3"]
    done = subprocess.run(script, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" | 1 |\n") == 3


def test_signals_save_and_exit_with_their_status(train, twin, at_step, monkeypatch):
    handler = signal.getsignal(signal.SIGTERM)
    at_step(130, send(signal.SIGINT, signal.SIGINT))  # as `timeout -s INT` sends it
    stopped = train()
    assert stopped.status == 130
    assert 130 <= RUN.saved_step() < 134
    assert f"saved at step {RUN.saved_step()}" in stopped.err
    assert "sc2agent train --run_dir=run\n" in stopped.err
    assert agent_files.read_note(RUN.latest).step == RUN.saved_step()

    with monkeypatch.context() as patch:
        patch.setattr(
            evaluation._Observer, "on_move", lambda *_: signal.raise_signal(signal.SIGTERM)
        )
        assert train().status == 143
    assert 200 <= RUN.saved_step() < 204
    assert not RUN.best.exists()

    assert train().status == 0
    assert fingerprint(RUN.path) == fingerprint(twin)
    assert signal.getsignal(signal.SIGTERM) == handler


def test_a_signal_in_the_closing_evaluation_is_not_swallowed(train, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            evaluation._Observer, "on_move", lambda *_: signal.raise_signal(signal.SIGTERM)
        )
        assert train("--nb_steps=20").status == 143
    assert train("--nb_steps=20").status == 0
    assert agent_files.read_note(RUN.best).step == RUN.saved_step()


def test_more_steps_extend_a_run_and_only_the_folder_is_needed(train, command, twin):
    assert train("--nb_steps=177").status == 0
    extended = command("train --run_dir=run --nb_steps=600 --checkpoint_interval=0")
    assert "Continuing from step" in extended.err
    found, wanted = fingerprint(RUN.path), fingerprint(twin)
    for part in ("agent learner", "agent memory", "games", "episodes.csv", "model.keras"):
        assert found[part] == wanted[part]
    assert "--nb_steps=600\n" in RUN.flags.read_text()


def test_repeating_a_finished_run_changes_nothing(train, finished, twin):
    repeated = train()
    assert repeated.status == 0
    assert "already at step" in repeated.err
    assert fingerprint(finished) == fingerprint(twin)


def test_changed_settings_are_all_listed_and_refused(train, finished, twin):
    refused = train("--gamma=0.5 --seed=1 --env_option=food_reward=3 --nb_steps=100")
    assert refused.status == 2
    for change in ("--gamma: was", "--seed: was 0, is now 1", "food_reward=3", "--nb_steps: was"):
        assert change in refused.err
    assert RUN.flags.read_bytes() == RunFolder(twin).flags.read_bytes()


def test_an_edit_to_the_runs_own_flag_file_is_refused(command, finished):
    RUN.flags.write_text(RUN.flags.read_text() + "--env_option=food_reward=3\n")
    refused = command("train --run_dir=run --nb_steps=700")
    assert refused.status == 2
    assert "food_reward=3" in refused.err


def test_a_damaged_checkpoint_falls_back_to_the_one_before(train, finished, twin):
    earlier, newest = list_checkpoints(RUN.checkpoints)
    newest.write_bytes(newest.read_bytes()[:-100])
    recovered = train()
    assert f"{newest} is damaged" in recovered.err
    assert f"Continuing from step {step_of(earlier)}" in recovered.err
    assert fingerprint(finished) == fingerprint(twin)


def test_with_no_whole_checkpoint_the_run_is_left_alone(train, finished, twin):
    for path in list_checkpoints(RUN.checkpoints):
        path.write_bytes(b"")
    assert "Every checkpoint" in train().err
    for path in list_checkpoints(RUN.checkpoints):
        path.unlink()
    assert "--initial_weights=run" in train().err
    for name in ("best.keras", "model.keras", "episodes.csv"):
        assert (finished / name).read_bytes() == (twin / name).read_bytes()


def test_a_full_disk_stops_the_run_and_loses_nothing(train, twin, at_step):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    at_step(420, lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1])))
    try:
        stopped = train()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stopped.status == 1
    assert os.strerror(errno.EFBIG) in stopped.err
    assert f"at step {RUN.saved_step()}, is intact" in stopped.err
    assert not list(RUN.path.rglob(".partial-*"))
    assert train().status == 0
    assert fingerprint(RUN.path) == fingerprint(twin)


@pytest.mark.parametrize("game, value", [("Snake", np.nan), ("CartPole-v1", 1e30)])
def test_divergence_stops_the_run_and_leaves_the_last_good_state(train, at_step, game, value):
    def ruin(agent):
        agent.model.set_weights([np.full_like(w, value) for w in agent.model.get_weights()])

    at_step(300, ruin)
    stopped = train(game=f"--env={game}")
    assert stopped.status == 1
    assert "learning rate" in stopped.err
    assert 250 <= RUN.saved_step() < 254
    saved = read_checkpoint(list_checkpoints(RUN.checkpoints)[-1])["loop"]["agent"]["learner"]
    weights = [saved["variables"]["online_0"], *keras.saving.load_model(RUN.latest).get_weights()]
    assert all(np.abs(weight).max() < 100 for weight in weights)


def test_another_game_that_fails_keeps_all_but_its_open_episodes(train, at_step, monkeypatch):
    def fail(*_):
        raise ConnectionError("the game hung up")

    target = "gymnasium.envs.classic_control.CartPoleEnv.step"
    with monkeypatch.context() as patch:
        at_step(333, lambda _: patch.setattr(target, fail))
        stopped = train(game="--env=CartPole-v1")
    assert (stopped.status, "the game hung up" in stopped.err) == (1, True)
    assert 333 <= RUN.saved_step() < 337
    before, seen = steps_of_episodes(), []
    at_step(1, lambda agent: seen.extend([agent.memory.nb_entries, agent.learner.nb_updates]))
    resumed = train(game="--env=CartPole-v1")
    assert "open episodes start again" in resumed.err
    # One at each multiple of 16 from 64 to 336. The last was under way, and is made again.
    assert seen == [300, 19]
    after = steps_of_episodes()
    assert after[: len(before)] == before
    assert after == sorted(after)


def test_two_processes_cannot_share_a_folder(train, finished):
    with FileLock(finished / ".lock"):
        refused = train("--nb_steps=700")
    assert refused.status == 2
    assert "Another process is training in run" in refused.err
    assert "--nb_steps=600\n" in RUN.flags.read_text()


def test_runs_started_together_get_a_folder_each():
    first, second = RunFolder.create_unused("ALE/Pong-v5"), RunFolder.create_unused("ALE/Pong-v5")
    assert [first.path, second.path] == [Path("runs", f"ALE_Pong-v5-{n}") for n in (1, 2)]


def test_evaluation_and_logging_do_not_change_training_and_the_seed_does(train, twin):
    wanted = fingerprint(twin)
    train("--eval_interval=0 --eval_episodes=7 --log_interval=7 --checkpoint_interval=0")
    for part in ("agent learner", "agent memory", "episodes.csv"):
        assert fingerprint(RUN.path)[part] == wanted[part]
    train("--run_dir=other --seed=1")
    assert fingerprint(Path("other"))["model.keras"] != wanted["model.keras"]


@pytest.mark.parametrize(
    "flags",
    [
        {"algorithm": "ppo", "rollout_length": 6, "window_length": 2},
        {"algorithm": "pqn", "rollout_length": 6, "model": "cnn_lstm", "sequence_length": 2},
        {
            "nb_atoms": 5,
            "v_min": 0,
            "v_max": 0.1,
            "enable_noisy_network": True,
            "nb_steps_warmup": 9,
        },
    ],
    ids=["ppo", "pqn", "rainbow"],
)
def test_every_rule_continues_exactly_from_its_stored_layers(flags):
    flags = flags | {"env": "Snake", "env_option": {"size": 5}, "hidden_units": [4], "num_envs": 4}
    flags |= {"batch_size": 8, "eval_interval": 0, "eval_episodes": 1, "verbose": False}
    for folder, nb_steps in (("whole", 150), ("run", 65), ("run", 150)):
        assert sc2agent.train(run_dir=folder, nb_steps=nb_steps, **flags).nb_updates
    found, wanted = fingerprint(RUN.path), fingerprint(Path("whole"))
    for part in ("agent learner", "agent memory", "games", "episodes.csv"):
        assert found[part] == wanted[part]
