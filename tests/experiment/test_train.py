"""What a run shows and leaves, when it ends, and what it refuses."""

import csv
import io
import json
import math
import re
import sys
import time
from pathlib import Path

import gymnasium
import keras
import numpy as np
import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sc2agent import FeatureLayerProcessor
from sc2agent.core.checkpoints import list_checkpoints
from sc2agent.core.seeds import Purpose
from sc2agent.experiment import agent_files, evaluation
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.scoring import Scores

RUN = RunFolder("run")
MODELS = """
import keras
def _model(shape, *last):
    return keras.Sequential([keras.Input(shape), keras.layers.Flatten(), *last])
def squashed(task, hidden_units):
    return _model(task.input_shape, keras.layers.Dense(3, "softmax", name="head"))
def for_one_frame(task, hidden_units):
    return _model((1, 11), keras.layers.Dense(3))
"""
COUNTING_PROCESSOR = """
from sc2agent import Processor
restored = []
class Counting(Processor):
    rewards = 0
    def process_reward(self, reward):
        self.rewards += self.training
        return reward
    def get_state(self):
        return {"rewards": self.rewards}
    def set_state(self, state):
        restored.append(state["rewards"])
"""


def curves(folder):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}


def scripted_evaluations(monkeypatch, *scores):
    remaining, score = iter(scores), evaluation.Evaluator.score

    def scripted(self, player, until, purpose=Purpose.EVALUATION):
        if player == "random" or purpose != Purpose.EVALUATION:
            return score(self, player, until, purpose)
        return Scores([next(remaining)], 0)

    monkeypatch.setattr(evaluation.Evaluator, "score", scripted)


def test_the_folder_holds_what_is_promised_and_two_checkpoints(twin):
    assert {path.name for path in twin.glob("[!.]*")} == {
        "run.json", "flags.cfg", "episodes.csv", "tensorboard", "checkpoints", "model.keras",
        "best.keras", "clock.csv", "results.json", "score.png",
    }  # fmt: skip
    assert len(list_checkpoints(twin / "checkpoints")) == 2


