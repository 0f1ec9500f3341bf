"""What every chart shares: its style, its baselines, and the way to a PNG."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4a9e", "#7a5c2e")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart."""
GREY = "#555555"
_STYLE = {
    "text.parse_math": False,  # Names are the user's, and a $ in one is a dollar sign.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
BASELINE_DASHES: dict[str, Any] = {"random": (0, (1, 2)), "scripted": (0, (6, 3))}
_MOST_STRETCH = 3


@contextmanager
def drawing() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says. It needs no display."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def count_along_x(axes: Axes) -> None:
    """Ticks such as 50k and 1.5M."""
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def draw_baselines(panels: Sequence[Axes], baselines: Mapping[str, Any]) -> list[Line2D]:
    """Call it last. A baseline so far above that it would flatten the rest is only named."""
    low, high = panels[0].get_ylim()
    handles, too_high = [], []
    for name, dashes in BASELINE_DASHES.items():
        if (baseline := baselines.get(name)) is None:
            continue
        label = f"{name} play: {baseline}"
        if baseline.mean > low + _MOST_STRETCH * (high - low):
            too_high.append(f"↑ {label}")
            handles.append(remark(f"{label} (off the chart)"))
            continue
        for axes in panels:
            line = axes.axhline(baseline.mean, color=GREY, lw=1.2, ls=dashes, label=label)
        handles.append(line)
    corner = panels[0].transAxes
    panels[0].text(0.015, 0.99, "\n".join(too_high), va="top", color=GREY, size=9, transform=corner)
    panels[0].autoscale(axis="y")
    return handles


def remark(text: str) -> Line2D:
    """An entry for a legend that stands for no line."""
    return Line2D([], [], linestyle="", label=text)


def to_png(figure: Figure, dpi: int, maker: str) -> bytes:
    figure.savefig(packed := io.BytesIO(), format="png", dpi=dpi, metadata={"Software": maker})
    return packed.getvalue()
