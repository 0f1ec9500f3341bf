"""Weight files under any name, written whole or not at all; and those that keras-rl wrote."""

import json
import re
import shutil
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

import h5py
import keras

from sc2agent.core.errors import UsageError
from sc2agent.core.processor import Processor
from sc2agent.models.heads import STATE_VALUE, return_scale


def save_weights(model: keras.Model, processor: Processor | None, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft.weights.h5")
        model.save_weights(draft)
        with h5py.File(draft, "a") as file:
            file.attrs["nb_weights"] = len(model.weights)
            if scale := return_scale(model):
                file.attrs[scale.name] = scale.scale, scale.offset
            for name, value in (processor.get_state() if processor else {}).items():
                file[f"processor/{name}"] = value
        draft.replace(path)


def load_weights(model: keras.Model, processor: Processor | None, path: Path) -> None:
    """Reads a file of `save_weights`, of keras-rl, or a `.keras` model. Failure changes nothing."""
    if not (path.is_file() or Path(f"{path}.index").is_file()):
        raise UsageError(f"There is no weights file {path}. Check the name and the folder.")
    before, learned = model.get_weights(), {}
    try:
        if not path.is_file():
            _set_from_keras_rl(model, _layers_in_checkpoint(path, model))
        elif path.suffix == ".keras" and not h5py.is_hdf5(path):
            _load_archive(model, path)
        else:
            learned = _load_hdf5(model, path)
    except (ValueError, OSError, KeyError, zipfile.BadZipFile) as error:
        model.set_weights(before)
        raise UsageError(
            f"{path} does not hold weights for this model: {str(error).splitlines()[0]} Build the "
            "agent with the same layers, nb_actions and dueling setting as the one that saved it."
        ) from error
    if processor and learned:
        processor.set_state(learned)


def _load_archive(model: keras.Model, path: Path) -> None:
    model.load_weights(path)
    if scale := return_scale(model):
        with zipfile.ZipFile(path) as archive:
            layers = json.loads(archive.read("config.json"))["config"]["layers"]
        saved: Any = next((each["config"] for each in layers if each["name"] == scale.name), {})
        scale.scale, scale.offset = saved.get("scale", 1.0), saved.get("offset", 0.0)


def _load_hdf5(model: keras.Model, path: Path) -> dict[str, Any]:
    """Returns what the processor had learned."""
    with h5py.File(path) as file:
        if "keras_version" in file.attrs:
            root = file.get("model_weights", file)
            groups = [root[name] for name in root.attrs["layer_names"]]
            layers = [[group[name][()] for name in group.attrs["weight_names"]] for group in groups]
            _set_from_keras_rl(model, [arrays for arrays in layers if arrays])
            return {}
        # Keras would pass over any layers that the model lacks.
        if (count := file.attrs.get("nb_weights", len(model.weights))) != len(model.weights):
            raise ValueError(f"It has {count} arrays, and the model has {len(model.weights)}.")
        # Keras tells the formats apart by name, and would warn of an optimizer that we never use.
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Skipping variable loading for optimizer")
            model.load_weights(shutil.copy(path, Path(folder, "copy.weights.h5")))
        if scale := return_scale(model):
            scale.scale, scale.offset = map(float, file.attrs.get(scale.name, (1, 0)))
        return {key: value[()] for key, value in file.get("processor", {}).items()}


def _layers_in_checkpoint(prefix: Path, model: keras.Model) -> list[list[Any]]:
    """keras-rl2 writes a TensorFlow checkpoint for a name such as weights.h5f."""
    import tensorflow as tf

    try:
        reader = tf.train.load_checkpoint(str(prefix))
    except (tf.errors.OpError, RuntimeError) as error:
        raise OSError("It is a damaged TensorFlow checkpoint.") from error
    found: dict[int, dict[str, Any]] = {}
    for key in reader.get_variable_to_shape_map():
        if name := re.fullmatch(r"layer_with_weights-(\d+)/(?:\w+/)*?(\w+)/\.ATTRIBUTES/\w+", key):
            found.setdefault(int(name[1]), {})[name[2]] = reader.get_tensor(key)
    layers = _layers_of_keras_rl(model)
    if len(found) != len(layers):
        raise ValueError(f"It has {len(found)} layers with weights, and not {len(layers)}.")
    return [[found[at][w.name] for w in _in_order(layer)] for at, layer in enumerate(layers)]


def _layers_of_keras_rl(model: keras.Model) -> list[keras.Layer]:
    return [layer for layer in model.layers if layer.weights and layer.name != STATE_VALUE]


def _in_order(layer: keras.Layer) -> list[keras.Variable]:
    return layer.trainable_weights + layer.non_trainable_weights


def _set_from_keras_rl(model: keras.Model, saved: list[list[Any]]) -> None:
    """Its dueling head is one layer, whose first unit is the value. Ours keeps that unit apart."""
    layers = _layers_of_keras_rl(model)
    if saved and any(layer.name == STATE_VALUE for layer in model.layers):
        *body, head = saved
        saved = [*body, [each[..., 1:] for each in head], [each[..., :1] for each in head]]
        layers.append(model.get_layer(STATE_VALUE))
    variables = [variable for layer in layers for variable in _in_order(layer)]
    arrays = [array for layer in saved for array in layer]
    if [tuple(each.shape) for each in variables] != [each.shape for each in arrays]:
        raise ValueError(f"Its arrays have the shapes {[each.shape for each in arrays]}.")
    for variable, array in zip(variables, arrays, strict=True):
        variable.assign(array)