def test_curves_go_by_steps_across_a_resume_with_no_nan_and_no_jump_back(command, finished):
    command("train --run_dir=run --nb_steps=900")
    found = curves(finished)
    assert found.keys() == {
        "episode/score", "episode/return", "episode/length", "train/loss", "train/mean_q",
        "train/epsilon", "train/steps_per_second", "evaluation/score", "evaluation/random_score",
        "evaluation/capped",
    }  # fmt: skip
    assert [point.step // 100 for point in found["train/loss"]] == list(range(1, 10))
    for points in found.values():
        assert all(np.diff([point.step for point in points]) > 0)
        assert all(math.isfinite(point.value) for point in points)
    with RUN.episodes.open() as file:
        rows = list(csv.DictReader(file))
    first = found["episode/length"][0]
    lengths = [int(row["length"]) for row in rows if int(row["step"]) <= first.step]
    assert first.value == pytest.approx(np.mean(lengths))
    assert len({row["episode"] for row in rows}) == len(rows)


def test_the_best_agent_outlives_a_collapse_and_a_fallback(train, command, monkeypatch):
    scripted_evaluations(monkeypatch, 1, 9, 0, 2, 3)
    ended = train("--checkpoint_interval=0")
    best = agent_files.read_note(RUN.best)
    assert (best.step // 200, best.score) == (2, 9)
    assert agent_files.read_note(RUN.latest).step == RUN.saved_step()
    fresh = json.loads(command("test --run_dir=run --nb_episodes=3 --json").out)["mean"]
    assert f"9.00 in evaluation, and {fresh:.2f} on 3 fresh episodes" in ended.out

    list_checkpoints(RUN.checkpoints)[-1].unlink()
    assert "Continuing from step 4." in train("--nb_steps=400").err
    assert agent_files.read_note(RUN.best) == best


def test_a_run_ends_on_a_score_and_its_last_line_continues_it(train, command, monkeypatch):
    scripted_evaluations(monkeypatch, 1, 5, 0)
    ended = train("--target_score=5")
    assert f"Ended at step {RUN.saved_step()} by --target_score" in ended.out
    assert RUN.saved_step() // 200 == 2
    assert command(ended.out.splitlines()[-1].replace("sc2agent", "")).status == 0
    assert RUN.saved_step() >= 600


def test_a_run_ends_on_the_clock_or_after_so_many_episodes(train):
    assert "Ended at step 1 by --max_seconds" in train("--num_envs=1 --max_seconds=0.01").out
    for episodes in (2, 4):
        assert "by --max_episodes" in train(f"--num_envs=1 --max_episodes={episodes}").out
        assert len(RUN.episodes.read_text().splitlines()) == 1 + episodes


def test_a_run_that_the_clock_ends_says_so_though_it_closes_early(train, at_step, monkeypatch):
    slow = property(lambda _: 1e9, lambda *_: None)
    at_step(300, lambda _: monkeypatch.setattr(evaluation.Evaluator, "seconds", slow, False))
    seconds = 2 * (time.time() - psutil.Process().create_time()) + 60
    monkeypatch.setattr("sc2agent.experiment.limits._MOST_SHARE", 1)
    assert "by --max_seconds" in train(f"--max_seconds={seconds}").out
    assert RUN.saved_step() // 100 == 3


def test_a_circling_snake_is_cut_short_and_warned_of_once(train, command, at_step):
    def always_turn(agent):
        agent.model.set_weights([np.zeros_like(w) for w in agent.model.get_weights()])
        next(w for w in agent.model.weights if w.shape == (3,)).assign([0, 0, 100])

    at_step(1, always_turn)
    out = train().out
    assert out.count("Warning: the agent picks action 2 on 100% of its steps") == 1
    assert len(re.findall(r"evaluation [\d.]+ \(random play [\d.]+\)", out)) == 3
    assert "\x1b" not in out
    assert json.loads(command("test --run_dir=run --nb_episodes=4 --json").out)["capped"] == 4


def test_a_terminal_gets_a_bar_and_its_cursor_back_after_a_failure(train, at_step, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    monkeypatch.setattr("sc2agent.experiment.display._SECONDS_BETWEEN_FRAMES", 0)
    at_step(45, lambda agent: Path("nowhere").read_text())
    assert train().status == 1
    shown = terminal.getvalue()
    assert re.search(
        r"━.* step 4\d  score [\d.]+  epsilon 0.\d+  [\d,]+ steps/s  [\d:]+ left", shown
    )
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")


def test_a_minigame_names_its_engine_and_its_model_works_outside_the_loop(train, command):
    game = "--env=movetobeacon --env_option=screen=16 --env_option=step_mul=64"
    out = train(
        "--model=fully_conv --filters=2 --nb_steps=130 --nb_steps_warmup=999", game=game
    ).out
    assert "MoveToBeacon (simulator): evaluation" in out
    assert {"episode/score_sim", "evaluation/score_sim"} <= curves(RUN.path).keys()
    assert RUN.episodes.read_text().endswith(",sim\n")
    assert json.loads(command("test --run_dir=run --nb_episodes=1 --json").out)["engine"] == "sim"

    env = gymnasium.make("sc2/MoveToBeacon-v0", screen=16)
    processor = FeatureLayerProcessor(env.unwrapped.games.feature_layers)
    model = keras.saving.load_model(RUN.best)
    parts = processor.process_observation(env.reset(seed=0)[0])
    q_values = model([parts[each.name][None, None] for each in model.inputs])
    assert q_values.shape == (1, env.action_space.n)


def test_what_a_processor_learned_travels_with_the_agent(train, command, user_module):
    user_module(COUNTING_PROCESSOR)
    train("--processor=mine:Counting --nb_steps=20 --num_envs=1")
    (restored := sys.modules["mine"].restored).clear()
    command("test --run_dir=run --processor=mine:Counting --nb_episodes=1")
    train("--processor=mine:Counting --nb_steps=1 --run_dir=next --initial_weights=run")
    assert restored[:2] == [20, 20]
    weights = [keras.saving.load_model(f"{n}/best.keras").get_weights() for n in ("run", "next")]
    np.testing.assert_equal(*weights)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--env=Snak", "Did you mean Snake?"),
        ("--env=Pendulum-v1", "Use a game with Discrete actions"),
        ("--env=CartPole-v1 --env_option=colour=red", "colour"),
        ("--env=Snake --env_option=sise=5", "Did you mean size?"),
        ("--env=Snake --env_option=num_envs=5", "has no option 'num_envs'"),
        ("--env=Snake --engine=pysc2", "Snake is not one"),
        ("--env=Snake --model=dens", "Did you mean dense?"),
        ("--env=Snake --hidden_units=1,024", "For one layer write 1024"),
        ("--env=Snake --wrapper=builtins:str", "must take one Gymnasium Env"),
        ("--env=Snake --model=mine:absent", "cannot be loaded"),
        ("--env=Snake --model=mine:squashed", "'head' puts a softmax"),
        (
            "--env=Snake --env_option=obs=classic --model=mine:for_one_frame --window_length=4",
            "keras.Input(shape=(4, 11))",
        ),
        ("--env=Snake --processor=builtins:dict", "makes no Processor"),
        ("--env=Snake --value_max=0.1 --value_min=0.5", "--value_min=0.5 is above"),
        ("--env=Snake --initial_weights=nowhere", "no weights file nowhere"),
        ("--env=Snake --memory_limit=1e13", "GB of memory"),
        ("--env=Snake --batch_size=1e13", "GB of memory"),
        ("--env=CartPole-v1 --num_envs=1e6", "a replay of at least 4,000,000 frames"),
        ("--env=Snake --env_option=size=1000 --num_envs=1e6 --memory_limit=1e9", "GB of memory"),
        ("--env=MoveToBeacon --env_option=screen=5000", "screen must be"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_run(train, user_module, flags, message):
    user_module(MODELS)
    refused = train(flags, game="")
    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert message in refused.err
    assert not RUN.path.exists()


def test_too_many_heavy_games_are_refused_after_a_few(train, user_module):
    user_module(
        "import gymnasium\n"
        "def heavy():\n"
        "    env = gymnasium.make('CartPole-v1')\n"
        "    env.ballast = b'x' * 40_000_000\n"
        "    return env\n"
    )
    refused = train("--num_envs=1e6 --memory_limit=1e7", game="--env=mine:heavy")
    assert re.search(r"Making 1,000,000 games needs [34]\d,\d{3}\.\d GB", refused.err)


def test_a_folder_with_other_things_in_it_is_left_alone(train):
    RUN.path.mkdir()
    RUN.episodes.write_text("mine")
    assert "is not a run, and not empty" in train().err
    assert [path.read_text() for path in RUN.path.iterdir()] == ["mine"]
