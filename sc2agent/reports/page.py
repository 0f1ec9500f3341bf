"""The HTML page. Markup is built only by `_tag`, which escapes every text that it is given."""

import base64
import html
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from sc2agent.reports import wording
from sc2agent.reports.comparing import Game, Variant
from sc2agent.reports.figure import MAKER, colour_of

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_VOID = ("img", "meta")


class _Markup(str):
    """Text that is HTML already."""


def _tag(tag: str, /, *children: str, **attributes: str) -> _Markup:
    names = (name.rstrip("_").replace("_", "-") for name in attributes)
    pairs = zip(names, map(html.escape, attributes.values()), strict=True)
    opening = f"<{tag}" + "".join(f' {name}="{value}"' for name, value in pairs) + ">"
    inside = "".join(each if isinstance(each, _Markup) else html.escape(each) for each in children)
    return _Markup(opening if tag in _VOID else f"{opening}{inside}</{tag}>")


def render(games: Sequence[Game], pictures: Sequence[bytes], problems: Sequence[str]) -> bytes:
    title = wording.title(games)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="generator", content=MAKER),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("title", title),
        _tag("style", _Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))),
    )
    parts = [_tag("h1", title), _tag("p", wording.overview(games), class_="quiet")]
    if problems:
        heading = _tag("strong", "Left out of this report")
        parts.append(_tag("div", heading, _list(problems), class_="notice"))
    for game, png in zip(games, pictures, strict=True):
        parts.append(_section(game, png, has_heading=len(games) > 1))
    parts += [
        _tag("h2", "Method"),
        _list(wording.METHOD),
        _tag("footer", f"Made by sc2agent {version('sc2agent')}.", class_="quiet"),
    ]
    page = _tag("html", head, _tag("body", _tag("main", *parts)), lang="en")
    return f"<!DOCTYPE html>\n{page}\n".encode("utf-8", "replace")


def _section(game: Game, png: bytes, has_heading: bool) -> _Markup:
    level = "h3" if has_heading else "h2"
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    about = f"{game.title}: scores by steps and by time, and final scores"
    shared = [
        f"{k}={v}" for k, v in game.variants[0].flags.items() if v and k not in game.differing
    ]
    return _tag(
        "section",
        _tag("h2", game.title) if has_heading else "",
        *(_tag("p", text, class_="notice") for text in wording.cautions(game)),
        _tag("p", wording.finding(game), class_="finding"),
        _tag("img", src=source, alt=about),
        _tag("p", wording.caption(game), class_="quiet"),
        _tag(level, "Final scores on fresh games"),
        _finals(game),
        _tag("p", wording.baselines(game), class_="quiet"),
        _tag(level, "Settings that differ"),
        _differences(game),
        _tag(level, "Runs"),
        _runs(game),
        _tag(level, "Settings in common"),
        _tag("p", *(_tag("code", text, " ") for text in shared), class_="settings"),
    )


def _finals(game: Game) -> _Markup:
    header = ["Variant", "Seeds", "Score", "95% interval", "Gap to the best", "Steps", "Seconds"]
    rows = []
    for variant in game.variants:
        final, gap = variant.final, game.gap(variant)
        score = wording.number(final and final.mean)
        is_leader = variant is game.leader and len(game.variants) > 1
        rows.append([
            _tag("span", _key(game, variant), variant.label),
            str(len(variant.finals)),
            _tag("strong", score) if is_leader else score,
            wording.interval(final),
            wording.gap(gap),
            f"{variant.steps:,}",
            wording.number(variant.seconds, 1),
        ])  # fmt: skip
    return _table(header, rows, numeric=range(1, len(header)))


def _differences(game: Game) -> _Markup:
    if not game.differing:
        return _tag("p", "None but the seed." if len(game.runs) > 1 else "None: there is one run.")
    keys = [_key(game, variant) for variant in game.variants]
    columns = [
        [variant.flags.get(name) or "(default)" for variant in game.variants]
        for name in game.differing
    ]
    if len(game.differing) > len(keys):
        rows = [[name, *values] for name, values in zip(game.differing, columns, strict=True)]
        return _table(["Setting", *keys], rows)
    return _table(["Variant", *game.differing], zip(keys, *columns, strict=True))


def _runs(game: Game) -> _Markup:
    header = ["Run", "Seed", "Steps", "Seconds", "Games", "Score", "Capped", "Best step"]
    has_remarks = any(run.remarks for run in game.runs)
    rows = []
    for variant in game.variants:
        for run in variant.runs:
            final = [wording.NOTHING] * 3
            if end := run.results:
                capped = f"{end.capped:,} of {len(end.scores):,}"
                final = [wording.number(end.mean), capped, f"{end.best_step:,}"]
            rows.append([
                _tag("span", _key(game, variant), run.name), str(run.settings.seed),
                f"{run.step:,}", wording.number(run.seconds, 1), f"{len(run.episodes.steps):,}",
                *final, *[_tag("em", "; ".join(run.remarks))] * has_remarks,
            ])  # fmt: skip
    return _table(header + ["Remarks"] * has_remarks, rows, numeric=range(1, len(header)))


def _key(game: Game, variant: Variant) -> _Markup:
    colour = colour_of(game.variants.index(variant))
    return _tag("b", variant.key, class_="key", style=f"border-color:{colour}")


def _table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()
) -> _Markup:
    def row(tag: str, cells: Sequence[str]) -> _Markup:
        kinds = ({"class_": "number"} if place in numeric else {} for place in range(len(cells)))
        return _tag("tr", *(_tag(tag, c, **kind) for c, kind in zip(cells, kinds, strict=True)))

    body = _tag("tbody", *(row("td", cells) for cells in rows))
    return _tag("div", _tag("table", _tag("thead", row("th", header)), body), class_="table")


def _list(texts: Iterable[str]) -> _Markup:
    return _tag("ul", *(_tag("li", text) for text in texts))
