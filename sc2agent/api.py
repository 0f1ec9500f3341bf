"""`sc2agent.check`, `train`, `load`, `export` and `report`. The command line calls these."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from sc2agent.core.errors import UsageError
from sc2agent.experiment import checking, exporting, flagfiles, layering, pretrained
from sc2agent.experiment.environments import GameMaker, make_games
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.launch import launch, resolve
from sc2agent.experiment.player import Player

type AnyPath = str | PathLike[str]
_OF_THE_COMMAND = ("run_dir", "preset", "ray_address")


def check(*, seconds: float = checking.SECONDS, **settings: Any) -> checking.Checkup:
    """Examines a game. Print the result, or read its `is_sound` and `findings`."""
    if others := [name for name in settings if name not in checking.SETTINGS]:
        raise UsageError(f"A check takes {', '.join(checking.SETTINGS)}, and not {others[0]}.")
    resolved, _ = layering.new_settings({}, layering.from_keywords(settings))
    return checking.check(resolved, seconds)


def train(
    *,
    run_dir: AnyPath | None = None,
    preset: str | None = None,
    flagfile: AnyPath | Sequence[AnyPath] = (),
    ray_address: str | None = None,
    dry_run: bool = False,
    callbacks: Sequence[Any] = (),
    verbose: bool = True,
    began: float | None = None,
    **settings: Any,
) -> Any:
    """Trains an agent, or continues the run in `run_dir`. Any flag of `train` is a keyword.

    Returns the Run or, with `dry_run`, only its Settings. `max_seconds` counts from the time
    `began`, by default this call's.
    """
    began = began or time.time()
    paths = [flagfile] if isinstance(flagfile, str | PathLike) else flagfile
    lines = [line for path in paths for line in flagfiles.read_file(Path(path).expanduser())]
    filed = {line.name: line.value for line in lines if line.name in _OF_THE_COMMAND}
    run_dir, ray_address = run_dir or filed.get("run_dir"), ray_address or filed.get("ray_address")
    folder = RunFolder(run_dir) if run_dir else None
    named = layering.preset(preset or filed.get("preset"))
    given = (
        layering.parse(line for line in lines if line.name not in _OF_THE_COMMAND),
        layering.from_keywords(settings),
    )
    if not (folder and folder.holds_a_run()):
        named = pretrained.beneath(named, *given)
    resolved, is_new = resolve(folder, named, *given)
    if dry_run:
        return resolved
    with _game_maker(ray_address) as make:
        return launch(resolved, folder, is_new, began, make, ray_address or "", callbacks, verbose)


def load(run_dir: AnyPath | None = None, *, agent: str | None = None, **settings: Any) -> Player:
    """A run's best agent; or, for `env`, the one that ships, or `agent="random"` or "scripted"."""
    agent = agent or (None if run_dir else "pretrained")
    return Player(run_dir, agent, layering.from_keywords(settings))


def export(
    run_dir: AnyPath | None = None,
    *,
    out: AnyPath,
    compared_steps: int = exporting.COMPARED_STEPS,
    **settings: Any,
) -> str:
    """Writes the agent that `load` would give as an ONNX file. Returns how to play that."""
    return exporting.export(load(run_dir, **settings), out, compared_steps)


def report(*run_dirs: AnyPath, out: AnyPath = "report.html") -> None:
    """Writes the report on every run in or under the folders, and prints its gist."""
    from sc2agent.reports.summary import report_on

    report_on([Path(each).expanduser() for each in run_dirs], Path(out).expanduser())


@contextmanager
def _game_maker(ray_address: str | None) -> Iterator[GameMaker]:
    if not ray_address:
        yield make_games
        return
    from sc2agent.cluster.connection import connected
    from sc2agent.cluster.remote_games import make_remote_games

    with connected(ray_address):
        yield make_remote_games
