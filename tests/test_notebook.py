"""The notebook's cells in IPython, at a small size: stopped in mid-run, and then run again."""

import base64
import io
import json
import math
import signal
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import Image
from traitlets.config import Config

import sc2agent

NOTEBOOK = Path(__file__).parents[1] / "examples" / "train_and_watch.ipynb"
SMALL = """
settings |= dict(model="dense", hidden_units=[8], nb_steps=200, num_envs=2, nb_steps_warmup=50,
    batch_size=4, memory_limit=300, eval_episodes=1, nb_max_episode_steps=10)
clip_seconds = 0.3
"""


def run_cells(shell):
    """With no names left from before. Returns what was printed and shown, and any error."""
    shell.reset()
    with capture_output() as output:
        for cell in json.loads(NOTEBOOK.read_text())["cells"]:
            extra = SMALL * ("parameters" in cell["metadata"].get("tags", ()))
            if cell["cell_type"] == "code":
                result = shell.run_cell("".join(cell["source"]) + extra)
                if not result.success:
                    break
    return output, result.error_before_exec or result.error_in_exec


def picture(output, kind):
    data = [each.data[kind] for each in output.outputs if kind in each.data][-1]
    return Image.open(io.BytesIO(base64.b64decode(data) if isinstance(data, str) else data))


def test_it_trains_draws_plays_a_clip_and_continues_after_a_stop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr("sc2agent.experiment.checking.playing._MOST_STEPS", 100)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython takes it.
    drawn, draw, on_progress = [], sc2agent.LiveCurve.draw, sc2agent.LiveCurve.on_progress

    def counting(self):
        lines = (figure := draw(self)).axes[0].lines
        drawn.append((self.model.step, len(lines[0].get_xdata()) if lines else 0))
        return figure

    def stopping(self):
        self._due = 0 if self.model.step == 50 and len(drawn) == 1 else math.inf
        on_progress(self)
        if self.model.step == 100 and drawn[-1][0] == 50:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(sc2agent.LiveCurve, "draw", counting)
    monkeypatch.setattr(sc2agent.LiveCurve, "on_progress", stopping)
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    try:
        assert isinstance(run_cells(shell)[1], KeyboardInterrupt)
        output, error = run_cells(shell)
    finally:
        InteractiveShell.clear_instance()
    assert error is None
    assert [step for step, _ in drawn] == [0, 50, 100, 100, 200]
    assert [count for _, count in drawn[2:]] == [10, 10, 20]
    assert "MoveToBeacon (simulator), after 200 steps" in output.stdout
    assert picture(output, "image/png").width > 500
    assert picture(output, "image/gif").n_frames > 1
