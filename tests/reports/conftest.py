import csv
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from sc2agent.agent.curves import TensorBoardLogger
from sc2agent.cli import main
from sc2agent.experiment import results
from sc2agent.experiment.folder import RunFolder
from sc2agent.reports import figure


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_run():
    """Writes a run: a game every 10 steps, 100 steps a second, and scores of `slope` * step."""

    def make(path, *flags, final=5.0, seed=0, slope=0.01, step=1000, engine="arcade"):
        folder = RunFolder(path)
        folder.path.mkdir(parents=True)
        folder.marker.write_text(json.dumps({"format": 1}))
        lines = ["--env=Snake", "--nb_steps=1000", f"--seed={seed}", *flags]
        folder.flags.write_text("\n".join(lines), encoding="utf-8")
        rows = [f"{s},{s // 10},{slope * s:g},0,10,0,{engine}\n" for s in range(10, step + 1, 10)]
        folder.episodes.write_text(
            "step,episode,score,return,length,capped,engine\n" + "".join(rows)
        )
        folder.clock.write_text(f"step,seconds\n0,0\n{step},{step / 100}\n")
        if final is not None:
            baselines = {"random": results.Baseline(0.5), "scripted": results.Baseline(20)}
            scores = [final - 1, final + 1]
            ending = results.Results(step, len(rows), [], engine, step, scores, 0, baselines, "", 2)
            results.write(folder, ending)
        return folder

    return make


@pytest.fixture
def evaluate():
    """Writes scores by step into a run's TensorBoard files, as training does."""

    def write(folder, scores, engine=""):
        (logger := TensorBoardLogger(folder.tensorboard, engine=engine)).log_dir.mkdir()
        with logger._new_file() as logger._file:
            for step, score in scores.items():
                logger.model = SimpleNamespace(step=step)
                tag = logger.score_tag
                logger.write({f"evaluation/{tag}": score, f"evaluation/random_{tag}": -1})
        return Path(logger._file.name)

    return write


class Report:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def page(self):
        return Path("out/r.html").read_text(encoding="utf-8")

    def rows(self, ending=""):
        with Path(f"out/r{ending}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def report(capsys, monkeypatch):
    """Runs the command. Drawing is most of its time, so it draws only when asked to."""

    def run(*arguments, draw=False):
        with monkeypatch.context() as patch:
            if not draw:
                patch.setattr(figure, "to_png", lambda game: b"Software\0sc2agent report")
            status = main(["report", "--out", "out/r.html", *arguments])
        return Report(status, *capsys.readouterr())

    return run
