"""The saved results as Markdown."""

import re
from pathlib import Path
from typing import Any

from medians import Time, fastest, median
from plan import CONTENDERS, GAMES, MODERN_PEERS, WORKLOADS, ZOO

BEGIN, END = "<!-- Written by benchmarks/peers. -->", "<!-- End of what it writes. -->"
Runs = list[dict[str, Any]]


def times_of(runs: Runs) -> list[Time]:
    return [Time(run["seconds"], run["reached"]) for run in runs]


def median_of(runs: Runs) -> Time:
    nb_seeds = runs[0]["nb_seeds"]
    return median(times_of(runs[:nb_seeds]), nb_seeds)


def racers(game: str, row: dict[str, Runs]) -> list[tuple[str, str, Runs]]:
    """Each entry's contender, label and runs, in the order of the contenders."""
    notes = {"ours": ", our settings" if game in ZOO else "", "zoo": ", the Zoo's settings"}
    return [
        (name, contender.label + ("" if contender.backend else note), row[entry])
        for name, contender in CONTENDERS.items()
        for recipe, note in notes.items()
        if (entry := f"{name}/{recipe}") in row
    ]


def seconds_text(time: Time) -> str:
    if not time.seconds:
        return "unfinished"
    return f"{'' if time.reached else '>'}{time.seconds:.1f}"


def _table(heading: list[str], nb_text_columns: int, rows: list[list[str]]) -> str:
    rule = "|" + "---|" * nb_text_columns + "--:|" * (len(heading) - nb_text_columns)
    top, *lines = (f"| {' | '.join(cells)} |" for cells in (heading, *rows))
    return "\n".join([top, rule, *lines])


def _work_table(work: dict[str, Any]) -> str:
    rows = []
    for key, workload in WORKLOADS.items():
        row = work.get(key, {})
        rivals = [
            max((row[name]["speed"] for name in names if name in row), default=0)
            for names in (("keras-rl2",), MODERN_PEERS)
        ]
        title = workload.label
        for name in (name for name in CONTENDERS if name in row):
            result, contender = row[name], CONTENDERS[name]
            speed, threads = result["speed"], result.get("torch_threads")
            rows.append([
                title,
                contender.label + (f", {threads} thread{'s' * (threads > 1)}" if threads else ""),
                f"{result['parameters']:,}",
                f"{result['updates']:,} in {result['steps']:,}",
                f"{speed:,.{0 if speed >= 100 else 1}f}",
                *(f"**{speed / r:.1f}x**" if r and contender.backend else "" for r in rivals),
            ])  # fmt: skip
            title = ""
    heading = ["Work", "Library", "Weights", "Updates in steps timed", "Steps a second"]
    return _table([*heading, "Against keras-rl2", "Against the faster of SB3 and SBX"], 2, rows)


def _ratio(ours: Time, peer: Time) -> str:
    if not (ours.seconds and peer.seconds and (ours.reached or peer.reached)):
        return "unknown"
    sign = "<" if not ours.reached else "" if peer.reached else ">"
    return f"**{sign}{peer.seconds / ours.seconds:.1f}x**"


def _race_table(races: dict[str, Any]) -> str:
    rows = []
    for game in GAMES:
        row = races.get(game, {})
        rivals = [
            [median_of(row[entry]) for name in MODERN_PEERS if (entry := f"{name}/{recipe}") in row]
            for recipe in ("ours", "zoo")
        ]
        for index, (name, label, runs) in enumerate(racers(game, row)):
            middle, is_ours = median_of(runs), CONTENDERS[name].backend
            steps = (f"{'' if run['reached'] else '>'}{run['steps'] / 1000:,.0f}" for run in runs)
            rows.append([
                "" if index else f"{game}, {runs[0]['target']:,}",
                label,
                ", ".join(map(seconds_text, times_of(runs))),
                ", ".join(steps),
                f"{sorted(run['start_up'] for run in runs)[len(runs) // 2]:.1f}",
                seconds_text(middle),
                *(_ratio(middle, fastest(peers)) if peers and is_ours else "" for peers in rivals),
            ])  # fmt: skip
    heading = ["Game and score", "Library", "Seconds, by seed", "Thousand steps", "Start-up"]
    ratios = ["Against the faster peer with our settings", "With the Zoo's"]
    return _table([*heading, "Median seconds", *ratios], 2, rows)


def write(results: dict[str, Any], page: Path) -> str:
    """Replaces the page's generated block, and returns it."""
    parts = ["![Steps a second, and seconds to a score, by library](images/speed.png)"]
    if results["clock"] != "wall":
        parts.append("**These are CPU times, and only a guide.**")
    if results["work"]:
        parts += ["### The same work", _work_table(results["work"])]
    if results["races"]:
        parts += ["### Time to the same score", _race_table(results["races"])]
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    block = "\n\n".join([BEGIN, *parts, f"Versions: {versions}.", END])
    text = page.read_text() if page.exists() else f"{BEGIN}\n{END}\n"
    pattern = f"{re.escape(BEGIN)}.*{re.escape(END)}"
    text, found = re.subn(pattern, lambda _: block, text, flags=re.DOTALL)
    page.write_text(text if found else f"{text}\n{block}\n")
    return block
