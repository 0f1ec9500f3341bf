"""From an observation space to model inputs: scaled, one-hot encoded, and sorted by kind.

Only stock Keras layers are used, so a saved model loads without this package.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
from gymnasium import spaces
from keras import KerasTensor, layers, ops

from sc2agent.core.errors import UsageError
from sc2agent.core.spaces import has_channels_first, has_planes
from sc2agent.core.trees import named_leaves
from sc2agent.models.task import Task

STATE_INPUTS = ("state_h", "state_c")
_MOST_ONE_HOT_PLANES = 16
_EMBEDDING_SIZE = 8
_TAME_BOUND = 10  # Numbers declared to stay within this need no scaling.
_NO_BOUND = 1e6  # Games declare huge bounds to mean none.


class Encoded(NamedTuple):
    inputs: list[KerasTensor]
    """A window of each part of the observation, in its own dtype."""
    images: dict[str, KerasTensor]
    """Channels-last stacks of planes. "screen_a" and "screen_b" share the stack "screen"."""
    vectors: list[KerasTensor]

    def model(self, q_values: KerasTensor, name: str | None = None) -> keras.Model:
        inputs = self.inputs if len(self.inputs) > 1 else self.inputs[0]
        return keras.Model(inputs, q_values, name=name)

    def flat(self) -> KerasTensor:
        """Everything as one vector."""
        return join([layers.Flatten()(image) for image in self.images.values()] + self.vectors)


def join(tensors: list[KerasTensor]) -> KerasTensor:
    return layers.Concatenate()(tensors) if len(tensors) > 1 else tensors[0]


def encode(task: Task) -> Encoded:
    """Inputs for a task's observations, and their values made ready for a network."""
    inputs, vectors = [], []
    planes: dict[tuple[str, tuple[int, ...]], list[KerasTensor]] = {}
    for name, space in named_leaves(_parts(task.observation_space)).items():
        shape = (task.window_length, *space.shape)
        dtype = "uint8" if space.dtype == np.uint8 else "float32"
        if "/" in name or name in STATE_INPUTS:
            raise UsageError(
                f"A model input cannot be named {name!r}. Rename that observation key."
            )
        inputs.append(keras.Input(shape, dtype=dtype, name=name or "observation"))
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            values = _categories(inputs[-1], space)
        else:
            values = _magnitudes(inputs[-1], space)
        if has_planes(space.shape):
            image = _as_planes(values, first_side=3 if has_channels_first(space.shape) else 2)
            planes.setdefault((name.partition("_")[0], image.shape[1:3]), []).append(image)
        else:
            vectors.append(layers.Flatten()(values))
    images: dict[str, KerasTensor] = {}
    for (name, size), stack in planes.items():
        images[f"{name}{size}" if name in images else name] = join(stack)
    return Encoded(inputs, images, vectors)


def _parts(space: spaces.Space[Any]) -> Any:
    """A space as plain dicts and tuples of array spaces, laid out as batching lays out values."""
    if isinstance(space, spaces.Dict):
        return {key: _parts(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        numbers = [part for part in space if isinstance(part, spaces.Discrete)]
        if len(numbers) < len(space):
            return tuple(_parts(part) for part in space)
        counts, starts = np.array([(part.n, part.start) for part in numbers]).T
        return spaces.MultiDiscrete(counts, start=starts)
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return space
    raise UsageError(
        f"The model builders cannot encode the observation space {space}. Declare it with "
        "gymnasium.spaces: Box, Discrete, MultiDiscrete, MultiBinary, or a Dict or Tuple of them."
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


def _magnitudes(values: KerasTensor, space: Any) -> KerasTensor:
    """Bytes go into [0, 1], and numbers with wide bounds into [-1, 1]."""
    if isinstance(space, spaces.MultiBinary):
        return ops.cast(values, "float32")
    # Bounds differ along the last axis, if at all: by channel, or by feature.
    columns = space.shape[-1] if space.shape else 1
    low = space.low.reshape(-1, columns).min(axis=0).astype(float)
    high = space.high.reshape(-1, columns).max(axis=0).astype(float)
    if space.dtype == np.uint8:
        scale, offset = 1 / np.maximum(high, 1), np.zeros(columns)
    else:
        reach = np.maximum(-low, high)
        is_wide = (reach > _TAME_BOUND) & (reach < _NO_BOUND) & (low < high)
        low, high = np.where(is_wide, low, -1), np.where(is_wide, high, 1)
        scale, offset = 2 / (high - low), (low + high) / (low - high)
    if np.ptp(scale) == np.ptp(offset) == 0:
        return layers.Rescaling(float(scale[0]), float(offset[0]))(values)
    return ops.cast(values, "float32") * scale.astype(np.float32) + offset.astype(np.float32)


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
