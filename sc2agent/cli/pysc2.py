"""Runs an unmodified PySC2 program, on the real game or with the simulator standing in."""

import atexit
import gc
import importlib.util
import os
import runpy
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from absl import flags

from sc2agent.core.errors import UsageError
from sc2agent.core.optional import require
from sc2agent.experiment import flagfiles
from sc2agent.starcraft.custom import minigame_from
from sc2agent.starcraft.game import repair
from sc2agent.starcraft.game.install import find_install
from sc2agent.starcraft.map_files import read_map_file

_USAGE = "sc2agent pysc2 [--engine=sim|pysc2] [--env=FILE.toml] -- MODULE_OR_SCRIPT [ITS ARGUMENTS]"


def run(arguments: list[str]) -> int:
    flag_values = flags.FlagValues()
    engine = flags.DEFINE_enum(
        "engine",
        "pysc2",
        ["sim", "pysc2"],
        "The installed game, or the simulator in its place. After the flags, write -- and "
        "then a module or a script with its arguments.",
        flag_values=flag_values,
    )
    text = "A map's TOML file, for --engine=sim. The program knows NAME.toml as the map NAME."
    maps = flags.DEFINE_multi_string("env", [], text, flag_values)
    if "--" not in arguments and not all(word.startswith("-") for word in arguments):
        raise UsageError(f"Put -- before the program: {_USAGE}")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    flagfiles.parse(flag_values, arguments[:split])
    command = arguments[split + 1 :]
    if not command:
        raise UsageError(f"Name the program to run: {_USAGE}")
    require("pysc2", "This command")
    is_script = _locate(command[0])
    files = [read_map_file(name) for name in maps.value or ()]
    for file in files:
        minigame_from(file)
        if engine.value != "sim":
            raise UsageError(f"The real game cannot play {file}. Add --engine=sim.")

    # Removed at exit and no sooner, since the program's threads may outlive its main module.
    scratch = Path(tempfile.mkdtemp(prefix="sc2agent-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    if engine.value == "sim":
        from sc2agent.starcraft.server.stand_in import add_map, create_stand_in

        install = create_stand_in(scratch / "StarCraftII")
        os.environ["SC2PATH"] = str(install.root)
        for file in files:
            add_map(install, file)
    if find_install().is_stand_in:
        print(
            "sc2agent: the simulator stands in for StarCraft II. Every score below is its own.",
            file=sys.stderr,
        )
    names = [file.stem for file in files]
    repair.register_minigames(names)
    _repair_in_child_processes(scratch, names)

    from pysc2.lib.remote_controller import RequestError  # importable only after the repair

    sys.argv = command
    try:
        if is_script:
            runpy.run_path(command[0], run_name="__main__")
        else:
            runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    except RequestError as refusal:
        reason = refusal.res.error_details or str(refusal)
    except OSError:  # the program's own, which our dispatcher would cut down to one line
        traceback.print_exc()
        return 1
    else:
        return 0
    gc.collect()  # closes the refused environment, whose logging would bury the reason
    raise UsageError(reason)


def _locate(program: str) -> bool:
    """Sets the import path as `python` would. True for a script, False for a module."""
    if Path(program).is_file():
        sys.path.insert(0, str(Path(program).resolve().parent))
        return True
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = not program.endswith(".py") and importlib.util.find_spec(program) is not None
    except ImportError, ValueError:
        found = False
    if not found:
        raise UsageError(
            f"{program!r} is neither a file nor a module. "
            "Name one as you would after `python` or `python -m`, such as pysc2.bin.agent."
        )
    return False


def _repair_in_child_processes(folder: Path, minigames: list[str]) -> None:
    """Python imports `sitecustomize` as it starts, so workers of the program get PySC2 too."""
    source = Path(repair.__file__).read_text()
    calls = f"repair_pysc2()\nregister_minigames({minigames!a})"
    (folder / "sitecustomize.py").write_text(f"{source}\n{calls}\n")
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), inherited]))
