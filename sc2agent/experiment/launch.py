"""All that comes before training and needs no Keras, so that bad input is refused at once."""

import math
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from sc2agent.core.errors import RunError, UsageError
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.ram import check_all_fit
from sc2agent.core.spaces import parts_of
from sc2agent.core.trees import named_leaves
from sc2agent.experiment import framework, layering
from sc2agent.experiment.environments import GameMaker, make_games, task_for
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.run import Run, command
from sc2agent.experiment.setting_flags import to_flag_file
from sc2agent.experiment.settings import CODE, Settings, is_used
from sc2agent.replay.sizing import check_long_enough, replay_needs


def resolve(folder: RunFolder | None, *layers: Changes) -> tuple[Settings, bool]:
    """The settings of the run in the folder, or of a new one; and whether it is new."""
    if folder and folder.holds_a_run():
        settings = layering.inherited_settings(folder, *layers, code=CODE)
        layering.check_unchanged(folder, settings)
        return settings, False
    if folder and not any(layer.get("env") for layer in layers):
        raise UsageError(f"{folder.path} holds no run to continue. To start one, add --env=NAME.")
    settings, notes = layering.new_settings(*layers)
    for note in notes:
        print(note, file=sys.stderr)
    check_replay(settings)
    return settings, True


def check_replay(settings: Settings) -> None:
    """The replay checks this too, but only once the games are made, which can take minutes."""
    if is_used("memory_limit", settings.algorithm):
        check_long_enough(
            settings.memory_limit, settings.num_envs, settings.window_length, settings.n_step
        )


def launch(
    settings: Settings,
    named_folder: RunFolder | None,
    is_new: bool,
    began: float,
    make: GameMaker = make_games,
    ray_address: str = "",
    callbacks: Sequence[Any] = (),
    verbose: bool = True,
) -> Run:
    """`ray_address` is for the commands that this suggests."""
    with ExitStack() as stack:
        games = stack.enter_context(closing(make(settings, settings.num_envs)))
        _check_room(settings, games)
        folder = named_folder or RunFolder.create_unused(settings.env)
        stack.enter_context(folder.claimed(to_flag_file(settings), is_new, settings.env))
        stack.enter_context(
            _explained(folder, command("train", settings, folder.path, ray_address))
        )
        framework.load_quietly()
        from sc2agent.experiment.train import Training

        return Training(stack, settings, games, folder, make, began, callbacks, verbose).run()


def _check_room(settings: Settings, games: GameBatch) -> None:
    """By the declared spaces. The agent checks again, with its model, before the first step."""
    parts = named_leaves(parts_of(task_for(settings, games).observation_space)).values()
    frame = sum(math.prod(each.shape) * each.dtype.itemsize for each in parts if each.dtype)
    if is_used("memory_limit", settings.algorithm):
        check_all_fit(replay_needs(settings.memory_limit, frame))


@contextmanager
def _explained(folder: RunFolder, again: str) -> Iterator[None]:
    """Tells the user of a run that stops early what is left of it, and how to go on."""
    try:
        yield
    except KeyboardInterrupt, SystemExit:
        if step := folder.saved_step():
            with suppress(OSError):  # The terminal may be gone.
                print(
                    f"Stopped, and saved at step {step:,}. To continue:\n  {again}", file=sys.stderr
                )
        raise
    except BrokenPipeError, UsageError:
        raise
    except Exception as error:
        cure = ""
        if step := folder.saved_step():
            cure = (
                f"\nThe last checkpoint, at step {step:,}, is intact. Once the cause is gone:"
                f"\n  {again}\nTo change a setting, start a new run with "
                f"--initial_weights={shlex.quote(str(folder.path))}."
            )
        if not isinstance(error, RunError | OSError):
            error.add_note(cure)
            raise
        cause = str(error) if isinstance(error, RunError) else f"{folder.path}: {error}."
        raise RunError(cause + cure) from error
