"""`sc2agent sweep`: train variants by seeds on Ray, and report on them."""

import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from sc2agent import api
from sc2agent.cli.variants import Variant, list_variants, refusal
from sc2agent.core import files
from sc2agent.core.errors import RunError, UsageError
from sc2agent.experiment import flagfiles, layering
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.setting_flags import define, define_settings, whole_number
from sc2agent.experiment.settings import LIMITS, Settings

if TYPE_CHECKING:
    from sc2agent.cli.sweep_worker import Run

_SECONDS_BETWEEN_NEWS = 20.0


def run(arguments: list[str]) -> int:
    flag_values = _define_flags()
    lines = flagfiles.parse(flag_values, arguments)
    if not flag_values.run_dir:
        raise UsageError("Name a folder for the sweep's runs, such as --run_dir=runs/ablation.")
    root = Path(flag_values.run_dir).expanduser()
    if root.is_file() or RunFolder(root).marker.exists():
        raise UsageError(f"{root} is a file or a single run. Give the sweep a folder of its own.")
    with flagfiles.tracing_to_files(lines):
        given = layering.changes_in(flag_values)
        variants = list_variants(flag_values.vary, flag_values.preset, given, flag_values.seeds)
        runs = {
            Path(variant.name, f"seed-{settings.seed}").as_posix(): settings
            for variant in variants
            for settings in variant.seeded(flag_values.seeds)
        }
        left = {name: each for name, each in runs.items() if _is_unfinished(root / name, each)}
        if left and flag_values.ray_address == "local":
            _check_games(variants)
        for note in dict.fromkeys(note for variant in variants for note in variant.notes):
            print(note, file=sys.stderr)
        print(f"{len(runs) - len(left)} of {len(runs)} runs in {root} are finished.", flush=True)
        failed = _train(left, root, flag_values.ray_address, flag_values.cpus_per_run)
    if finished := [root / name for name in runs if name not in failed]:
        api.report(*finished, out=root / "report.html")
    if failed:
        raise RunError(
            f"{len(failed)} of {len(runs)} runs failed, and the report leaves them out. Repeat the "
            "command to try them again.\n" + "\n".join(f"  {root / name}.log" for name in failed)
        )
    return 0


def _define_flags() -> flags.FlagValues:
    flag_values, count = flags.FlagValues(), partial(whole_number, low=1)
    text = (
        "FLAG=A,B: values to try. Repeat it to try every combination. Also preset=A,B, "
        "env_option=KEY=A,B, and hidden_units=[64,64],[256] for values that hold commas."
    )
    flags.DEFINE_multi_string("vary", [], text, flag_values)
    define(flag_values, "seeds", 3, "Runs per variant. Their seeds count up from --seed.", count)
    flags.DEFINE_string("run_dir", "", "The folder for the runs and the report.", flag_values)
    text = "Where the runs train: local, auto, or a cluster's HOST:PORT."
    flags.DEFINE_string("ray_address", "local", text, flag_values)
    define(flag_values, "cpus_per_run", 1, "More means fewer runs at a time.", count)
    flags.DEFINE_string("preset", "", "Named settings from `sc2agent list`.", flag_values)
    define_settings(flag_values)
    return flag_values


def _is_unfinished(path: Path, settings: Settings) -> bool:
    """Refuses a run with other settings: it would pass for one of its variant's seeds."""
    from sc2agent.experiment.results import is_complete

    folder = RunFolder(path)
    if not folder.holds_a_run():
        return True
    layering.check_unchanged(folder, settings)
    stored = layering.stored_settings(folder)
    # Even with nothing to learn it must take the new limits, or the report would set it apart.
    if any(getattr(stored, name) != getattr(settings, name) for name in LIMITS):
        return True
    return not is_complete(folder, settings.nb_steps)


def _check_games(variants: list[Variant]) -> None:
    """A misspelt game need not wait for Ray to start."""
    distinct = {
        repr((each.settings.env, each.settings.env_option, each.settings.engine)): each
        for each in variants
    }
    for variant in distinct.values():
        try:
            make_games(variant.settings, 1).close()
        except UsageError as error:
            raise refusal(variant.name if len(distinct) > 1 else "", error) from error


def _train(left: dict[str, Settings], root: Path, address: str, cpus: int) -> list[str]:
    """Returns the names of the runs that failed."""
    if not left:
        return []
    from sc2agent.cli.sweep_worker import Run
    from sc2agent.cluster import connection, storage

    with ExitStack() as stack:
        stack.enter_context(connection.connected(address))
        if address == connection.LOCAL and cpus > (available := connection.count_cpus()):
            raise UsageError(f"This machine has {available} CPUs. Lower --cpus_per_run.")
        root.mkdir(parents=True, exist_ok=True)
        stack.callback(files.lock(root).release)
        mark = stack.enter_context(storage.marked(root))
        if address != connection.LOCAL:
            storage.check_seen_everywhere(mark)
        runs = [Run(name, settings, mark) for name, settings in left.items()]
        _rehearse(runs, cpus)
        try:
            # Seed by seed, so that a sweep cut short has something on every variant.
            return _perform(sorted(runs, key=lambda each: each.settings.seed), cpus)
        except KeyboardInterrupt, SystemExit:
            print("Stopped. Repeat the command to continue.", file=sys.stderr)
            raise


def _rehearse(runs: list[Run], cpus: int) -> None:
    """On the workers, which need Keras anyway, and which have the game if anything does."""
    from sc2agent.cli.sweep_worker import rehearse
    from sc2agent.cluster.jobs import started

    one_per_variant = {Path(each.name).parent.name: each for each in runs}
    with started(rehearse, list(one_per_variant.values()), cpus) as jobs:
        while jobs.unfinished:
            ended = jobs.wait(3 * _SECONDS_BETWEEN_NEWS)
            if not ended:
                print("Still checking the variants. Does the cluster have free CPUs?", flush=True)
            elif isinstance(ended.result, Exception):
                raise refusal(Path(ended.job.name).parent.name, ended.result)


def _perform(runs: list[Run], cpus: int) -> list[str]:
    from sc2agent.cli.sweep_worker import perform
    from sc2agent.cluster.jobs import started

    failed, log_sizes = [], {each.name: _size(each.log) for each in runs}
    began = time.monotonic()
    with started(perform, runs, cpus) as jobs:
        while jobs.unfinished:
            if not (ended := jobs.wait(_SECONDS_BETWEEN_NEWS)):
                _show_news(jobs.unfinished, log_sizes)
                continue
            if isinstance(ended.result, Exception):
                failed.append(ended.job.name)
                news = f"FAILED. {ended.result}"
            else:
                news = ended.result
            count = f"{len(runs) - len(jobs.unfinished)}/{len(runs)}"
            seconds = time.monotonic() - began
            print(f"[{count}, {seconds:.0f} s] {ended.job.name}: {news}", flush=True)
    return failed


def _show_news(runs: list[Run], log_sizes: dict[str, int]) -> None:
    """The latest line of each log that has grown."""
    for each in runs:
        if (size := _size(each.log)) > log_sizes[each.name]:
            with each.log.open("rb") as log:
                log.seek(log_sizes[each.name])
                line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            log_sizes[each.name] = size
            print(f"  {each.name}: {line}", flush=True)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
