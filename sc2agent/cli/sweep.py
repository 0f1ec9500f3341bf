"""`sc2agent sweep`: train variants by seeds on Ray, or search for settings; then report."""

import sys
from functools import partial
from pathlib import Path

from absl import flags

from sc2agent.cli import sweep_runs
from sc2agent.cli.variants import MOST_RUNS, list_variants
from sc2agent.core.errors import UsageError
from sc2agent.core.optional import require
from sc2agent.experiment import flagfiles, layering
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.setting_flags import define, define_settings, whole_number


def run(arguments: list[str]) -> int:
    values = _define_flags()
    lines = flagfiles.parse(values, arguments)
    if not values.run_dir:
        raise UsageError("Name a folder for the sweep's runs, such as --run_dir=runs/ablation.")
    root = Path(values.run_dir).expanduser()
    if root.is_file() or RunFolder(root).marker.exists():
        raise UsageError(f"{root} is a file or a single run. Give the sweep a folder of its own.")
    with flagfiles.tracing_to_files(lines):
        if values.search:
            require("optuna", "--search")
            from sc2agent.cli import sweep_search

            sweep_search.run(values, layering.changes_in(values), root)
        elif values["trials"].present:
            raise UsageError("--trials needs a range, such as --search=learning_rate=1e-4..1e-2.")
        else:
            _train_grid(values, layering.changes_in(values), root)
    return 0


def _train_grid(values: flags.FlagValues, given: Changes, root: Path) -> None:
    variants = list_variants(values.vary, values.preset, given, values.seeds)
    runs = {
        Path(variant.name, f"seed-{settings.seed}").as_posix(): settings
        for variant in variants
        for settings in variant.seeded(values.seeds)
    }
    if left := sweep_runs.unfinished(root, runs):
        sweep_runs.check_games(variants, values.ray_address)
    for note in dict.fromkeys(note for variant in variants for note in variant.notes):
        print(note, file=sys.stderr)
    print(f"{len(runs) - len(left)} of {len(runs)} runs in {root} are finished.", flush=True)
    failed = []
    if left:
        with sweep_runs.workers(root, values.ray_address, values.cpus_per_run) as workers:
            one_per_variant = {Path(name).parent: name for name in left}.values()
            workers.rehearse({name: left[name] for name in one_per_variant})
            failed = workers.train(left)
    sweep_runs.report(root, [*runs], failed)


def _define_flags() -> flags.FlagValues:
    flag_values, count = flags.FlagValues(), partial(whole_number, low=1)
    text = (
        "FLAG=A,B: values to try. Repeat it to try every combination. Also preset=A,B, "
        "env_option=KEY=A,B, and hidden_units=[64,64],[256] for values that hold commas."
    )
    flags.DEFINE_multi_string("vary", [], text, flag_values)
    text = (
        "FLAG=LOW..HIGH: a range to sample, in place of trying every combination. Repeat it for "
        "more. With it, each --vary is a list to sample from."
    )
    flags.DEFINE_multi_string("search", [], text, flag_values)
    text = "With --search: how many settings to try."
    define(flag_values, "trials", 20, text, partial(count, high=MOST_RUNS))
    text = "Runs per variant, or of a search's winner. Their seeds count up from --seed."
    define(flag_values, "seeds", 3, text, count)
    flags.DEFINE_string("run_dir", "", "The folder for the runs and the report.", flag_values)
    text = "Where the runs train: local, auto, or a cluster's HOST:PORT."
    flags.DEFINE_string("ray_address", "local", text, flag_values)
    define(flag_values, "cpus_per_run", 1, "More means fewer runs at a time.", count)
    flags.DEFINE_string("preset", "", "Named settings from `sc2agent list`.", flag_values)
    define_settings(flag_values)
    return flag_values
