"""One training run, from settings to a folder."""

from contextlib import ExitStack, closing
from pathlib import Path

from arcade_envs.batch import GameBatch
from sc2agent.dqn.callbacks import Callback
from sc2agent.dqn.curves import EpisodeTable, TensorBoardLogger
from sc2agent.runs.assembly import new_agent
from sc2agent.runs.checkpoints import Checkpointer, list_checkpoints
from sc2agent.runs.evaluation import Deadline, Evaluator
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import MINIGAME_IDS, engine_of, make_games, title_of
from sc2agent.runs.progress import ProgressDisplay
from sc2agent.runs.scoring import games_for_scoring, play_options
from sc2agent.runs.settings import Settings


def train(
    settings: Settings, games: GameBatch, folder: RunFolder, flags_text: str, is_new: bool
) -> Evaluator:
    """Trains or continues until a limit is reached. The evaluator knows how it went."""
    agent = new_agent(settings, games)
    if settings.initial_weights and not list_checkpoints(folder.checkpoints):
        source = Path(settings.initial_weights).expanduser()
        agent.load_weights(RunFolder(source).agent_file() if source.is_dir() else source)
    title, engine = title_of(settings, games), engine_of(games)
    with ExitStack() as stack:
        count = games_for_scoring(settings, settings.eval_episodes)
        evaluation_games = stack.enter_context(closing(make_games(settings, count)))
        stack.enter_context(folder.claimed(flags_text, is_new))
        checkpointer = Checkpointer(folder.checkpoints, settings.checkpoint_interval)
        curves = TensorBoardLogger(
            folder.tensorboard,
            settings.log_interval,
            engine if settings.env in MINIGAME_IDS else "",
        )
        evaluator = Evaluator(
            settings, evaluation_games, folder, curves, lambda: checkpointer.signal
        )
        callbacks: list[Callback] = [
            checkpointer,
            EpisodeTable(folder.episodes, engine),
            curves,
            evaluator,
            ProgressDisplay(title, evaluator, settings.max_seconds),
        ]
        if settings.max_seconds:
            callbacks.append(Deadline(settings.max_seconds, evaluator))
        weights = agent.model.count_params()
        print(f"Training {agent.model.name} ({weights:,} weights) on {title} in {folder.path}")
        agent.fit(
            games, settings.nb_steps, callbacks=callbacks, verbose=0, keep_history=False,
            **play_options(settings),
        )  # fmt: skip
    return evaluator
