"""keras-rl's stock callbacks."""

import json
import math
import time
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sc2agent.core.errors import check_count
from sc2agent.core.from_gymnasium import show
from sc2agent.dqn.callbacks import Callback, Logs


class MetricWindow:
    """Means of an agent's metrics between one reading and the next, at no cost per step."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._totals = agent.learner.metric_totals.copy()
        self._nb_updates = agent.learner.nb_updates

    def read(self) -> dict[str, float]:
        """NaN throughout if nothing was learned since the last reading."""
        learner = self._agent.learner
        updates = learner.nb_updates - self._nb_updates
        means = (learner.metric_totals - self._totals) / updates if updates else None
        self._totals, self._nb_updates = learner.metric_totals.copy(), learner.nb_updates
        return dict(zip(self._agent.metrics_names, self._agent.list_metrics(means), strict=True))


def _format(metrics: dict[str, float]) -> str:
    return "".join(f", {name} {value:.4g}" for name, value in metrics.items() if value == value)


class _TrainLogger(Callback):
    def on_train_begin(self, logs: Logs) -> None:
        self._started = time.monotonic()
        self._metrics = MetricWindow(self.model)
        print(f"Training for {self.params['nb_steps']:,} steps ...")

    def on_train_end(self, logs: Logs) -> None:
        ending = "stopped" if logs["did_abort"] else "done"
        print(f"{ending}, took {time.monotonic() - self._started:.3f} seconds")


class TrainIntervalLogger(_TrainLogger):
    """A line every `interval` steps, and at the end."""

    def __init__(self, interval: float = 10000) -> None:
        self.interval = check_count("log_interval", interval)

    def on_train_begin(self, logs: Logs) -> None:
        super().on_train_begin(logs)
        self._rewards: list[float] = []
        self._last_step, self._last_time = self.model.step, time.monotonic()

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        self._rewards.append(logs["episode_reward"])

    def on_progress(self) -> None:
        if self.model.step // self.interval > self._last_step // self.interval:
            self._report()

    def on_train_end(self, logs: Logs) -> None:
        if self.model.step > self._last_step:
            self._report()
        super().on_train_end(logs)

    def _report(self) -> None:
        step, now = self.model.step, time.monotonic()
        line = f"step {step:,}: {(step - self._last_step) / (now - self._last_time):,.0f} steps/s"
        if rewards := self._rewards:
            line += f", {len(rewards)} episodes, episode_reward {np.mean(rewards):.3f}"
            line += f" [{min(rewards):.3f}, {max(rewards):.3f}]"
        print(line + _format(self._metrics.read()), flush=True)
        self._rewards, self._last_step, self._last_time = [], step, now


class TrainEpisodeLogger(_TrainLogger):
    """A line per episode."""

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        print(
            f"step {logs['nb_steps']:,}: episode {episode + 1}, {logs['nb_episode_steps']} steps, "
            f"episode_reward {logs['episode_reward']:.3f}{_format(self._metrics.read())}"
        )


class TestLogger(Callback):
    __test__ = False  # Not a test case, whatever pytest makes of the name.

    def on_train_begin(self, logs: Logs) -> None:
        print(f"Testing for {self.params['nb_episodes']} episodes ...")

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        reward, steps = logs["episode_reward"], logs["nb_steps"]
        print(f"Episode {episode + 1}: reward: {reward:.3f}, steps: {steps}")


class Visualizer(Callback):
    """Renders after every action, for as long as the environment can be shown."""

    _can_show = True

    def on_action_end(self, action: Any, logs: Logs) -> None:
        self._can_show = self._can_show and show(self.env)


class FileLogger(Callback):
    """One JSON object of lists, an entry per episode. Metrics not yet learned are null."""

    def __init__(self, filepath: str | PathLike[str], interval: int | None = None) -> None:
        self.filepath = Path(filepath)
        self.interval = interval and check_count("interval", interval)
        self.data: dict[str, list[Any]] = {}
        self._starts: dict[int, float] = {}

    def on_train_begin(self, logs: Logs) -> None:
        self._metrics, self._started = MetricWindow(self.model), time.monotonic()
        self.save_data()

    def on_episode_begin(self, episode: int, logs: Logs) -> None:
        self._starts[episode] = time.monotonic()

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        duration = time.monotonic() - self._starts.pop(episode, self._started)
        entry = self._metrics.read() | logs | {"episode": episode, "duration": duration}
        for key, value in entry.items():
            self.data.setdefault(key, []).append(None if math.isnan(value) else value)
        if self.interval and len(self.data["episode"]) % self.interval == 0:
            self.save_data()

    def on_train_end(self, logs: Logs) -> None:
        self.save_data()

    def save_data(self) -> None:
        self.filepath.parent.mkdir(parents=True, exist_ok=True)
        draft = self.filepath.with_name(self.filepath.name + ".partial")
        draft.write_text(json.dumps(self.data, default=float), encoding="utf-8")
        draft.replace(self.filepath)

    def get_state(self) -> Logs:
        return {"data": json.dumps(self.data, default=float)}

    def set_state(self, state: Logs) -> None:
        self.data = json.loads(state["data"])


class ModelIntervalCheckpoint(Callback):
    """Saves the weights every `interval` steps. The name may use {step} and keys of the logs."""

    def __init__(self, filepath: str | PathLike[str], interval: float, verbose: int = 0) -> None:
        self.filepath, self.verbose = str(filepath), verbose
        self.interval = check_count("interval", interval)
        self.total_steps = 0

    def on_step_end(self, step: int, logs: Logs) -> None:
        self.total_steps += 1
        if self.total_steps % self.interval == 0:
            filepath = self.filepath.format(step=self.total_steps, **logs)
            if self.verbose:
                print(f"Step {self.total_steps}: saving weights to {filepath}")
            self.model.save_weights(filepath, overwrite=True)

    def get_state(self) -> Logs:
        return {"total_steps": self.total_steps}

    def set_state(self, state: Logs) -> None:
        self.total_steps = state["total_steps"]
