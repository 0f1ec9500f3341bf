"""`model.keras` and `best.keras`: ordinary Keras files, with a note of ours inside.

Being in the same archive, the note can never be out of step with the weights.

The note is the entry `sc2agent.npz`, a state as `core.files` writes it.

Keras alone can play a built-in model. To get the agent's score, a loop must follow `flags.cfg`:
- Make the game with `env_option`, and shrink pictures by `frame_size` and `grey` with
  PixelProcessor. Pack a minigame's layers with
  `FeatureLayerProcessor(env.unwrapped.games.feature_layers)`, and pass the inputs by name.
- Pass (batch, window_length, *observation), oldest frame first, with zeros before an episode.
- For `cnn_lstm`, pass `state_h` and `state_c` too: zeros when an episode begins, and then the two
  outputs that follow the first.
- Take the legal action with the highest output. With `value_test` above 0, take a random one with
  that chance, or for `boltzmann` draw at that temperature. For PPO, draw from the softmax.
- Repeat it `action_repetition` times, or until the episode ends or the action becomes illegal.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from sc2agent.core import files
from sc2agent.core.trees import Tree

_NOTE = "sc2agent.npz"


class Note(NamedTuple):
    step: int = 0
    score: float | None = None
    """Of the evaluation that made this agent the best."""
    processor: dict[str, Any] | None = None
    """What the processor had learned."""
    samples: Tree = None
    """Those of the `Task`. The weights only fit inputs that are scaled by them."""
    is_cut: bool = False
    """Whether the clock cut short the evaluation that gave `score`."""


def save(agent: Any, path: Path, score: float | None = None, is_cut: bool = False) -> Note:
    learned = agent.processor.get_state() if agent.processor else None
    note = Note(agent.step, score, learned, agent.task and agent.task.samples, is_cut)
    files.write_state(packed := io.BytesIO(), note._asdict())
    with files.replacing(path) as draft:
        agent.model.save(draft)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(_NOTE, packed.getvalue())
    return note


def read_note(path: Path) -> Note:
    """Checks the whole file too. One that Keras alone wrote has an empty note."""
    with files.reading(path), zipfile.ZipFile(path) as archive:
        files.check_sums(archive)
        if _NOTE not in archive.namelist():
            return Note()
        return Note(**files.read_state(io.BytesIO(archive.read(_NOTE)), path))


def input_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Of one frame, for each input but a recurrent state."""
    with files.reading(path), zipfile.ZipFile(path) as archive:
        layers = json.loads(archive.read("config.json"))["config"].get("layers", ())
        inputs = [each["config"] for each in layers if each["class_name"] == "InputLayer"]
        shapes = {each["name"]: tuple(each["batch_shape"][2:]) for each in inputs}
    return {name: shape for name, shape in shapes.items() if not name.startswith("state_")}


def load_into(agent: Any, path: Path) -> None:
    """Gives an agent with the same layers the file's weights, and its processor's state."""
    note = read_note(path)
    agent.load_weights(path)
    restore_processor(agent, note)


def restore_processor(agent: Any, note: Note) -> None:
    if agent.processor and note.processor:
        agent.processor.set_state(note.processor)
