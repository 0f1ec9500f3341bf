"""Evaluation during training, which keeps the best and the latest agent."""

import sys
import time
from collections import Counter

from sc2agent.core import files
from sc2agent.core.game_batch import Actions, Flags, GameBatch
from sc2agent.core.seeds import Purpose
from sc2agent.dqn.callbacks import Callback, Logs
from sc2agent.dqn.curves import TensorBoardLogger
from sc2agent.runs import agent_files
from sc2agent.runs.checkpoints import Checkpointer
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.scoring import score_agent, score_baseline
from sc2agent.runs.settings import Settings

_DOMINANT_SHARE = 0.9


class _Interrupted(Exception):
    pass


class _Observer(Callback):
    """Counts an evaluation's actions, and ends it when a signal is waiting."""

    def __init__(self, checkpointer: Checkpointer) -> None:
        self._checkpointer = checkpointer
        self.actions: Counter[int] = Counter()

    def on_move(self, actions: Actions, moved: Flags) -> None:
        self.actions.update(actions[moved].tolist())

    def on_progress(self) -> None:
        if self._checkpointer.signal:
            raise _Interrupted


class Evaluator(Callback):
    """Every evaluation plays the same episodes, which neither training nor `test` ever sees.

    It must come after the checkpointer among the callbacks.
    """

    def __init__(
        self,
        settings: Settings,
        games: GameBatch,
        folder: RunFolder,
        curves: TensorBoardLogger,
        checkpointer: Checkpointer,
    ) -> None:
        self._settings, self._games, self._folder = settings, games, folder
        self._curves, self._checkpointer = curves, checkpointer
        self.last_step = 0
        self.last_score: float | None = None
        self.best = agent_files.Note()
        self.random: tuple[float, float] | None = None
        """The mean and standard deviation of random play."""
        self.dominant: tuple[int, float] | None = None
        """An action and its share, if the agent picks little else and is no better than random."""
        self.seconds = 0.0
        """How long the latest evaluation took."""
        self._latest_step: int | None = None

    def on_train_begin(self, logs: Logs) -> None:
        # The file, which may be newer than the checkpoint, says what there is to beat.
        if self._folder.best.exists():
            try:
                self.best = agent_files.read_note(self._folder.best)
            except files.DamagedFile:
                print(f"{self._folder.best} is damaged, and will be replaced.", file=sys.stderr)
        self.on_rest()
        self.on_progress()  # A signal may have cut an evaluation short.

    def on_progress(self) -> None:
        interval = self._settings.eval_interval
        if interval and self.model.step // interval > self.last_step // interval:
            self._evaluate()

    def on_rest(self) -> None:
        if self._checkpointer.saved_step == self.model.step:
            self._save_latest()

    def on_train_end(self, logs: Logs) -> None:
        if not logs["did_abort"] and (self.model.step > self.last_step or self.best.score is None):
            self._evaluate()

    def on_finish(self, did_abort: bool) -> None:
        self.on_rest()

    def _evaluate(self) -> None:
        agent, games, settings = self.model, self._games, self._settings
        try:
            # An episode of the real game is too dear to spend on random play.
            if self.random is None and settings.engine != "pysc2":
                random = score_baseline(
                    "random", games, settings, settings.eval_episodes, settings.seed,
                    Purpose.EVALUATION, [_Observer(self._checkpointer)],
                )  # fmt: skip
                self.random = random.mean, random.std
            began, observer = time.monotonic(), _Observer(self._checkpointer)
            score = score_agent(
                agent, games, settings, settings.eval_episodes,
                purpose=Purpose.EVALUATION, callbacks=[observer],
            ).mean  # fmt: skip
        except _Interrupted:
            return
        self._save_latest()
        if self.best.score is None or score >= self.best.score:
            agent_files.save(agent, self._folder.best, score)
            self.best = agent_files.Note(agent.step, score)
        self.last_step, self.last_score = agent.step, score
        self.dominant = self._find_dominant(observer.actions, score)
        scalars = {f"evaluation/{self._curves.score_tag}": score}
        if self.random:
            scalars[f"evaluation/random_{self._curves.score_tag}"] = self.random[0]
        self._curves.write(scalars)
        self.seconds = time.monotonic() - began

    def _find_dominant(self, actions: Counter[int], score: float) -> tuple[int, float] | None:
        # Good play can be one-sided too: a bird that flies well seldom flaps.
        if not self.model.learner.nb_updates or (self.random and score > sum(self.random)):
            return None
        shares = ((action, count / actions.total()) for action, count in actions.items())
        return next((each for each in shares if each[1] >= _DOMINANT_SHARE), None)

    def _save_latest(self) -> None:
        if self._latest_step != self.model.step:
            agent_files.save(self.model, self._folder.latest)
            self._latest_step = self.model.step

    def get_state(self) -> Logs:
        return {name: getattr(self, name) for name in ("last_step", "last_score", "random")}

    def set_state(self, state: Logs) -> None:
        for name in self.get_state():
            setattr(self, name, state[name])
