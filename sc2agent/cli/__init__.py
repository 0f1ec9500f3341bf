"""The `sc2agent` command. Each subcommand is a module with `run(arguments)`, loaded on use."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sc2agent.core.errors import RunError, UsageError, suggestion

COMMANDS = {
    "check": "Examine a game for what would keep an agent from learning it",
    "train": "Train an agent, or continue a run",
    "test": "Score a run's best agent, or a baseline, on fresh episodes",
    "watch": "Show an agent and what it thinks, in a window or as a GIF or MP4",
    "report": "Compare runs in one HTML page, with PNG and CSV",
    "sweep": "Train variants by seeds on Ray, or search for good settings, then report",
    "export": "Write an agent as one ONNX file, which plays without Keras",
    "play": "Play an arcade game by keyboard",
    "list": "Show the games, models and presets",
    "doctor": "Check the installation, and look for StarCraft II",
    "pysc2": "Run a PySC2 program, on the real game or the simulator",
}
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if command in ("--help", "-h", "help"):
            print("Usage: sc2agent COMMAND [FLAGS]\n")
            print("\n".join(f"  {name:8}{summary}" for name, summary in COMMANDS.items()))
            print("\n`sc2agent COMMAND --help` lists a command's flags.")
            return 0
        if command not in COMMANDS:
            raise UsageError(
                f"There is no command {command!r}.{suggestion(command, COMMANDS)} "
                f"Begin with one of: {', '.join(COMMANDS)}."
            )
        return import_module(f"sc2agent.cli.{command}").run(rest)
    except (UsageError, RunError) as error:
        print(f"sc2agent: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"sc2agent: {error}. Mend that, then repeat the command.", file=sys.stderr)
        return 1
    except MemoryError as error:
        print(f"sc2agent: Out of memory. {error} Lower --memory_limit.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
