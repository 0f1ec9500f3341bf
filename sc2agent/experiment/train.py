"""One training run in a claimed folder: act, evaluate, keep the best, save."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from sc2agent.agent.checkpoints import Saver
from sc2agent.agent.curves import ClockTable, EpisodeTable, TensorBoardLogger
from sc2agent.agent.loggers import MetricWindow
from sc2agent.core import files
from sc2agent.core.errors import UsageError
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.seeds import Purpose
from sc2agent.core.signals import HeldSignals
from sc2agent.experiment import agent_files, build, diagnosis, pretrained, results
from sc2agent.experiment.comparability import game_title
from sc2agent.experiment.display import ProgressDisplay
from sc2agent.experiment.environments import GameMaker, engine_of, title_of
from sc2agent.experiment.evaluation import Evaluator
from sc2agent.experiment.filming import log_clip
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.limits import Limits
from sc2agent.experiment.results import Baseline, Results
from sc2agent.experiment.run import Run
from sc2agent.experiment.scoring import BY_THE_CLOCK, Scores, games_for_scoring, play_options
from sc2agent.experiment.scripted import ScriptedScore
from sc2agent.experiment.setting_flags import fixed_flags
from sc2agent.experiment.settings import Settings
from sc2agent.experiment.tables import read_series


class Training:
    def __init__(
        self,
        stack: ExitStack,
        settings: Settings,
        games: GameBatch,
        folder: RunFolder,
        make_games: GameMaker,
        began: float,
        callbacks: Sequence[Any],
        verbose: bool,
    ) -> None:
        """Builds the parts, which `stack` closes. `max_seconds` counts from the time `began`."""
        self.settings, self.games, self.folder = settings, games, folder
        count = games_for_scoring(settings, settings.eval_episodes)
        self.evaluation_games = stack.enter_context(closing(make_games(settings, count)))
        self.script = stack.enter_context(closing(ScriptedScore(settings, self._earlier_script())))
        shipped = pretrained.agent_file(settings, self.evaluation_games, folder)
        self.agent = agent = build.agent_to_train(settings, self.evaluation_games, folder, shipped)

        engine, title = engine_of(games), title_of(settings, games)
        tag = engine if games.engine_label else ""
        self.curves = TensorBoardLogger(folder.tensorboard, settings.log_interval, tag, True)
        recorders = [EpisodeTable(folder.episodes, engine), ClockTable(folder.clock), self.curves]
        options, callbacks = play_options(agent, games, settings), [self.script, *callbacks]
        training = agent.training_loop(games, settings.nb_steps, options, recorders + callbacks)
        self.loop = stack.enter_context(training)

        self.signals = HeldSignals()
        self.evaluator = Evaluator(settings, self.evaluation_games, self.signals)
        self.limits = Limits(settings, self.evaluator, began)
        size = agent.model.count_params()
        heading = f"Training {agent.model.name} ({size:,} weights) on {title} in {folder.path}"
        display = ProgressDisplay(heading, title, agent, settings.nb_steps, self.limits, verbose)
        self.display = stack.enter_context(closing(display))
        self.saver = Saver(
            folder.checkpoints, settings.checkpoint_interval, agent, self.loop,
            {"settings": fixed_flags(settings)}, [self.evaluator, self.limits, self.display],
        )  # fmt: skip
        self.best = agent_files.Note()
        self._latest_step: int | None = None
        self._metrics: dict[str, float] = {}
        """Of the updates before the latest evaluation that followed any."""

    def run(self) -> Run:
        """Trains or continues until a limit is reached. However it ends, the work is saved."""
        self._restore()
        self._window = MetricWindow(self.agent)
        with self.signals:
            try:
                reached = self._train()
                if self.agent.step > self.evaluator.last_step or self.best.score is None:
                    self._evaluate((time.time() + self.limits.deadline) / 2)
                self._save()
            except BaseException:
                if not self.signals.is_forced and self.saver.rescue():
                    with suppress(OSError):
                        self._save_latest()
                raise
        return self._finish(reached)

    def _train(self) -> list[str]:
        """Returns the limits that ended it before `nb_steps`."""
        agent, limits = self.agent, self.limits
        with self.loop.running():
            while True:
                if self.evaluator.is_due(agent.step):
                    self._evaluate(limits.end_of_training)
                if agent.step:  # A new run takes one step at least, so that it can be saved.
                    reached = limits.reached()
                    if reached or agent.step >= self.settings.nb_steps or agent.stop_training:
                        break
                    if self.saver.is_due():
                        self._save()
                    if self.settings.initial_weights and not self.evaluator.last_step:
                        self._evaluate(limits.end_of_training)  # The start is the one to beat.
                        continue
                    self.signals.obey()
                    self.display.update()
                step = self.loop.tick()
                limits.nb_episodes += len(step.episodes)
                self.display.scores.extend(episode.score for episode in step.episodes)
        self.display.update(is_last=True)
        return reached

    def _evaluate(self, until: float) -> None:
        self.agent.check_sound()
        self._metrics |= {k: v for k, v in self._window.read().items() if not math.isnan(v)}
        self._save_latest()  # First, since a game may take the whole process down.
        scores, random = self.evaluator.evaluate(self.agent, until), self.evaluator.random
        # Episodes that the clock cut short are no match for whole ones.
        is_fair = scores.cut_by != BY_THE_CLOCK
        to_beat = None if self.best.is_cut else self.best.score
        is_best = to_beat is None or (is_fair and scores.mean >= to_beat)
        if is_best:
            self._keep_as_best(self.agent, scores)
        scalars = {self.curves.score_tag: scores.mean, "capped": scores.capped / len(scores.scores)}
        scalars |= {f"random_{self.curves.score_tag}": random[0]} if random else {}
        self.curves.write({f"evaluation/{tag}": value for tag, value in scalars.items()})
        self.display.show_evaluation(scores, self.evaluator, is_best)

    def _keep_as_best(self, agent: Any, scores: Scores) -> None:
        is_cut = scores.cut_by == BY_THE_CLOCK
        self.best = agent_files.save(agent, self.folder.best, scores.mean, is_cut)

    def _save(self) -> None:
        self.saver.save()
        self._save_latest()

    def _save_latest(self) -> None:
        if self._latest_step != self.agent.step:
            agent_files.save(self.agent, self.folder.latest)
            self._latest_step = self.agent.step

    def _restore(self) -> None:
        self.saver.restore(self.settings.nb_steps)
        # The file, which may be newer than the checkpoint, says what there is to beat.
        if self.folder.best.exists():
            try:
                self.best = agent_files.read_note(self.folder.best)
            except files.DamagedFile:
                print(f"{self.folder.best} is damaged, and will be replaced.", file=sys.stderr)
        if self.saver.rules_changed:
            self.evaluator.random = self.evaluator.last_score = None
            self.evaluator.rules_changed_at = self.agent.step
            if self.best.score is not None:
                best = build.stored_agent(self.settings, self.evaluation_games, self.folder.best)
                self._keep_as_best(best, self.evaluator.score(best, self.limits.deadline))

    def _finish(self, reached: list[str]) -> Run:
        """Scores the best agent on episodes that played no part in picking it."""
        agent, evaluator, folder = self.agent, self.evaluator, self.folder
        agent_files.load_into(agent, folder.best)
        fresh = evaluator.score(agent, self.limits.end_of_scoring, Purpose.TESTING)
        count = self.settings.eval_episodes
        random = evaluator.random and Baseline(evaluator.random[0], nb_episodes=count)
        baselines = {"random": random, "scripted": self.script.result()}
        ending = Results(
            agent.step, self.limits.nb_episodes, reached, engine_of(self.games), self.best.step,
            fresh.scores, fresh.capped, {name: each for name, each in baselines.items() if each},
            fresh.cut_by, self.games.rules_version, evaluator.rules_changed_at,
        )  # fmt: skip
        results.write(folder, ending)
        picture = _draw(folder, self.settings, ending, self.script.exists)
        log_clip(agent, self.settings, self.evaluation_games, self.curves)
        return Run(
            folder.path, self.settings, title_of(self.settings, self.games), agent.step,
            agent.learner.nb_updates, reached, self.best.step, self.best.score or 0.0, fresh,
            picture, self._verdict(fresh), ending.engine,
        )  # fmt: skip

    def _verdict(self, fresh: Scores) -> str:
        agent, random = self.agent, self.evaluator.random
        if not random or not diagnosis.has_failed(fresh, random, self.settings):
            return ""
        scores = returns = np.empty(0)
        with suppress(UsageError):  # The run is whole even if its table was spoilt.
            scores, returns = (
                read_series(self.folder.episodes, c).values for c in ("score", "return")
            )
        policy = dict(zip(agent.policy.metrics_names, agent.policy.metrics, strict=True))
        return diagnosis.verdict(fresh, random, diagnosis.Evidence(
            self.settings, agent.step, agent.learner.nb_updates, scores, returns,
            self._metrics | policy, self.evaluator.dominant,
        ))  # fmt: skip

    def _earlier_script(self) -> Baseline | None:
        with suppress(files.DamagedFile):
            earlier = results.read(self.folder)
            if earlier and earlier.rules_version == self.games.rules_version:
                script = earlier.baselines.get("scripted")
                return script if script and (script.nb_episodes or script.is_lower_bound) else None
        return None


def _draw(folder: RunFolder, settings: Settings, ending: Results, has_script: bool) -> Path | None:
    """The run is whole without its picture, so whatever goes wrong here is only a note."""
    remarks = []
    if settings.engine == "pysc2":
        remarks.append("no baselines: they would cost episodes of the real game")
    elif has_script and "scripted" not in ending.baselines:
        remarks.append("scripted play: not measured in so short a run")
    if ending.rules_changed_at:
        remarks.append(f"the simulator's rules changed at step {ending.rules_changed_at:,}")
    try:
        from sc2agent.experiment.score_chart import save_picture

        folder.picture.unlink(missing_ok=True)
        save_picture(folder, game_title(settings, ending.engine), ending, remarks)
    except Exception as error:
        print(f"The run is saved, but its picture could not be drawn: {error}", file=sys.stderr)
        return None
    return folder.picture
