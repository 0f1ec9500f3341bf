"""What a grid and a search share: training named runs on Ray's workers, and reporting on them."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from sc2agent import api
from sc2agent.cli.variants import Variant, refusal
from sc2agent.core import files
from sc2agent.core.errors import RunError, UsageError
from sc2agent.experiment import layering
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.results import is_complete
from sc2agent.experiment.settings import LIMITS, Settings

type Runs = Mapping[str, Settings]
"""By their folders within the sweep's."""

_SECONDS_BETWEEN_NEWS = 20.0


def unfinished(root: Path, runs: Runs) -> Runs:
    return {name: each for name, each in runs.items() if _is_unfinished(root / name, each)}


def _is_unfinished(path: Path, settings: Settings) -> bool:
    """Refuses a run with other settings: it would pass for one of its variant's seeds."""
    folder = RunFolder(path)
    if not folder.holds_a_run():
        return True
    layering.check_unchanged(folder, settings)
    stored = layering.stored_settings(folder)
    # Even with nothing to learn it must take the new limits, or the report would set it apart.
    if any(getattr(stored, name) != getattr(settings, name) for name in LIMITS):
        return True
    return not is_complete(folder, settings.nb_steps)


def check_games(variants: list[Variant], address: str) -> None:
    """A misspelt game need not wait for Ray to start. A cluster's may exist only on its workers."""
    distinct = {
        repr((each.settings.env, each.settings.env_option, each.settings.engine)): each
        for each in variants
    }
    for variant in distinct.values() if address == "local" else ():
        try:
            make_games(variant.settings, 1).close()
        except UsageError as error:
            raise refusal(variant.name if len(distinct) > 1 else "", error) from error


def report(root: Path, names: list[str], failed: list[str]) -> None:
    if finished := [root / name for name in names if name not in failed]:
        api.report(*finished, out=root / "report.html")
    if failed:
        raise RunError(
            f"{len(failed)} of {len(names)} runs failed, and the report leaves them out. Repeat "
            "the command to try them again.\n"
            + "\n".join(f"  {root / name}.log" for name in failed)
        )


@contextmanager
def workers(root: Path, address: str, cpus: int) -> Iterator[Workers]:
    with ExitStack() as stack:
        try:
            yield Workers(stack, root, address, cpus)
        except KeyboardInterrupt, SystemExit:
            print("Stopped. Repeat the command to continue.", file=sys.stderr)
            raise


class Workers:
    """Ray is joined only once there is work for it, and `stack` leaves it."""

    def __init__(self, stack: ExitStack, root: Path, address: str, cpus: int) -> None:
        self._stack, self._root, self._address, self._cpus = stack, root, address, cpus
        self._is_held = False

    def hold_folder(self) -> None:
        if not self._is_held:
            self._root.mkdir(parents=True, exist_ok=True)
            self._stack.callback(files.lock(self._root).release)
            self._is_held = True

    @cached_property
    def _mark(self) -> Path:
        from sc2agent.cluster import connection, storage

        is_local = self._address == connection.LOCAL
        self._stack.enter_context(connection.connected(self._address))
        if is_local and self._cpus > (available := connection.count_cpus()):
            raise UsageError(f"This machine has {available} CPUs. Lower --cpus_per_run.")
        self.hold_folder()
        mark = self._stack.enter_context(storage.marked(self._root))
        if not is_local:
            storage.check_seen_everywhere(mark)
        return mark

    def rehearse(self, variants: Runs) -> None:
        """On the workers, which need Keras anyway, and which have the game if anything does."""
        from sc2agent.cli.sweep_worker import Run, rehearse
        from sc2agent.cluster.jobs import started

        runs = [Run(name, settings, self._mark) for name, settings in variants.items()]
        with started(rehearse, runs, self._cpus) as jobs:
            while jobs.unfinished:
                if not (ended := jobs.wait(3 * _SECONDS_BETWEEN_NEWS)):
                    print(
                        "Still checking the variants. Does the cluster have free CPUs?", flush=True
                    )
                elif isinstance(ended.result, Exception):
                    name = Path(ended.job.name)
                    variant = name.parent if name.name.startswith("seed-") else name
                    raise refusal(variant.name, ended.result)

    def train(self, runs: Runs) -> list[str]:
        """Returns the names of the runs that failed."""
        if not runs:
            return []
        # Seed by seed, so that a sweep cut short has something on every variant.
        waiting = iter(sorted(runs.items(), key=lambda each: each[1].seed))
        failed, began = [], time.monotonic()
        endings = self.performing(lambda: next(waiting, None), at_once=len(runs))
        for count, (name, ended) in enumerate(endings, 1):
            if isinstance(ended, Exception):
                failed.append(name)
                news = f"FAILED. {ended}"
            else:
                news = f"{ended}{' That is no better than random play.' * bool(ended.verdict)}"
            seconds = time.monotonic() - began
            print(f"[{count}/{len(runs)}, {seconds:.0f} s] {name}: {news}", flush=True)
        return failed

    def performing(
        self, next_run: Callable[[], tuple[str, Settings] | None], at_once: int = 0
    ) -> Iterator[tuple[str, Any]]:
        """Each run's name as it ends, with its Run or an exception. `next_run` is asked whenever
        fewer than `at_once` are open, which by default is as many as the cluster has room for."""
        from sc2agent.cli.sweep_worker import Run, perform
        from sc2agent.cluster import connection
        from sc2agent.cluster.jobs import started

        mark, log_sizes = self._mark, {}
        # On the stack, since Ctrl-C may come while the caller has this generator paused.
        jobs = self._stack.enter_context(started(perform, [], self._cpus))
        while True:
            room = at_once or max(1, connection.count_cpus() // self._cpus)
            while len(jobs.unfinished) < room and (named := next_run()):
                jobs.add(run := Run(*named, mark))
                log_sizes[run.log] = _size(run.log)
            if not jobs.unfinished:
                return
            if ended := jobs.wait(_SECONDS_BETWEEN_NEWS):
                yield ended.job.name, ended.result
            else:
                _show_news(jobs.unfinished, log_sizes)


def _show_news(runs: list[Any], log_sizes: dict[Path, int]) -> None:
    """The latest line of each log that has grown."""
    for each in runs:
        if (size := _size(each.log)) > log_sizes[each.log]:
            with each.log.open("rb") as log:
                log.seek(log_sizes[each.log])
                line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            log_sizes[each.log] = size
            print(f"  {each.name}: {line}", flush=True)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
