"""From an observation space to model inputs: scaled, one-hot encoded, and sorted by kind.

Only stock Keras layers are used, so a saved model loads without this package.

Categories become one-hot, or an embedding for a plane of more than 16. Bytes are divided by their
upper bound, and a Box with bounds beyond 10 either way is scaled into [-1, 1]. Someone else's game
may declare untrue bounds, so up to two seconds of random play check them, and the extremes that it
sees are stored with the weights.

An array of three axes, with two sides of 4 or more, is an image, with its channels last or first.
One of two axes is an image if it holds codes or bytes, or has sides of 16 or more and runs from 0
to 1 or 255. Any other is a table, such as ten rows of five prices.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
from gymnasium import spaces
from keras import KerasTensor, layers, ops

from sc2agent.core.errors import UsageError
from sc2agent.core.spaces import has_channels_first, has_planes, is_image, parts_of
from sc2agent.core.trees import named_leaves
from sc2agent.models.task import Task

STATE_INPUTS = ("state_h", "state_c")
_MOST_ONE_HOT_PLANES = 16
_EMBEDDING_SIZE = 8
_TAME_BOUND = 10  # Numbers declared to stay within this need no scaling.
_NO_BOUND = 1e6  # Games declare huge bounds to mean none.
_LEAST_SPREAD, _HUGE = 0.04, 100  # of an input, once it is scaled by its bounds
_ONLY = "observation"
_ARRAY_SPACES = spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary


class Encoded(NamedTuple):
    inputs: list[KerasTensor]
    """A window of each part of the observation, in its own dtype."""
    images: dict[str, KerasTensor]
    """Channels-last stacks of planes. "screen_a" and "screen_b" share the stack "screen"."""
    vectors: list[KerasTensor]
    tables: dict[str, KerasTensor]
    """Arrays such as ten rows of five prices, laid out as `images` are."""
    parts: dict[str, KerasTensor]
    """Each input's values by name, with their own axes and a last one for any categories."""

    def model(self, q_values: KerasTensor, name: str | None = None) -> keras.Model:
        inputs = self.inputs if len(self.inputs) > 1 else self.inputs[0]
        return keras.Model(inputs, q_values, name=name)

    def flat(self) -> KerasTensor:
        """Everything as one vector."""
        return join([layers.Flatten()(image) for image in self.images.values()] + self.numbers())

    def numbers(self) -> list[KerasTensor]:
        """All that is not an image, as vectors."""
        return [layers.Flatten()(table) for table in self.tables.values()] + self.vectors


def join(tensors: list[KerasTensor]) -> KerasTensor:
    return layers.Concatenate()(tensors) if len(tensors) > 1 else tensors[0]


def encode(task: Task) -> Encoded:
    """Inputs for a task's observations, and their values made ready for a network."""
    inputs, vectors, parts = [], [], {}
    planes: dict[tuple[bool, str, tuple[int, ...]], list[KerasTensor]] = {}
    samples = named_leaves(task.samples)
    for name, space in named_leaves(parts_of(task.observation_space)).items():
        _check_part(name, space)
        dtype = "uint8" if space.dtype == np.uint8 else "float32"
        window = keras.Input((task.window_length, *space.shape), None, dtype, name=name or _ONLY)
        window.task = task  # The agent packs what it feeds, and checks that it is in the space.
        inputs.append(window)
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            values = _categories(window, space)
        else:
            values = _magnitudes(window, space, samples.get(name))
        parts[name] = values
        if has_planes(space.shape):
            image = _as_planes(values, first_side=3 if has_channels_first(space.shape) else 2)
            key = is_image(space), name.partition("_")[0], image.shape[1:3]
            planes.setdefault(key, []).append(image)
        else:
            vectors.append(layers.Flatten()(values))
    encoded = Encoded(inputs, {}, vectors, {}, parts)
    for (is_picture, name, size), stack in planes.items():
        kind = encoded.images if is_picture else encoded.tables
        kind[f"{name}{size}" if name in kind else name] = join(stack)
    return encoded


def _check_part(name: str, space: Any) -> None:
    if "/" in name or name in STATE_INPUTS:
        raise UsageError(f"A model input cannot be named {name!r}. Rename that observation key.")
    if not isinstance(space, _ARRAY_SPACES):
        raise UsageError(
            f"The model builders cannot encode the observation space {space}. Declare it with "
            "gymnasium.spaces: Box, Discrete, MultiDiscrete, MultiBinary, or a Dict or Tuple of "
            "them."
        )


