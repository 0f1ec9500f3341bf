"""Curves against environment steps: TensorBoard events, a CSV row per episode, and the clock.

All are cut back to the checkpoint when a run continues, so that no step is there twice.
"""

import csv
import math
import os
import secrets
import time
from os import PathLike
from pathlib import Path
from typing import IO, Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from sc2agent.agent.callbacks import Callback, Logs
from sc2agent.agent.loggers import MetricWindow
from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.step import Episode

_METRIC_TAGS = {"mean_eps": "epsilon", "mean_tau": "temperature"}
_LEAST_SECONDS_BETWEEN_MARKS = 0.1
_SHARE_BETWEEN_MARKS = 0.002  # of the time so far, so that a week takes some 5,000 rows


def _settle(file: IO[Any]) -> None:
    if not file.closed:
        file.flush()
        os.fsync(file.fileno())


def _record(file: IO[bytes], **content: Any) -> None:
    RecordWriter(file).write(Event(wall_time=time.time(), **content).SerializeToString())
    file.flush()


def _cut_back(path: Path, size: int) -> None:
    if path.exists() and path.stat().st_size > size:
        os.truncate(path, size)


class _ResumableWindow(MetricWindow):
    def get_state(self) -> Logs:
        return {"totals": self._totals, "nb_updates": self._nb_updates}

    def set_state(self, state: Logs) -> None:
        self._totals, self._nb_updates = state["totals"], state["nb_updates"]


class TensorBoardLogger(Callback):
    """Every `interval` steps: mean score, return and length, loss, mean Q, epsilon and speed.

    `engine` is added to the tags of scores, to say what produced them. Its files' names end in
    a mark, so that continuing a run touches no other's. One that `owns_folder` needs none.
    """

    def __init__(
        self,
        log_dir: str | PathLike[str],
        interval: float = 1000,
        engine: str = "",
        owns_folder: bool = False,
    ) -> None:
        self._mark = "" if owns_folder else f"-{secrets.token_hex(4)}"
        self.log_dir = Path(log_dir)
        self.interval = check_count("The logging interval", interval)
        self.score_tag = f"score_{engine}" if engine else "score"
        self._sums = [0, 0.0, 0.0, 0.0]
        """Episodes since the last point, and their scores, returns and lengths."""
        self._restored_window: Logs | None = None

    def on_restore(self, loop: Any) -> None:
        self._cleanup = loop.cleanup

    def on_train_begin(self, logs: Logs) -> None:
        self.log_dir.mkdir(parents=True, exist_ok=True)
        self._file = self._cleanup.enter_context(self._new_file())
        self._metrics = _ResumableWindow(self.model)
        if self._restored_window:
            self._metrics.set_state(self._restored_window)
            self._restored_window = None
        self._last_step, self._last_time = self.model.step, time.monotonic()

    def on_score(self, episode: Episode) -> None:
        for index, value in enumerate((1, episode.score, episode.reward, episode.length)):
            self._sums[index] += value

    def on_progress(self) -> None:
        if self.model.step // self.interval > self._last_step // self.interval:
            self._plot()

    def on_train_end(self, logs: Logs) -> None:
        if not logs.get("did_abort") and self.model.step > self._last_step:
            self._plot()

    def _new_file(self) -> IO[bytes]:
        file = (self.log_dir / f"events.out.tfevents.{time.time():.6f}.sc2agent{self._mark}").open(
            "xb"
        )
        _record(file, file_version="brain.Event:2")
        return file

    def write(self, scalars: dict[str, float]) -> None:
        """Adds points at the agent's step. NaN, as in warm-up, is left out."""
        values = [
            Summary.Value(tag=tag, simple_value=value)
            for tag, value in scalars.items()
            if not math.isnan(value)
        ]
        _record(self._file, step=self.model.step, summary=Summary(value=values))

    def write_gif(self, tag: str, gif: bytes, width: int, height: int) -> None:
        """In a file of its own, which a run that continues drops with the curves' tails."""
        image = Summary.Image(width=width, height=height, colorspace=3, encoded_image_string=gif)
        with self._new_file() as file:
            summary = Summary(value=[Summary.Value(tag=tag, image=image)])
            _record(file, step=self.model.step, summary=summary)

    def _plot(self) -> None:
        step, now, policy = self.model.step, time.monotonic(), self.model.policy
        metrics = self._metrics.read() | dict(
            zip(policy.metrics_names, policy.metrics, strict=True)
        )
        if hasattr(policy, "eps"):
            metrics["mean_eps"] = policy.eps
        metrics["steps_per_second"] = (step - self._last_step) / max(now - self._last_time, 1e-9)
        scalars = {f"train/{_METRIC_TAGS.get(name, name)}": v for name, v in metrics.items()}
        count, *sums = self._sums
        if count:
            tags = (self.score_tag, "return", "length")
            scalars |= {f"episode/{t}": total / count for t, total in zip(tags, sums, strict=True)}
        self.write(scalars)
        self._sums, self._last_step, self._last_time = [0, 0.0, 0.0, 0.0], step, now

    def _own_files(self) -> list[Path]:
        return list(self.log_dir.glob(f"events.out.tfevents.*.sc2agent{self._mark}"))

    def get_state(self) -> Logs:
        _settle(self._file)
        sizes = {path.name: path.stat().st_size for path in self._own_files()}
        window = self._metrics.get_state()
        return {"sizes": sizes, "sums": self._sums, "window": window, "mark": self._mark}

    def set_state(self, state: Logs) -> None:
        self._sums, self._restored_window = state["sums"], state["window"]
        self._mark = state.get("mark", self._mark)
        for path in self._own_files():
            if path.name in state["sizes"]:
                _cut_back(path, state["sizes"][path.name])
            else:
                path.unlink()


