"""Checkpoints: repeat a `fit` with the same folder, and it continues exactly."""

import json
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from sc2agent.agent.callbacks import Callback, Logs
from sc2agent.agent.hooks import CallbackLoop
from sc2agent.core import files
from sc2agent.core.checkpoints import checkpoint_path, differences, list_checkpoints, newest_whole
from sc2agent.core.errors import RunError, UsageError, check_count
from sc2agent.core.signals import HeldSignals

_KEPT = 2
_LEAST_SECONDS_BETWEEN = 60
_WORK_PER_SAVE = 30  # Times a save's own duration, which keeps saving near 3% of a run.


class Saver:
    """The whole state of training, in a folder that it holds until the loop ends."""

    def __init__(
        self,
        folder: Path,
        interval: int,
        agent: Any,
        loop: CallbackLoop,
        configs: Mapping[str, Any],
        companions: Sequence[Any] = (),
    ) -> None:
        """`configs` must stay the same from one start to the next. `companions` have a state to
        keep, as the loop's callbacks do."""
        self._folder, self._interval, self._agent, self._loop = folder, interval, agent, loop
        self._configs = json.loads(json.dumps(configs, default=str))
        self._companions: dict[str, Any] = {}
        for each in (
            *(c for c in loop.callbacks.callbacks if isinstance(c, Callback)),
            *companions,
        ):
            name = type(each).__name__
            rank = sum(key.startswith(f"{name} ") for key in self._companions)
            self._companions[f"{name} {rank}"] = each
        self.saved_step: int | None = None
        self.rules_changed = False
        """Whether the checkpoint came from before a change in the game's rules."""
        self._due = time.monotonic() + _LEAST_SECONDS_BETWEEN
        folder.mkdir(parents=True, exist_ok=True)
        loop.cleanup.callback(files.lock(folder).release)
        for draft in folder.glob(".partial-*"):
            draft.unlink()

    def is_due(self) -> bool:
        if self.saved_step is None:
            return True
        if self._interval:
            return self._agent.step // self._interval > self.saved_step // self._interval
        return time.monotonic() >= self._due

    def save(self) -> None:
        began, path = time.monotonic(), checkpoint_path(self._folder, self._agent.step)
        try:
            state: Logs = {
                "configs": self._configs,
                "loop": self._loop.get_state() | {"agent": self._agent.get_state()},
                "callbacks": {name: each.get_state() for name, each in self._companions.items()},
            }
            with files.replacing(path) as draft, draft.open("wb") as file:
                files.write_state(file, state)
        except OSError as error:
            raise RunError(
                f"The checkpoint {path} could not be written: {error.strerror}."
            ) from error
        for old in list_checkpoints(self._folder)[:-_KEPT]:
            old.unlink()
        now, self.saved_step = time.monotonic(), self._agent.step
        self._due = now + max(_LEAST_SECONDS_BETWEEN, _WORK_PER_SAVE * (now - began))

    def rescue(self) -> bool:
        """After a failure: saves, if the state is whole and the network sound."""
        loop = self._loop
        if not self._agent.step or self.saved_step == self._agent.step or loop.is_storing:
            return False
        with suppress(RunError, OSError):
            # In mid-step the games are ahead of the rest, which matters only if they are saved.
            if not loop.is_in_step or loop.driver.games.get_state() is None:
                self._agent.check_sound()
                self.save()
        return self.saved_step == self._agent.step

    def restore(self, nb_steps: int) -> None:
        """Continues from the newest whole checkpoint, if there is one."""
        if not (paths := list_checkpoints(self._folder)):
            return
        state, damaged = newest_whole(paths)
        for kind, config in self._configs.items():
            if changes := differences(state["configs"].get(kind, {}), config):
                raise UsageError(
                    f"The checkpoints in {self._folder} were made with other settings:\n"
                    + "\n".join(changes)
                    + "\nChange them back to continue the run, or use another folder."
                )
        try:
            self._agent.set_state(state["loop"]["agent"])
            kept_episodes = self._loop.set_state(state["loop"])
        except (KeyError, ValueError) as error:
            raise UsageError(
                f"The checkpoints in {self._folder} do not fit this game and agent ({error}). "
                "Make both as they were, or use another folder."
            ) from error
        for path in damaged:
            _note(f"The checkpoint {path} is damaged. Falling back to the one before it.")
            path.replace(path.with_suffix(".damaged"))
        for name, companion in self._companions.items():
            if name in state["callbacks"]:
                companion.set_state(state["callbacks"][name])
        self.saved_step = step = self._agent.step
        version = state["loop"]["driver"].get("rules_version", 1)
        self.rules_changed = version != self._loop.driver.games.rules_version
        if self.rules_changed:
            caveat = (
                " The simulator's rules have changed since this run was saved, so its open "
                "episodes start again, and scores before and after this step do not compare."
            )
        else:
            caveat = " This game cannot be saved, so its open episodes start again."
        if step < nb_steps:
            _note(f"Continuing from step {step:,}.{'' if kept_episodes else caveat}")
        else:
            caveat *= self.rules_changed
            _note(f"The run is already at step {step:,}. Raise nb_steps to extend it.{caveat}")


class Checkpointer(Callback):
    """Keeps the whole state of training in a folder, and continues from it if it is there.

    With it, `nb_steps` is the run's total. It saves every `interval` steps (by default about once
    a minute), at the end, and on Ctrl-C, SIGTERM or SIGHUP, which then take their usual course.

    The agent's settings must stay the same from one `fit` to the next, and so must `settings`,
    which is for those that the agent cannot see, such as the game's options.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        interval: float = 0,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.folder = Path(folder)
        self.interval = check_count("The checkpoint interval", interval, low=0)
        self._settings = dict(settings or {})

    def on_restore(self, loop: CallbackLoop) -> None:
        options, games = loop.driver.options, loop.driver.games
        play = ("action_repetition", "nb_max_episode_steps", "nb_max_start_steps")
        agent = self.model.get_config() | {name: getattr(options, name) for name in play}
        agent["nb_games"] = games.num_games
        agent["observation_shape"] = getattr(games.observation_space, "shape", None)
        configs = {"settings": self._settings, "agent": agent}
        self._saver = Saver(self.folder, self.interval, self.model, loop, configs)
        loop.last_step = self.params["nb_steps"]
        self._saver.restore(loop.last_step)
        self._signals = loop.cleanup.enter_context(HeldSignals())

    def on_rest(self) -> None:
        if self._signals.waiting or self._saver.is_due():
            self._saver.save()
            self._signals.obey()

    def on_finish(self, did_abort: bool) -> None:
        if not did_abort:
            self._saver.save()
        elif not self._signals.is_forced:
            self._saver.rescue()


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
