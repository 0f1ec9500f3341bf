"""A task's packing and shrinking as TensorFlow operations, with the same results as in NumPy."""

from typing import Any

import numpy as np
import tensorflow as tf
from gymnasium import spaces
from PIL import Image

from sc2agent.core.packing import Packing
from sc2agent.core.spaces import LARGEST_LAYER_VALUE, Counts, FeatureLayer, FeatureLayers
from sc2agent.core.trees import Tree
from sc2agent.processors.pixels import PixelProcessor

# Pillow works in fixed point, and its rounding decides the last bit of a pixel.
_LUMA, _LUMA_ONE = (19595, 38470, 7471), 1 << 16
_RESIZE_ONE = 1 << 22
_PROBES = 16


def prepared(observations: Tree, space: Any, packing: Any) -> Tree:
    """What `packing`, which is a Task's, makes of a batch of observations from the space."""
    if isinstance(packing, Packing) and packing.is_needed:
        if isinstance(space, FeatureLayers):
            return _packed("screen", observations, space)
        parts = (_packed(key, observations[key], part) for key, part in space.items())
        return {name: values for part in parts for name, values in part.items()}
    if isinstance(shrinker := getattr(packing, "__self__", None), PixelProcessor):
        return _shrunk(observations, shrinker)
    return observations


def _packed(key: str, values: Any, space: Any) -> dict[str, Any]:
    if isinstance(space, FeatureLayers):
        planes = zip(space.layers, tf.unstack(tf.cast(values, tf.int32), axis=-3), strict=True)
        return {f"{key}_{layer.name}": _as_bytes(plane, layer) for layer, plane in planes}
    if isinstance(space, Counts):
        (of_one,) = Packing(spaces.Dict({key: Counts((1,))}))({key: np.ones(1, np.int32)})[key]
        return {key: tf.math.log(1 + tf.cast(values, tf.float32)) * float(of_one / np.log(2))}
    return {key: values}


def _as_bytes(plane: Any, layer: FeatureLayer) -> Any:
    """The table is what packing makes of every value, less a tail that stays the same."""
    every_value = np.arange(LARGEST_LAYER_VALUE + 1, dtype=np.int16).reshape(1, 1, -1)
    (packed,) = Packing(FeatureLayers([layer], every_value.shape))(every_value).values()
    table = packed.ravel().astype(np.float32)
    last = int(np.flatnonzero(table != table[-1]).max(initial=0)) + 1
    return tf.gather(table[: last + 1], tf.minimum(tf.maximum(plane, 0), last))


def _shrunk(pictures: Any, shrinker: PixelProcessor) -> Any:
    pictures = tf.cast(pictures, tf.int32)
    if pictures.shape[3:] == (1,):
        pictures = pictures[..., 0]
    if shrinker.grey and len(pictures.shape) == 4:
        pictures = _rounded(tf.reduce_sum(pictures * _LUMA, axis=-1), _LUMA_ONE)
    passes = [(2, shrinker.width), (1, shrinker.height)]
    height, width = pictures.shape[1:3]
    for axis, size in passes if _narrows_first(height, width, shrinker) else passes[::-1]:
        pictures = _box_filtered(pictures, axis, size)
    return pictures


def _narrows_first(height: int, width: int, shrinker: PixelProcessor) -> bool:
    """Pillow rounds after each axis, and picks their order by the sizes. Noise shows which."""
    noise = np.random.default_rng(0).integers(256, size=(_PROBES, height, width), dtype=np.uint8)
    narrowed = PixelProcessor((height, shrinker.width)).process_observations(noise)
    return np.array_equal(*map(shrinker.process_observations, (noise, narrowed)))


def _box_filtered(pictures: Any, axis: int, size: int) -> Any:
    """Pillow is asked which pixels share a box, by having it shrink an identity matrix."""
    side, order = pictures.shape[axis], list(range(len(pictures.shape)))
    identity = Image.fromarray(np.eye(side, dtype=np.float32))
    boxes = np.asarray(identity.resize((size, side), Image.Resampling.BOX)) > 0
    order[axis], order[-1] = order[-1], order[axis]
    lines = tf.cast(tf.transpose(pictures, order), tf.float32)
    sums = tf.cast(tf.matmul(lines, boxes.astype(np.float32)), tf.int32)
    shares = np.round(_RESIZE_ONE / boxes.sum(axis=0)).astype(np.int32)
    return tf.transpose(_rounded(sums * shares, _RESIZE_ONE), order)


def _rounded(fixed_point: Any, one: int) -> Any:
    return tf.truncatediv(fixed_point + one // 2, one)
