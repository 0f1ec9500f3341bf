"""Times us beside keras-rl2, Stable-Baselines3 and SBX, and writes the results to docs/speed.md.

Needs the two environments that docs/speed.md sets up, and a machine with nothing else to do. Each
run is saved as it ends, and replaces the same run from before; the rest of the results are kept.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

import chart
import tables
from measuring import JobFailed, Session, entries, race_settings
from plan import CONTENDERS, GAMES, WORKLOADS

DOCS = Path(__file__).resolve().parents[2] / "docs"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python benchmarks/peers", description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="*", choices=WORKLOADS, help="of the same work")
    add("--games", nargs="*", choices=GAMES, help="to race in; name neither for all of both")
    add("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    add("--peer_python", default=".venv-peers/bin/python", help="has SB3 and SBX")
    add("--stretch", type=float, default=2, help="seconds in each timed stretch")
    add("--seeds", type=int, choices=(1, 3, 5), default=3)
    add("--stop_at", type=float, default=10, help="stop a peer at this many times our median")
    add("--max_seconds", type=float, default=90, help="stop us here")
    add("--clock", choices=("wall", "cpu"), default="wall", help="cpu is a guide on a busy machine")
    add("--out", type=Path, default=DOCS, help="the folder of speed.json, speed.md and images/")
    add("--resume", action="store_true", help="keep the saved runs, and make the missing ones")
    add("--redraw", action="store_true", help="only write the tables and the chart again")
    options = parser.parse_args()
    if options.workloads is None and options.games is None:
        options.workloads, options.games = list(WORKLOADS), list(GAMES)
    return options


def main() -> int:
    options = parse()
    path = options.out / "speed.json"
    results = {"clock": options.clock, "work": {}, "races": {}}
    if path.exists():
        results = json.loads(path.read_text())
    elif options.redraw:
        sys.exit(f"There is no {path} to draw. Run the benchmark first.")
    (options.out / "images").mkdir(parents=True, exist_ok=True)

    def save() -> None:
        path.with_suffix(".part").write_text(json.dumps(results, sort_keys=True) + "\n")
        path.with_suffix(".part").replace(path)

    session, tasks, failures = Session(options, results, save), [], []
    if not options.redraw:
        if results["clock"] != options.clock:
            sys.exit(f"{path} holds {results['clock']} times. Delete it, or name another --out.")
        for workload in options.workloads or ():
            tasks += [partial(session.time_work, workload, name) for name in options.contenders]
        for game in options.games or ():
            race_settings(game)  # Bad flags are refused before anything runs.
            tasks += [partial(session.race, game, *e) for e in entries(game, options.contenders)]
    try:
        for task in tasks:
            try:
                task()
            except JobFailed as failure:
                failures.append(", ".join(task.args))
                print(f"{failures[-1]} failed:\n{failure}", file=sys.stderr, flush=True)
    finally:
        print(tables.write(results, options.out / "speed.md"))
        chart.draw(results, options.out / "images" / "speed.png")
    if failures:
        print(f"Failed: {'; '.join(failures)}", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
