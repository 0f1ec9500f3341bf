"""keras-rl's stock callbacks.

A subclass may override any hook, and use the lists that keras-rl's keep, such as `rewards`,
`metrics` and `episode_start`.
"""

import inspect
import json
import time
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import keras
import numpy as np

from sc2agent.agent.callbacks import Callback, Logs
from sc2agent.core.errors import check_count

_LISTING_HOOKS = ("on_episode_begin", "on_step_begin", "on_step_end")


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
        return dict(zip(self._agent.metrics_names, self._agent.list_metrics(means), strict=False))


def _format(metrics: dict[str, float]) -> str:
    return "".join(f", {name} {value:.4g}" for name, value in metrics.items() if value == value)


class _Logger(Callback):
    """keras-rl's loggers keep lists of every step, which only a subclass can have a use for."""

    @property
    def unused_hooks(self) -> tuple[str, ...]:  # type: ignore[override]
        return _LISTING_HOOKS if type(self).__module__ == __name__ else ()

    def on_train_begin(self, logs: Logs) -> None:
        self.train_start, self.metrics_names = time.perf_counter(), self.model.metrics_names
        self._window = MetricWindow(self.model)

    def _read_metrics(self) -> dict[str, float]:
        if not hasattr(self, "_window"):  # A subclass has its own on_train_begin.
            self._window = MetricWindow(self.model)
        return self._window.read()


class _TrainLogger(_Logger):
    step = 0

    def on_train_begin(self, logs: Logs) -> None:
        super().on_train_begin(logs)
        print(f"Training for {self.params['nb_steps']:,} steps ...")

    def on_train_end(self, logs: Logs) -> None:
        ending = "stopped" if logs.get("did_abort") else "done"
        print(f"{ending}, took {time.perf_counter() - self.train_start:.3f} seconds")


class TrainIntervalLogger(_TrainLogger):
    """A line every `interval` steps, and at the end."""

    def __init__(self, interval: float = 10000) -> None:
        self.interval, self._first_step = check_count("log_interval", interval), 0
        self.reset()

    def reset(self) -> None:
        self.interval_start = time.perf_counter()
        self.progbar = keras.utils.Progbar(self.interval)
        self.metrics: list[Any] = []
        self.infos: list[Any] = []
        self.info_names: Any = None
        self.episode_rewards: list[float] = []

    def on_train_begin(self, logs: Logs) -> None:
        super().on_train_begin(logs)
        self._first_step = self.model.step
        self.reset()

    def on_step_begin(self, step: int, logs: Logs) -> None:
        """As in keras-rl, a subclass finds the whole interval's lists here, before they go."""
        self._report_if_due()

    def on_step_end(self, step: int, logs: Logs) -> None:
        self.info_names = self.info_names or list(logs["info"])
        self.step += 1
        self.metrics.append(logs["metrics"])
        if self.info_names:
            self.infos.append([logs["info"].get(name) for name in self.info_names])

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        self.episode_rewards.append(logs["episode_reward"])

    def on_progress(self) -> None:
        if self.unused_hooks:
            self.step = self.model.step
            self._report_if_due()

    def on_train_end(self, logs: Logs) -> None:
        if self.model.step > self._first_step:
            self._report()
        super().on_train_end(logs)

    def _report_if_due(self) -> None:
        if self.model.step // self.interval > self._first_step // self.interval:
            self._report()
            self.reset()

    def _report(self) -> None:
        step, seconds = self.model.step, time.perf_counter() - self.interval_start
        line = f"step {step:,}: {(step - self._first_step) / seconds:,.0f} steps/s"
        if rewards := self.episode_rewards:
            line += f", {len(rewards)} episodes, episode_reward {np.mean(rewards):.3f}"
            line += f" [{min(rewards):.3f}, {max(rewards):.3f}]"
        print(line + _format(self._read_metrics()), flush=True)
        self._first_step = step


class TrainEpisodeLogger(_TrainLogger):
    """A line per episode."""

    def __init__(self) -> None:
        self.episode_start: dict[int, float] = {}
        self.observations: dict[int, list[Any]] = {}
        self.rewards, self.actions, self.metrics = (self.observations.copy() for _ in range(3))

    def on_episode_begin(self, episode: int, logs: Logs) -> None:
        self.episode_start[episode] = time.perf_counter()
        for lists in self._lists().values():
            lists[episode] = []

    def on_step_end(self, step: int, logs: Logs) -> None:
        for key, lists in self._lists().items():
            lists.setdefault(logs["episode"], []).append(logs[key])
        self.step += 1

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        print(
            f"step {logs['nb_steps']:,}: episode {episode + 1}, {logs['nb_episode_steps']} steps, "
            f"episode_reward {logs['episode_reward']:.3f}{_format(self._read_metrics())}"
        )
        self.episode_start.pop(episode, None)
        for lists in self._lists().values():
            lists.pop(episode, None)

    def _lists(self) -> dict[str, dict[int, list[Any]]]:
        lists = self.observations, self.rewards, self.actions, self.metrics
        return dict(zip(("observation", "reward", "action", "metrics"), lists, strict=True))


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
        self._can_show = self._can_show and _show(self.env)


def _show(env: Any) -> bool:
    """Renders an environment of either convention. False, with a note, if it cannot be shown."""
    env = env[0] if isinstance(env, list | tuple) else env
    game = getattr(env, "unwrapped", env)
    try:
        for render in filter(None, (getattr(each, "render", None) for each in (env, game))):
            if "mode" in inspect.signature(render).parameters:
                render(mode="human")
                return True
        if hasattr(env, "render") and not getattr(env, "metadata", {}).get("render_modes"):
            env.render()
            return True
    except NotImplementedError:
        pass
    if getattr(env, "render_mode", None) == "human":
        return True  # Gymnasium draws during step.
    warnings.warn(
        "The environment cannot be shown. Make it with render_mode='human', "
        "or pass visualize=False.",
        stacklevel=1,
    )
    return False


class FileLogger(_Logger):
    """One JSON object of lists, an entry per episode. Metrics not yet learned are null."""

    def __init__(self, filepath: str | PathLike[str], interval: int | None = None) -> None:
        self.filepath = filepath
        self.interval = interval and check_count("interval", interval)
        self.data: dict[str, list[Any]] = {}
        self.metrics: dict[int, list[Any]] = {}
        self.starts: dict[int, float] = {}

    @property
    def unused_hooks(self) -> tuple[str, ...]:  # type: ignore[override]
        return super().unused_hooks[1:]  # It times episodes from their beginning.

    def on_train_begin(self, logs: Logs) -> None:
        super().on_train_begin(logs)
        FileLogger.save_data(self)  # A path that cannot be written fails now.

    def on_episode_begin(self, episode: int, logs: Logs) -> None:
        self.starts[episode], self.metrics[episode] = time.perf_counter(), []

    def on_step_end(self, step: int, logs: Logs) -> None:
        self.metrics.setdefault(logs["episode"], []).append(logs["metrics"])

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        self.metrics.pop(episode, None)
        duration = time.perf_counter() - (self.starts.pop(episode, 0) or self.train_start)
        entry = self._read_metrics() | logs | {"episode": episode, "duration": duration}
        for key, value in entry.items():
            self.data.setdefault(key, []).append(value if value == value else None)
        if self.interval and len(self.data["episode"]) % self.interval == 0:
            self.save_data()

    def on_train_end(self, logs: Logs) -> None:
        self.save_data()

    def save_data(self) -> None:
        (path := Path(self.filepath)).parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(path.name + ".partial")
        draft.write_text(json.dumps(self.data, default=float), encoding="utf-8")
        draft.replace(path)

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
