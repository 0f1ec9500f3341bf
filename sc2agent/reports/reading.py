"""Finding runs, and reading what a report needs of each."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sc2agent.core.errors import UsageError
from sc2agent.experiment import layering, results
from sc2agent.experiment.comparability import ENGINES, game_title
from sc2agent.experiment.events import read_evaluations
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.results import Results
from sc2agent.experiment.setting_flags import fixed_flags
from sc2agent.experiment.settings import LIMITS, Settings
from sc2agent.experiment.tables import Floats, Series, read_series

_NOT_A_VARIANT = ("env", "engine", "env_option", "seed")


@dataclass(eq=False)
class Run:
    name: str
    settings: Settings
    flags: dict[str, str]
    engine: str
    title: str
    episodes: Series
    evaluations: Series
    clock: Series | None
    """Seconds against steps, if they were kept from the first step on."""
    results: Results | None
    """Only those that belong to the step that the run is at."""
    step: int
    is_finished: bool
    remarks: list[str]

    @property
    def seconds(self) -> float | None:
        return None if self.clock is None else float(self.clock.values[-1])

    def seconds_at(self, steps: Floats) -> Floats:
        assert self.clock is not None
        return np.interp(steps, self.clock.steps, self.clock.values)


def read_runs(paths: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """The runs in or under the paths, and a line for each thing that could not be read."""
    found: dict[str, Path] = {}
    problems = []
    for path in paths:
        folders = list(_find(path, set()))
        if not folders:
            cause = "holds no run" if os.path.isdir(path) else "is not a folder"  # noqa: PTH112
            problems.append(f"{path} {cause}. Name a run's folder, or a folder of runs.")
        for folder in folders:
            found.setdefault(os.path.realpath(folder), folder)
    runs = []
    for path, name in zip(found.values(), _names(list(found.values())), strict=True):
        try:
            runs.append(_read(RunFolder(path), name))
        except Exception as error:  # Whatever a stranger's files raise, the other runs go on.
            problems.append(f"{name}: {error}")
    return runs, problems


def _find(path: Path, seen: set[str]) -> Iterator[Path]:
    """A folder that cannot be listed counts as a run, so that it is named and not passed over."""
    if not os.path.isdir(path) or (real := os.path.realpath(path)) in seen:  # noqa: PTH112
        return
    seen.add(real)
    folder = RunFolder(path)
    try:
        entries = sorted(path.iterdir())
    except OSError:
        yield path
        return
    if {folder.marker.name, folder.episodes.name} & {entry.name for entry in entries}:
        yield path
    for entry in entries:
        if not entry.name.startswith("."):
            yield from _find(entry, seen)


def _names(paths: list[Path]) -> list[str]:
    """Each run's path from the folder that holds them all, so that no page shows a home folder."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
    levels = zip(*(path.parent.parts for path in whole), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["/".join(path.parts[shared:]) for path in whole]


def _read(folder: RunFolder, name: str) -> Run:
    for path in (folder.marker, folder.flags, folder.episodes):
        if not path.is_file():
            raise UsageError(f"{path} is missing.")
    folder.holds_a_run()
    settings, flags = _read_settings(folder)
    if not settings.env:
        raise UsageError(f"{folder.flags} names no game. Restore it from a copy.")
    episodes, ending, remarks = read_series(folder.episodes, "score"), results.read(folder), []
    step = max(folder.saved_step() or 0, int(episodes.steps.max(initial=0)))
    if ending and ending.step < step:
        ending = None
    if ending:
        step = ending.step
        _check_count(folder, episodes, ending)
    is_finished = step >= settings.nb_steps or bool(ending and ending.limits_reached)
    if not is_finished:
        remarks.append(f"unfinished: at step {step:,} of {settings.nb_steps:,}")
    elif ending and ending.limits_reached:
        remarks.append(f"ended by --{' and --'.join(ending.limits_reached)}")
    if ending and ending.cut_by == "--max_seconds":
        remarks.append("its final score is of unfinished episodes, so run `sc2agent test`")
    if not ending and folder.results.exists():
        remarks.append("continued since its last scores on fresh games")
    elif not ending and is_finished:
        remarks.append("no scores on fresh games: repeat its train command to add them")
    engine = _engine(folder, episodes, ending)
    clock, evaluations = _clock(folder, remarks), _evaluations(folder, remarks)
    title = game_title(settings, engine)
    if ending and ending.cut_by:
        remarks.append(f"games cut short by {ending.cut_by}")
    if ending and ending.rules_changed_at:
        remarks.append(f"the simulator's rules changed at step {ending.rules_changed_at:,}")
    if ending and engine.startswith("sim") and ending.rules_version == 1:
        title += ", under the rules of sc2agent 0.1"
    return Run(
        name, settings, flags, engine, title, episodes, evaluations, clock, ending, step,
        is_finished, remarks,
    )  # fmt: skip


def _read_settings(folder: RunFolder) -> tuple[Settings, dict[str, str]]:
    """A run's settings, and those that make it one variant or another, as they would be typed."""
    settings = layering.stored_settings(folder)
    texts = {name.removeprefix("--"): text for name, text in fixed_flags(settings).items()}
    texts |= {name: str(getattr(settings, name) or "") for name in LIMITS}
    texts["target_score"] = "" if settings.target_score is None else str(settings.target_score)
    options = {f"env_option.{key}": str(value) for key, value in settings.rule_options.items()}
    return settings, options | {k: v for k, v in texts.items() if k not in _NOT_A_VARIANT}


def _check_count(folder: RunFolder, episodes: Series, ending: Results) -> None:
    if len(episodes.steps) != ending.nb_episodes:
        raise UsageError(
            f"{folder.episodes} has {len(episodes.steps):,} episodes, and the run played "
            f"{ending.nb_episodes:,}. Rows were added or lost, as when a spreadsheet saves a "
            "very long file. Restore it from a copy."
        )


def _engine(folder: RunFolder, episodes: Series, ending: Results | None) -> str:
    named = {episodes.first_row.get("engine"), ending and ending.engine} - {None}
    if not named and not len(episodes.steps):
        raise UsageError("it is unfinished, and no game has ended yet.")
    if len(named) != 1 or (engine := str(next(iter(named)))) not in ENGINES:
        found = " and ".join(sorted(map(repr, named))) or "none"
        raise UsageError(f"{folder.episodes} must name one known engine, and the run has {found}.")
    return engine


def _evaluations(folder: RunFolder, remarks: list[str]) -> Series:
    try:
        return read_evaluations(folder.tensorboard)
    except UsageError as error:
        remarks.append(f"no evaluations: {error}")
        return Series(np.empty(0), np.empty(0), {})


def _clock(folder: RunFolder, remarks: list[str]) -> Series | None:
    try:
        clock = read_series(folder.clock, "seconds") if folder.clock.is_file() else None
    except UsageError as error:
        remarks.append(f"no times: {error}")
        return None
    if clock is None or len(clock.steps) < 2 or clock.steps[0]:
        remarks.append(f"no times: {folder.clock.name} is missing, or does not begin at step 0")
        return None
    return clock