class _StepTable(Callback):
    """A CSV file whose rows begin with the step."""

    COLUMNS: tuple[str, ...]

    def __init__(self, path: Path) -> None:
        self.path = path
        self._flushed = 0.0

    def on_train_begin(self, logs: Logs) -> None:
        self._file = self.path.open("a", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        if not self._file.tell():
            self._writer.writerow(self.COLUMNS)

    def on_progress(self) -> None:
        if (now := time.monotonic()) > self._flushed + 1:
            self._file.flush()
            self._flushed = now

    def on_train_end(self, logs: Logs) -> None:
        self._file.close()

    def get_state(self) -> Logs:
        _settle(self._file)
        return {"size": self.path.stat().st_size}

    def set_state(self, state: Logs) -> None:
        """Cuts by steps and not by bytes, since a spreadsheet may have saved the file anew."""
        if not self.path.exists() or not self.path.stat().st_size:
            return
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = csv.reader(file)
            if tuple(next(rows, ())) != self.COLUMNS:
                raise self._refusal("its first line has changed")
            if self.path.stat().st_size == state["size"]:
                return
            draft = self.path.with_name(f".partial-{self.path.name}")
            draft.unlink(missing_ok=True)
            with draft.open("x", encoding="utf-8", newline="") as copy:
                writer = csv.writer(copy, lineterminator="\n")
                writer.writerow(self.COLUMNS)
                writer.writerows(row for row in rows if self._is_before_checkpoint(row))
                _settle(copy)
        draft.replace(self.path)

    def _is_before_checkpoint(self, row: list[str]) -> bool:
        if len(row) < len(self.COLUMNS) or not any(row):  # A kill can leave half a row.
            return False
        if not row[0].strip().isdecimal():
            raise self._refusal(f"it has {row[0]!r} for a step")
        return int(row[0]) <= self.model.step

    def _refusal(self, cause: str) -> UsageError:
        return UsageError(
            f"{self.path} cannot be continued: {cause}. Save it as UTF-8 CSV with plain numbers "
            f"under the header {','.join(self.COLUMNS)}, or restore it from a copy."
        )


class EpisodeTable(_StepTable):
    """A CSV row for each training episode."""

    COLUMNS = ("step", "episode", "score", "return", "length", "capped", "engine")

    def __init__(self, path: Path, engine: str) -> None:
        super().__init__(path)
        self.engine = engine

    def on_score(self, episode: Episode) -> None:
        number, score, reward, length, capped = episode
        scores = f"{score:.10g}", f"{reward:.10g}"
        self._writer.writerow((self.model.step, number, *scores, length, int(capped), self.engine))


class ClockTable(_StepTable):
    """Seconds of training against steps. The clock stands still while the run does.

    Times have a file of their own so that the episodes of one seed are the same, byte for byte.
    """

    COLUMNS = ("step", "seconds")

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._step, self._seconds = -1, 0.0
        """Of the latest row."""

    def on_train_begin(self, logs: Logs) -> None:
        super().on_train_begin(logs)
        self._origin = time.monotonic() - self._seconds
        self._mark()

    def on_progress(self) -> None:
        pause = max(_LEAST_SECONDS_BETWEEN_MARKS, self._seconds * _SHARE_BETWEEN_MARKS)
        if time.monotonic() - self._origin >= self._seconds + pause:
            self._mark()
            super().on_progress()

    def on_train_end(self, logs: Logs) -> None:
        self._mark()
        super().on_train_end(logs)

    def _mark(self) -> None:
        if self.model.step > self._step:
            self._step, self._seconds = self.model.step, time.monotonic() - self._origin
            self._writer.writerow((self._step, f"{self._seconds:.3f}"))

    def get_state(self) -> Logs:
        self._mark()
        return super().get_state() | {"step": self._step, "seconds": self._seconds}

    def set_state(self, state: Logs) -> None:
        super().set_state(state)
        self._step, self._seconds = state["step"], state["seconds"]