def _categories(codes: KerasTensor, space: Any) -> KerasTensor:
    count = int(np.max(space.n if isinstance(space, spaces.Discrete) else space.nvec))
    lowest = int(np.min(space.start))
    count += int(np.max(space.start)) - lowest
    codes = ops.cast(codes, "int32")
    if has_planes(space.shape) and count > _MOST_ONE_HOT_PLANES:
        return layers.Embedding(count, _EMBEDDING_SIZE)(codes - lowest)
    # In a plane the lowest code is the background, which needs no channel.
    skipped = int(has_planes(space.shape) and count > 1)
    return ops.one_hot(codes - (lowest + skipped), count - skipped)


def _magnitudes(values: KerasTensor, space: Any, seen: Any) -> KerasTensor:
    """Bytes go into [0, 1], and numbers with wide bounds into [-1, 1]."""
    if isinstance(space, spaces.MultiBinary):
        return ops.cast(values, "float32")
    scale, offset = scaling_by_bounds(space)
    columns = len(scale)
    if seen is not None and (misjudged := _misjudged(seen.reshape(-1, columns), scale)).any():
        return _by_samples(values, seen.reshape(-1, columns), misjudged, scale, offset)
    return _rescaled(values, scale, offset)


def scaling_by_bounds(space: spaces.Box) -> tuple[Any, Any]:
    """A scale and an offset for each index of the last axis, along which bounds may differ."""
    columns = space.shape[-1] if space.shape else 1
    low = space.low.reshape(-1, columns).min(axis=0).astype(float)
    high = space.high.reshape(-1, columns).max(axis=0).astype(float)
    if space.dtype == np.uint8:
        return 1 / np.maximum(high, 1), np.zeros(columns)
    reach = np.maximum(-low, high)
    is_wide = (reach > _TAME_BOUND) & (reach < _NO_BOUND) & (low < high)
    low, high = np.where(is_wide, low, -1), np.where(is_wide, high, 1)
    return 2 / (high - low), (low + high) / (low - high)


def _rescaled(values: KerasTensor, scale: Any, offset: Any) -> KerasTensor:
    if np.ptp(scale) == np.ptp(offset) == 0:
        return layers.Rescaling(float(scale[0]), float(offset[0]))(values)
    return ops.cast(values, "float32") * scale.astype(np.float32) + offset.astype(np.float32)


def _misjudged(seen: Any, scale: Any) -> Any:
    """The columns whose bounds would leave their values too alike to tell apart, or huge.

    One that has not moved yet counts if its bounds would hide a step of 1.
    """
    spread = np.ptp(seen.astype(float), axis=0)
    if seen.dtype == np.uint8 and np.ptp(scale) == 0:  # The columns of a picture are all alike.
        spread[:] = spread.max()
    is_squashed = np.where(spread > 0, spread * scale < _LEAST_SPREAD, scale < _LEAST_SPREAD / 20)
    return (is_squashed & (scale < 1)) | (np.abs(seen).max(axis=0) * scale > _HUGE)


def _by_samples(values: KerasTensor, seen: Any, misjudged: Any, scale: Any, offset: Any) -> Any:
    """Scales those columns by what was seen. Beyond that they grow as a logarithm, since a
    better player will see more. Powers of two keep the result from hanging on the very samples."""
    spread = np.ptp(seen.astype(float), axis=0)
    unit = 2.0 ** np.round(np.log2(np.where(spread > 0, spread / 2, 1)))
    middle = np.round(seen.mean(axis=0) / unit)
    values = _rescaled(
        values, np.where(misjudged, 1 / unit, scale), np.where(misjudged, -middle, offset)
    )
    share = misjudged.astype(np.float32)
    return values * (1 - share) + ops.sign(values) * ops.log1p(ops.abs(values)) * share


def _as_planes(frames: KerasTensor, first_side: int) -> KerasTensor:
    """Keeps the height and width, and folds every other axis, the window too, into channels."""
    sides = first_side, first_side + 1
    others = [axis for axis in range(1, len(frames.shape)) if axis not in sides]
    if np.prod(frames.shape[1:first_side]) > 1:
        folded = layers.Permute((*sides, *others))(frames)
    else:
        folded = frames
    channels = int(np.prod([frames.shape[axis] for axis in others]))
    return layers.Reshape((*(frames.shape[axis] for axis in sides), channels))(folded)
