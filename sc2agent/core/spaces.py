"""Spaces that say what their numbers mean. Wrappers pass spaces on, so the meaning survives."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

LARGEST_LAYER_VALUE = int(np.iinfo(np.int16).max)


class FeatureLayer(NamedTuple):
    """A layer of the listed non-zero category codes or, with none, of magnitudes up to `scale`."""

    name: str
    categories: tuple[int, ...] = ()
    scale: int = 255
    other: int = 0
    """The category that unlisted codes count as. With 0, they count as empty."""


class FeatureLayers(spaces.Box):
    """A stack of PySC2's layers. Its last three axes are the layer, the row and the column."""

    def __init__(self, layers: Sequence[FeatureLayer], shape: tuple[int, ...]) -> None:
        super().__init__(0, LARGEST_LAYER_VALUE, shape, np.int16)
        self.layers = tuple(layers)


class Counts(spaces.Box):
    """Tallies with no useful upper bound, such as minerals."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(0, np.iinfo(np.int32).max, shape, np.int32)


class Points(spaces.Box):
    """One vector with x and y of the player, then of each other thing. Two zeros are no thing."""


class Commands(spaces.Discrete[np.int64]):
    """Actions that are commands, some of them once for each pixel. Those come last."""

    def __init__(self, weights: NDArray[Any], spatial: Mapping[str, int]) -> None:
        super().__init__(len(weights))
        self.weights = weights
        """Drawing legal actions by weight picks a command uniformly, and then a pixel."""
        self.spatial = dict(spatial)
        """How many commands aim at a pixel of "screen" and of "minimap"."""

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        """Takes `info["action_mask"]`, which is boolean so that it can index arrays."""
        return super().sample(None if mask is None else np.asarray(mask, np.int8), probability)


class _CommandsOfMany(spaces.MultiDiscrete):
    def sample(self, mask: Any = None, probability: Any = None) -> NDArray[Any]:
        rows = None if mask is None else tuple(np.asarray(mask, np.int8))
        return super().sample(rows, probability)


class Orders(_CommandsOfMany):
    """An order for each of the first `nb_units` rows of a table of `nb_rows` units.

    The table is the observation's "units", whose first two columns are x and y in units of eight
    cells, with its "unit_type", in which 0 is an empty row. Orders are numbered: the `plain`
    ones, of which the first is to carry on; each `directed` one in each direction; and then each
    `pointed` one at each row. A mask has a row of those for each unit.
    """

    DIRECTIONS = 8

    def __init__(
        self,
        nb_units: int,
        nb_rows: int,
        plain: Sequence[str],
        directed: Sequence[str],
        pointed: Sequence[str],
    ) -> None:
        self.nb_units, self.nb_rows = nb_units, nb_rows
        self.plain, self.directed, self.pointed = tuple(plain), tuple(directed), tuple(pointed)
        counts = np.repeat([1, self.DIRECTIONS, nb_rows], [len(plain), len(directed), len(pointed)])
        self.starts = np.cumsum(counts) - counts
        """The first order of each ability."""
        self.weights = np.repeat(1 / counts, counts)
        super().__init__(np.full(nb_units, len(self.weights)))


# Vector environments and stacks of frames both make their spaces with `batch_space`.
@batch_space.register
def _(space: FeatureLayers, n: int = 1) -> FeatureLayers:
    return FeatureLayers(space.layers, (n, *space.shape))


@batch_space.register
def _(space: Counts, n: int = 1) -> Counts:
    return Counts((n, *space.shape))


@batch_space.register
def _(space: Commands, n: int = 1) -> spaces.MultiDiscrete:
    return _CommandsOfMany(np.full(n, space.n))


def action_weights(space: Any) -> NDArray[Any] | None:
    """How often random play should pick each action, if not all alike."""
    return space.weights if isinstance(space, Commands | Orders) else None


def spatial_commands(space: Any) -> dict[str, int]:
    return space.spatial if isinstance(space, Commands) else {}


def parts_of(space: spaces.Space[Any]) -> Any:
    """A space as plain dicts and tuples of array spaces, laid out as `trees.stack` lays values."""
    if isinstance(space, spaces.Dict):
        return {key: parts_of(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        numbers = [part for part in space if isinstance(part, spaces.Discrete)]
        if len(numbers) < len(space):
            return tuple(parts_of(part) for part in space)
        counts, starts = np.array([(part.n, part.start) for part in numbers]).T
        return spaces.MultiDiscrete(counts, start=starts)
    return space


def has_channels_first(shape: tuple[int, ...]) -> bool:
    """As in (3, 64, 64), or Gymnasium's stacks of frames."""
    return len(shape) == 3 and shape[0] <= 8 and shape[0] < shape[1] and shape[2] > 16


def has_planes(shape: tuple[int, ...]) -> bool:
    """Whether a convolution could run over an array of this shape."""
    sides = shape[1:] if has_channels_first(shape) else shape[:2]
    return len(shape) in (2, 3) and min(sides) >= 4


def is_image(space: Any) -> bool:
    """Whether neighbouring cells hold the same kind of thing. In a table, each column has its own.

    One plane counts if it holds codes or bytes, or is large and holds brightness from 0 to 1.
    """
    if not has_planes(space.shape):
        return False
    if len(space.shape) == 3 or not isinstance(space, spaces.Box):
        return True
    low, high = float(space.low.max()), float(space.high.min())
    if space.low.min() != low or space.high.max() != high:
        return False
    if np.issubdtype(space.dtype, np.floating):
        return min(space.shape) >= 16 and (low, high) in ((0, 1), (0, 255))
    return high - low <= 255


def is_picture(shape: tuple[int, ...], dtype: Any) -> bool:
    """Whether an array is grey or RGB in bytes, channels last."""
    return dtype == np.uint8 and has_planes(shape) and shape[2:] in ((), (1,), (3,))
