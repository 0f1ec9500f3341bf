"""`sc2agent train`: start a run, or continue the one in --run_dir."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from absl import flags

from sc2agent.cli import flagfiles, framework, layering
from sc2agent.cli.flagfiles import Assignment
from sc2agent.cli.setting_flags import define_settings, fixed_flags, to_flag_file
from sc2agent.core.errors import RunError, UsageError
from sc2agent.core.from_gymnasium import count_actions
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import GameMaker, make_games, names_a_module, title_of
from sc2agent.runs.settings import Settings

if TYPE_CHECKING:
    from sc2agent.runs.train import Result

_CODE_FLAGS = ("env", "model", "processor")
_PLAYER_FLAGS = ("env", "processor")
_LIFTED = {"target_score": "--target_score=", "max_episodes": "--max_episodes=0"}


def run(arguments: list[str]) -> int:
    flag_values = _define_flags()
    given = flagfiles.read(flag_values, arguments)
    flagfiles.apply(flag_values, given)
    with flagfiles.tracing_to_files(given):
        settings, folder, is_new = _resolve(flag_values, given)
        layering.check_replay(settings)
        with _game_maker(flag_values.ray_address) as make:
            train_in(folder, settings, is_new, make, flag_values.ray_address)
    return 0


def train_in(
    named_folder: RunFolder | None,
    settings: Settings,
    is_new: bool,
    make: GameMaker = make_games,
    ray_address: str = "",
    began: float | None = None,
) -> str:
    """Returns a sentence on the outcome. `ray_address` is for the commands that this suggests."""
    with closing(make(settings, settings.num_envs)) as games:
        count_actions(games)
        folder = named_folder or RunFolder.create_unused(settings.env)
        again = _command("train", settings, folder, _CODE_FLAGS, ray_address=ray_address)
        with folder.claimed(to_flag_file(settings), is_new), _explained(folder, again):
            framework.load_quietly()
            from sc2agent.runs.train import train

            result = train(
                settings, games, folder, fixed_flags(settings), make_games=make, began=began
            )
        title = title_of(settings, games)
        _summarize(result, title, settings, folder, again)
    return f"{result.fresh.mean:,.2f} on fresh episodes of {title}, after {result.step:,} steps."


def _define_flags() -> flags.FlagValues:
    flag_values = flags.FlagValues()
    flags.DEFINE_string("preset", "", "Named settings from `sc2agent list`.", flag_values)
    text = "Where the run goes, or the run to continue. Default: a new folder under runs/."
    flags.DEFINE_string("run_dir", "", text, flag_values)
    # Not a setting, so a run neither stores it nor can name an address to connect to.
    text = "Play the games on Ray workers: local, auto, or a cluster's HOST:PORT."
    flags.DEFINE_string("ray_address", "", text, flag_values)
    define_settings(flag_values)
    return flag_values


@contextmanager
def _game_maker(ray_address: str) -> Iterator[GameMaker]:
    if not ray_address:
        yield make_games
        return
    from sc2agent.cluster.connection import connected
    from sc2agent.cluster.games import make_remote_games

    with connected(ray_address):
        yield make_remote_games


def _resolve(
    flag_values: flags.FlagValues, given: list[Assignment]
) -> tuple[Settings, RunFolder | None, bool]:
    """The settings, the folder if one is named, and whether the run is a new one."""
    preset = layering.named_preset(flag_values.preset) if flag_values.preset else []
    given = layering.only_settings(given)
    folder = RunFolder(flag_values.run_dir) if flag_values.run_dir else None
    if folder and folder.holds_a_run():
        settings = layering.resolve(layering.stored_flags(folder) + preset + given)
        layering.check_unchanged(folder, settings)
        layering.check_imports_were_asked_for(settings, preset + given, _CODE_FLAGS)
        return settings, folder, False
    if folder and not layering.resolve(preset + given).env:
        raise UsageError(f"{folder.path} holds no run to continue. To start one, add --env=NAME.")
    settings, notes = layering.new_settings(preset, given)
    for note in notes:
        print(note, file=sys.stderr)
    return settings, folder, True


@contextmanager
def _explained(folder: RunFolder, again: str) -> Iterator[None]:
    """Tells the user of a run that stops early what is left of it, and how to go on."""
    try:
        yield
    except KeyboardInterrupt, SystemExit:
        if step := folder.saved_step():
            print(f"Stopped, and saved at step {step:,}. To continue:\n  {again}", file=sys.stderr)
        raise
    except BrokenPipeError:
        raise
    except (RunError, OSError) as error:
        message = str(error) if isinstance(error, RunError) else f"{folder.path}: {error}."
        if step := folder.saved_step():
            message += (
                f"\nThe last checkpoint, at step {step:,}, is intact. Once the cause is gone:"
                f"\n  {again}\nTo change a setting, start a new run with "
                f"--initial_weights={shlex.quote(str(folder.path))}."
            )
        raise RunError(message) from error


def _summarize(
    result: Result, title: str, settings: Settings, folder: RunFolder, again: str
) -> None:
    print()
    if not result.nb_updates:
        print(f"Nothing was learned: --nb_steps_warmup is {settings.nb_steps_warmup:,}.")
    if result.limits_reached:
        print(f"Ended at step {result.step:,} by --{' and --'.join(result.limits_reached)}.")
    more = [_LIFTED[name] for name in result.limits_reached if name in _LIFTED]
    if result.step >= settings.nb_steps:
        more.append(f"--nb_steps={2 * settings.nb_steps}")
    picture = f", and its picture is {result.picture}" if result.picture else ""
    path = f"./{folder.path}" if str(folder.path).startswith("-") else str(folder.path)
    print(
        f"Best agent on {title}: step {result.best.step:,}. It scored {result.best.score:,.2f} "
        f"in evaluation, and {result.fresh.mean:,.2f} on {settings.eval_episodes} fresh episodes.\n"
        f"The run is in {folder.path}{picture}. Next:\n"
        f"  {_command('watch', settings, folder, _PLAYER_FLAGS)}\n"
        f"  {_command('test', settings, folder, _PLAYER_FLAGS)}\n"
        f"  sc2agent report {shlex.quote(path)} --out={shlex.quote(f'{path}/report.html')}\n"
        f"  tensorboard --logdir={shlex.quote(str(folder.tensorboard))}\n"
        f"  {' '.join([again, *more])}"
    )


def _command(
    name: str, settings: Settings, folder: RunFolder, needed: tuple[str, ...], **more: str
) -> str:
    code = {flag: value for flag in needed if names_a_module(value := getattr(settings, flag))}
    values = {"run_dir": str(folder.path)} | code | {k: v for k, v in more.items() if v}
    return " ".join([f"sc2agent {name}", *(f"--{k}={shlex.quote(v)}" for k, v in values.items())])
