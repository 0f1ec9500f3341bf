"""One training run, from settings to a folder."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from arcade_envs.batch import GameBatch
from sc2agent.dqn.agent import DQNAgent
from sc2agent.dqn.callbacks import Callback
from sc2agent.dqn.curves import EpisodeTable, TensorBoardLogger
from sc2agent.runs import agent_files
from sc2agent.runs.assembly import new_agent
from sc2agent.runs.checkpoints import Checkpointer
from sc2agent.runs.evaluation import Evaluator
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import MINIGAME_IDS, engine_of, make_games, title_of
from sc2agent.runs.limits import Limits
from sc2agent.runs.progress import ProgressDisplay
from sc2agent.runs.scoring import Scores, games_for_scoring, play_options, score_agent
from sc2agent.runs.settings import Settings


class Result(NamedTuple):
    step: int
    nb_updates: int
    limits_reached: list[str]
    best: agent_files.Note
    fresh: Scores
    """Of the best agent, on episodes that played no part in picking it."""


def train(
    settings: Settings,
    games: GameBatch,
    folder: RunFolder,
    fixed_flags: Mapping[str, str],
) -> Result:
    """Trains or continues in a claimed folder, until a limit is reached."""
    agent = new_agent(settings, games)
    if settings.initial_weights and folder.saved_step() is None:
        _load_initial_weights(agent, Path(settings.initial_weights).expanduser())
    title, engine = title_of(settings, games), engine_of(games)
    size = agent.model.count_params()
    heading = f"Training {agent.model.name} ({size:,} weights) on {title} in {folder.path}"
    count = games_for_scoring(settings, settings.eval_episodes)
    with closing(make_games(settings, count)) as evaluation_games:
        checkpointer = Checkpointer(folder.checkpoints, settings.checkpoint_interval, fixed_flags)
        tag = engine if settings.env in MINIGAME_IDS else ""
        curves = TensorBoardLogger(folder.tensorboard, settings.log_interval, tag)
        evaluator = Evaluator(settings, evaluation_games, folder, curves, checkpointer)
        limits = Limits(settings, evaluator)
        callbacks: list[Callback] = [
            checkpointer,
            EpisodeTable(folder.episodes, engine),
            curves,
            evaluator,
            limits,
            ProgressDisplay(heading, title, evaluator, limits, checkpointer),
        ]
        agent.fit(
            games, settings.nb_steps, callbacks=callbacks, verbose=0, keep_history=False,
            **play_options(settings),
        )  # fmt: skip
        reached = limits.reached() if agent.stop_training else []
        agent_files.load_into(agent, folder.best)
        fresh = score_agent(agent, evaluation_games, settings, settings.eval_episodes)
    return Result(agent.step, agent.learner.nb_updates, reached, evaluator.best, fresh)


def _load_initial_weights(agent: DQNAgent, source: Path) -> None:
    if source.is_dir():
        agent_files.load_into(agent, RunFolder(source).agent_file())
    else:
        agent.load_weights(source)
