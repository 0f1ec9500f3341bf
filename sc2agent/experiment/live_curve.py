"""A run's score as a picture in a notebook, drawn again as it trains."""

import math
import time
from os import PathLike
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sc2agent.agent.callbacks import Callback, Logs
from sc2agent.core.optional import require
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.score_chart import running_mean
from sc2agent.experiment.tables import read_series
from sc2agent.viz import charts

_MOST_DOTS = 2000
_WORK_PER_DRAWING = 20  # Times a drawing's own duration, which keeps drawing near 5% of a run.


class LiveCurve(Callback):
    """A callback for `sc2agent.train`. It draws from the run's folder, so a run that continues
    after a restart shows its earlier episodes too."""

    def __init__(self, run_dir: str | PathLike[str], seconds: float = 2.0) -> None:
        """`seconds` is the least time between two drawings."""
        require("IPython", "LiveCurve")
        self._folder, self._seconds = RunFolder(run_dir), seconds

    def on_train_begin(self, logs: Logs) -> None:
        from IPython.display import display

        self._output = display(self._picture(), display_id=True)

    def on_progress(self) -> None:
        if time.monotonic() >= self._due:
            self._output.update(self._picture())

    def on_finish(self, did_abort: bool) -> None:
        self._output.update(self._picture())

    def _picture(self) -> Any:
        from IPython.display import Image

        began = time.monotonic()
        with charts.drawing():
            png = charts.to_png(self.draw(), 90, "sc2agent")
        now = time.monotonic()
        self._due = now + max(self._seconds, _WORK_PER_DRAWING * (now - began))
        return Image(png, alt="Score against training steps")

    def draw(self) -> Figure:
        steps, scores, first_row = read_series(self._folder.episodes, "score")
        figure = Figure(figsize=(8, 3.6))
        figure.subplots_adjust(left=0.09, right=0.97, top=0.9, bottom=0.15)
        axes, total = figure.subplots(), max(self.params["nb_steps"], self.model.step)
        where = " on the simulator" if first_row.get("engine", "").startswith("sim") else ""
        axes.set(xlabel="Steps", ylabel=f"Score{where}", xlim=(0, total))
        axes.set_title(f"{self._folder.path.name}: step {self.model.step:,} of {total:,}")
        charts.count_along_x(axes)
        if count := len(scores):
            shown = np.linspace(0, count - 1, min(count, _MOST_DOTS)).round().astype(int)
            window = min(math.ceil(count / 10), 100)
            means, colour = running_mean(scores, window), charts.COLOURS[0]
            dots = {"ms": 3, "mew": 0, "alpha": 0.3, "color": colour}
            axes.plot(steps[shown], scores[shown], "o", label="training episodes", **dots)  # type: ignore[arg-type]
            axes.plot(steps[shown], means[shown], color=colour, label=f"mean of the last {window}")
            axes.legend(loc="upper left")
        return figure
