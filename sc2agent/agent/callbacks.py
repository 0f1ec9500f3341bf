"""The Callback base class, its dispatch, and the History that `fit` and `test` return."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.processor import overrides
from sc2agent.core.step import Episode

type Logs = dict[str, Any]


class Callback:
    """keras-rl's hooks and a few more. A hook that nobody overrides costs nothing.

    The logs of `on_train_end` have `did_abort`, and those of `on_episode_end` have History's keys.
    Those of `on_step_end` have `action`, `observation`, `reward`, `episode`, `info` and, in `fit`,
    `metrics`. The action hooks run for each repeat of an action.

    A callback may call `self.model.test`, and always sees finished weights. It ends `fit` by
    setting `self.model.stop_training`, or by setting `self.model.step` to `nb_steps` or more, after
    which `step` goes back to the true count. Keras's ModelCheckpoint and EarlyStopping can monitor
    "episode_reward", with mode="max".
    """

    model: Any = None
    """The agent."""
    env: Any = None
    params: Logs
    unused_hooks: tuple[str, ...] = ()
    """Hooks that it has, but that need not be called."""

    def set_model(self, model: Any) -> None:
        self.model = model

    def set_params(self, params: Logs) -> None:
        self.params = params

    def _set_env(self, env: Any) -> None:
        self.env = env

    def on_train_begin(self, logs: Logs) -> None: ...
    def on_train_end(self, logs: Logs) -> None: ...
    def on_episode_begin(self, episode: int, logs: Logs) -> None: ...
    def on_episode_end(self, episode: int, logs: Logs) -> None: ...
    def on_step_begin(self, step: int, logs: Logs) -> None: ...
    def on_step_end(self, step: int, logs: Logs) -> None: ...
    def on_action_begin(self, action: Any, logs: Logs) -> None: ...
    def on_action_end(self, action: Any, logs: Logs) -> None: ...

    def on_move(self, actions: Actions, moved: Flags) -> None:
        """All games' action indices, and which of them took theirs."""

    def on_score(self, episode: Episode) -> None:
        """An episode has ended, with more detail than `on_episode_end` gives."""

    def on_progress(self) -> None:
        """All games have moved once."""

    def on_restore(self, loop: Any) -> None:
        """Before `on_train_begin`: the moment to load a checkpoint."""

    def on_rest(self) -> None:
        """After every `on_progress`, when all state is whole: the moment to save one."""

    def on_finish(self, did_abort: bool) -> None:
        """After every `on_train_end`: the moment to save the last one."""

    def get_state(self) -> Logs:
        """What a checkpoint should keep for this callback, as arrays, numbers and text."""
        return {}

    def set_state(self, state: Logs) -> None:
        """Takes back what `get_state` gave."""


_STEP_HOOKS = ("on_step_begin", "on_step_end", "on_action_begin", "on_action_end")
_SETTERS = ("set_model", "set_params", "_set_env")
_KERAS_NAMES = {
    "on_episode_begin": "on_epoch_begin",
    "on_episode_end": "on_epoch_end",
    "on_step_begin": "on_batch_begin",
    "on_step_end": "on_batch_end",
}
for _hook in {"on_train_begin", "on_train_end", *_STEP_HOOKS, *_KERAS_NAMES}:
    getattr(Callback, _hook).__defaults__ = (None,)  # `super()` may be called without the logs.


class CallbackList:
    """Calls each hook on the callbacks that override it.

    A plain Keras callback gets episodes as epochs, and steps as batches.
    """

    def __init__(self, callbacks: Iterable[Any] = ()) -> None:
        self.callbacks: list[Any] = []
        self.params: Logs = {}
        self.append(*callbacks)

    def append(self, *callbacks: Any) -> None:
        self.callbacks += callbacks
        self._listeners = {
            hook: [method for each in self.callbacks if (method := _listener(each, hook))]
            for hook in vars(Callback)
            if hook.startswith("on_")
        }
        self.watch_steps = any(self._listeners[hook] for hook in _STEP_HOOKS)
        self.watch_games = self.watch_steps or bool(self._listeners["on_episode_begin"])
        """Whether any hook runs while the games move or restart."""

    def introduce(self, agent: Any, env: Any, params: Logs) -> None:
        self.params = dict(params)
        for name, value in zip(_SETTERS, (agent, params, env), strict=True):
            getattr(self, name)(value)

    def __getattr__(self, name: str) -> Callable[..., None]:
        """A loop of the user's calls the hooks and the setters by name, as keras-rl's does."""

        def set_all(value: Any) -> None:
            for callback in self.callbacks:
                getattr(callback, name, lambda value: None)(value)

        def call_hook(*arguments: Any, logs: Logs | None = None) -> None:
            has_logs = arguments and isinstance(arguments[-1], dict)
            self.dispatch(name, *arguments, *([] if has_logs else [logs or {}]))
            if name == "on_step_end":
                self.dispatch("on_progress")

        if name not in _SETTERS and not (name.startswith("on_") and name in vars(Callback)):
            raise AttributeError(name)
        return set_all if name in _SETTERS else call_hook

    def dispatch(self, hook: str, *arguments: Any) -> None:
        for listener in self._listeners[hook]:
            listener(*arguments)


def _listener(callback: Any, hook: str) -> Callable[..., None] | None:
    if hook in getattr(callback, "unused_hooks", ()):
        return None
    if overrides(callback, Callback, hook):
        return getattr(callback, hook)
    keras_name = _KERAS_NAMES.get(hook)
    if not keras_name or not hasattr(callback, keras_name):
        return None
    keras = sys.modules.get("keras")
    inherited = keras and not overrides(callback, keras.callbacks.Callback, keras_name)
    return None if inherited else getattr(callback, keras_name)


class History(Callback):
    """`history` has keras-rl's lists, an entry per episode; `episodes` adds the games' scores."""

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.episodes: list[Episode] = []

    @property
    def epoch(self) -> list[int]:
        return [episode.number for episode in self.episodes]

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        for key, value in logs.items():
            self.history.setdefault(key, []).append(value)

    def on_score(self, episode: Episode) -> None:
        self.episodes.append(episode)

    def get_state(self) -> Logs:
        columns = zip(Episode._fields, zip(*self.episodes, strict=True), strict=False)
        return {
            "history": {key: np.array(values) for key, values in self.history.items()},
            "episodes": {name: np.array(values) for name, values in columns},
        }

    def set_state(self, state: Logs) -> None:
        self.history = {key: values.tolist() for key, values in state["history"].items()}
        columns = [values.tolist() for values in state["episodes"].values()]
        self.episodes = [Episode(*values) for values in zip(*columns, strict=True)]
