"""Weight files under any name, written whole or not at all."""

import shutil
import tempfile
from pathlib import Path

import h5py
import keras

from sc2agent.core.errors import UsageError
from sc2agent.core.processor import Processor


def save_weights(model: keras.Model, processor: Processor | None, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft.weights.h5")
        model.save_weights(draft)
        with h5py.File(draft, "a") as file:
            file.attrs["nb_weights"] = len(model.weights)
            for name, value in (processor.get_state() if processor else {}).items():
                file[f"processor/{name}"] = value
        draft.replace(path)


def load_weights(model: keras.Model, processor: Processor | None, path: Path) -> None:
    """Reads a file of `save_weights`, of Keras 2, or a `.keras` model. Failure changes nothing."""
    if not path.is_file() and Path(f"{path}.index").is_file():
        raise UsageError(
            f"{path} is a TensorFlow checkpoint, which Keras 3 cannot read. Load it into stock "
            "keras-rl2 (see sc2agent.keras_rl2), and save it under a name that ends in .h5."
        )
    if not path.is_file():
        raise UsageError(f"There is no weights file {path}. Check the name and the folder.")
    before = model.get_weights()
    try:
        if path.suffix == ".keras" and not h5py.is_hdf5(path):
            model.load_weights(path)
            return
        with h5py.File(path) as file:
            # Keras would pass over any layers that the model lacks.
            if (count := file.attrs.get("nb_weights", len(before))) != len(before):
                raise ValueError(f"It has {count} arrays, and the model has {len(before)}.")
            # Keras tells the formats apart by name alone.
            name = "copy.h5" if "keras_version" in file.attrs else "copy.weights.h5"
            learned = {key: value[()] for key, value in file.get("processor", {}).items()}
        with tempfile.TemporaryDirectory() as folder:
            model.load_weights(shutil.copy(path, Path(folder, name)))
    except (ValueError, OSError) as error:
        model.set_weights(before)
        raise UsageError(
            f"{path} does not hold weights for this model: {str(error).splitlines()[0]} Build the "
            "agent with the same layers, nb_actions and dueling setting as the one that saved it."
        ) from error
    if processor and learned:
        processor.set_state(learned)
