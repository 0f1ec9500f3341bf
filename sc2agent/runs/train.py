"""One training run, from settings to a folder."""

import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sc2agent.core import files
from sc2agent.core.game_batch import GameBatch
from sc2agent.dqn.agent import DQNAgent
from sc2agent.dqn.callbacks import Callback
from sc2agent.dqn.curves import ClockTable, EpisodeTable, TensorBoardLogger
from sc2agent.runs import agent_files, results
from sc2agent.runs.assembly import new_agent
from sc2agent.runs.checkpoints import Checkpointer
from sc2agent.runs.clips import log_clip
from sc2agent.runs.evaluation import Evaluator
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import MINIGAME_IDS, engine_of, make_games, title_of
from sc2agent.runs.limits import Limits
from sc2agent.runs.progress import ProgressDisplay
from sc2agent.runs.results import Baseline
from sc2agent.runs.rules import game_title
from sc2agent.runs.scoring import Scores, games_for_scoring, play_options, score_agent
from sc2agent.runs.scripted import ScriptedScore
from sc2agent.runs.settings import Settings


class Result(NamedTuple):
    step: int
    nb_updates: int
    limits_reached: list[str]
    best: agent_files.Note
    fresh: Scores
    """Of the best agent, on episodes that played no part in picking it."""
    picture: Path | None
    """None if it could not be drawn."""


def train(
    settings: Settings,
    games: GameBatch,
    folder: RunFolder,
    fixed_flags: Mapping[str, str],
    *,
    make_games: Callable[[Settings, int], GameBatch] = make_games,
    began: float | None = None,
) -> Result:
    """Trains or continues in a claimed folder, until a limit is reached.

    `make_games` makes those for evaluations. `began` is the time that `max_seconds` counts from.
    """
    agent = new_agent(settings, games)
    if settings.initial_weights and folder.saved_step() is None:
        load_initial_weights(agent, Path(settings.initial_weights).expanduser())
    title, engine = title_of(settings, games), engine_of(games)
    size = agent.model.count_params()
    heading = f"Training {agent.model.name} ({size:,} weights) on {title} in {folder.path}"
    count = games_for_scoring(settings, settings.eval_episodes)
    with (
        closing(make_games(settings, count)) as evaluation_games,
        closing(ScriptedScore(settings, _earlier_script(folder))) as script,
    ):
        checkpointer = Checkpointer(folder.checkpoints, settings.checkpoint_interval, fixed_flags)
        tag = engine if settings.env in MINIGAME_IDS else ""
        curves = TensorBoardLogger(folder.tensorboard, settings.log_interval, tag)
        evaluator = Evaluator(settings, evaluation_games, folder, curves, checkpointer)
        limits = Limits(settings, evaluator, began)
        callbacks: list[Callback] = [
            checkpointer,
            EpisodeTable(folder.episodes, engine),
            ClockTable(folder.clock),
            curves,
            script,
            evaluator,
            limits,
            ProgressDisplay(heading, title, evaluator, limits, checkpointer),
        ]
        agent.fit(
            games, settings.nb_steps, callbacks=callbacks, verbose=0, keep_history=False,
            **play_options(settings),
        )  # fmt: skip
        reached = limits.reached
        agent_files.load_into(agent, folder.best)
        fresh = score_agent(agent, evaluation_games, settings, settings.eval_episodes)
        random = Baseline(evaluator.random[0]) if evaluator.random else None
        baselines = {"random": random, "scripted": script.result()}
        closing_results = results.Results(
            agent.step, limits.nb_episodes, reached, engine, evaluator.best.step, *fresh,
            {name: each for name, each in baselines.items() if each},
        )  # fmt: skip
        results.write(folder, closing_results)
        picture = _draw(folder, settings, closing_results, script.exists)
        log_clip(agent, settings, evaluation_games, folder.tensorboard)
    return Result(agent.step, agent.learner.nb_updates, reached, evaluator.best, fresh, picture)


def _earlier_script(folder: RunFolder) -> Baseline | None:
    try:
        earlier = results.read(folder)
    except files.DamagedFile:
        return None
    return earlier.baselines.get("scripted") if earlier else None


def _draw(
    folder: RunFolder, settings: Settings, ending: results.Results, has_script: bool
) -> Path | None:
    """The run is whole without its picture, so whatever goes wrong here is only a note."""
    remarks = []
    if settings.engine == "pysc2":
        remarks.append("no baselines: they would cost episodes of the real game")
    elif has_script and "scripted" not in ending.baselines:
        remarks.append("scripted play: not measured in so short a run")
    try:
        from sc2agent.runs.picture import save_picture

        folder.picture.unlink(missing_ok=True)
        save_picture(folder, game_title(settings, ending.engine), ending, remarks)
    except Exception as error:
        print(f"The run is saved, but its picture could not be drawn: {error}", file=sys.stderr)
        return None
    return folder.picture


def load_initial_weights(agent: DQNAgent, source: Path) -> None:
    if source.is_dir():
        agent_files.load_into(agent, RunFolder(source).agent_file())
    else:
        agent.load_weights(source)
