"""`sc2agent train`: start a run, or continue the one in --run_dir."""

import dataclasses
import shlex
import sys
from contextlib import closing

from absl import flags

from arcade_envs.errors import UsageError
from sc2agent.cli import flagfiles, framework, layering
from sc2agent.cli.setting_flags import define_settings, to_flag_file
from sc2agent.dqn.adapters import count_actions
from sc2agent.runs.checkpoints import differences, list_checkpoints
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import make_games, names_a_module, title_of
from sc2agent.runs.settings import ADJUSTABLE, Settings

_CODE_FLAGS = ("env", "model", "processor")


def run(arguments: list[str]) -> int:
    settings, folder, is_new = resolve(arguments)
    with closing(make_games(settings, settings.num_envs)) as games:
        count_actions(games)
        framework.load_quietly()
        from sc2agent.runs.train import train

        try:
            result = train(settings, games, folder, to_flag_file(settings), is_new)
        except (KeyboardInterrupt, SystemExit):
            if list_checkpoints(folder.checkpoints):
                again = _command("train", settings, folder, _CODE_FLAGS)
                print(f"Stopped. The run is saved. To continue:\n  {again}", file=sys.stderr)
            raise
        if result.best_score is not None:
            print(
                f"\nBest evaluation on {title_of(settings, games)}: {result.best_score:,.2f} at "
                f"step {result.best_step:,}, over {settings.eval_episodes} episodes."
            )
    longer = max(settings.nb_steps, 2 * result.last_step)
    print(
        f"The run is in {folder.path}. Next:\n"
        f"  {_command('test', settings, folder, ('env', 'processor'))}\n"
        f"  tensorboard --logdir={shlex.quote(str(folder.tensorboard))}\n"
        f"  {_command('train', settings, folder, _CODE_FLAGS)} --nb_steps={longer}"
    )
    return 0


def resolve(arguments: list[str]) -> tuple[Settings, RunFolder, bool]:
    """The settings, the folder, and whether the run is a new one."""
    flag_values = flags.FlagValues()
    flags.DEFINE_string("preset", "", "Named settings from `sc2agent list`.", flag_values)
    text = "Where the run goes, or the run to continue. Default: a new folder under runs/."
    flags.DEFINE_string("run_dir", "", text, flag_values)
    define_settings(flag_values)
    given = flagfiles.read(flag_values, arguments)
    flagfiles.apply(flag_values, given)
    preset = layering.named_preset(flag_values.preset) if flag_values.preset else []
    given = preset + layering.only_settings(given)

    folder = RunFolder(flag_values.run_dir) if flag_values.run_dir else None
    if folder and folder.holds_a_run():
        stored = layering.stored_flags(folder)
        settings = layering.resolve(stored + given)
        _check_unchanged(layering.resolve(stored), settings, folder)
        layering.check_imports_were_asked_for(settings, given, _CODE_FLAGS)
        return settings, folder, False
    settings = layering.resolve(layering.game_defaults(layering.resolve(given)) + given)
    return settings, folder or RunFolder.unused(settings.env), True


def _check_unchanged(stored: Settings, wanted: Settings, folder: RunFolder) -> None:
    adjusted = dataclasses.replace(stored, **{name: getattr(wanted, name) for name in ADJUSTABLE})
    if changes := differences(vars(adjusted), vars(wanted), "--"):
        raise UsageError(
            f"{folder.path} holds a run with other settings:\n"
            + "\n".join(changes)
            + "\nChange them back to continue it, or name a new --run_dir."
        )


def _command(name: str, settings: Settings, folder: RunFolder, needed: tuple[str, ...]) -> str:
    code = [f"--{flag}={value}" for flag in needed if names_a_module(value := vars(settings)[flag])]
    return shlex.join(["sc2agent", name, f"--run_dir={folder.path}", *code])
