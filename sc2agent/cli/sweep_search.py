"""`sc2agent sweep --search`: try sampled settings, then train the best again on fresh seeds."""

import shlex
import statistics
import sys
from pathlib import Path
from typing import Any

from sc2agent.cli import ranges, sweep_runs
from sc2agent.cli.variants import Variant
from sc2agent.core import files
from sc2agent.core.errors import RunError, UsageError
from sc2agent.experiment import results, search
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.search import Leg, Search, trial_name
from sc2agent.experiment.setting_flags import to_flag_file
from sc2agent.experiment.settings import Settings

BOOKS = "search.db"


def run(values: Any, given: Changes, root: Path) -> None:
    space, corners = ranges.read_space(values.search, values.vary, values.preset, given)
    corners[0].seeded(1 + values.seeds)  # It refuses a last seed that is out of range.
    if not (root / BOOKS).exists() and any(not p.name.startswith(".") for p in root.glob("*")):
        raise UsageError(f"{root} is not empty, and holds no search. Name a new --run_dir.")
    sweep_runs.check_games(corners, values.ray_address)
    for note in dict.fromkeys(note for corner in corners for note in corner.notes):
        print(note, file=sys.stderr)
    with sweep_runs.workers(root, values.ray_address, values.cpus_per_run) as workers:
        if not (root / BOOKS).exists():  # A refused range must leave the folder free for another.
            workers.rehearse({corner.name: corner.settings for corner in corners})
        workers.hold_folder()
        seed = corners[0].settings.seed
        with search.opened(root / BOOKS, space, values.trials, seed) as books:
            print(f"{books.nb_ended} of {values.trials} trials in {root} have ended.", flush=True)
            try:
                if not books.is_over:
                    _try_all(books, workers, values.trials)
            finally:
                books.write_table(root / "trials.csv", _engine(root))
            if not (winner := books.winner):
                raise RunError(
                    f"No trial finished. {root}/trial-*/seed-{seed}.log say why. Once the cause "
                    "is gone, repeat the command."
                )
            name, found = trial_name(winner.number), books.describe(winner.number)
        settings = space.settle(winner.params)
        with files.replacing(root / "best.cfg") as draft:
            draft.write_text(to_flag_file(settings), encoding="utf-8")
        print(f"The best is {name}, with {found}. It now trains on fresh seeds.", flush=True)
        seeded = Variant(name, settings, []).seeded(1 + values.seeds)[1:]
        runs = {_run_name(name, each): each for each in seeded}
        failed = workers.train(sweep_runs.unfinished(root, runs))
    sweep_runs.report(root, [*runs], failed)
    _tell_of(root, [*runs], found, winner.value or 0.0)


def _run_name(trial: str, settings: Settings) -> str:
    return f"{trial}/seed-{settings.seed}"


def _try_all(books: Search, workers: sweep_runs.Workers, nb_trials: int) -> None:
    """Only as many as there are workers begin at once, so that the rest learn from their scores."""
    legs: dict[str, Leg] = {}

    def next_run() -> tuple[str, Settings] | None:
        if not (leg := books.next_leg()):
            return None
        legs[name := _run_name(trial_name(leg.number), leg.settings)] = leg
        return name, leg.settings

    for name, ended in workers.performing(next_run):
        leg = legs.pop(name)
        if isinstance(ended, Exception):
            books.fail(leg.number)
            news = f"FAILED. {ended}"
        else:
            news = f"{str(ended).removesuffix('.')}: {books.record(leg, ended.fresh.mean)}."
        count, trial = f"{books.nb_ended}/{nb_trials}", trial_name(leg.number)
        print(f"[{count}] {trial} {books.describe(leg.number)}: {news}", flush=True)


def _engine(root: Path) -> str:
    endings = (results.read(RunFolder(path.parent)) for path in root.glob("*/*/results.json"))
    return next((each.engine for each in endings if each), "")


def _tell_of(root: Path, runs: list[str], found: str, in_search: float) -> None:
    endings = [each for name in runs if (each := results.read(RunFolder(root / name)))]
    means, flag_file = [each.mean for each in endings], shlex.quote(str(root / "best.cfg"))
    where = " on the simulator" if endings[0].engine.startswith("sim") else ""
    print(
        f"\nBest settings: {found}\n"
        f"On fresh seeds they score {statistics.fmean(means):,.2f}{where} "
        f"({', '.join(f'{mean:,.2f}' for mean in means)}). The search's own {in_search:,.2f} "
        "picked them, so it is partly luck.\n"
        f"Every trial is in {root / 'trials.csv'}. Next:\n  sc2agent train --flagfile={flag_file}"
    )
