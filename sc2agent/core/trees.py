"""Observation batching. A batch is an array with a row per game, or a dict or tuple of batches."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Tree = Any


def map_leaves(function: Callable[..., Any], batch: Tree, *others: Tree) -> Tree:
    """Applies a function to matching arrays of batches. Dict keys come out sorted."""
    if isinstance(batch, np.ndarray):
        return function(batch, *others)
    if isinstance(batch, Mapping):
        return {
            key: map_leaves(function, batch[key], *(other[key] for other in others))
            for key in sorted(batch)
        }
    if isinstance(batch, tuple):
        return tuple(map_leaves(function, *parts) for parts in zip(batch, *others, strict=True))
    return function(batch, *others)


def named_leaves(batch: Tree, name: str = "") -> dict[str, Any]:
    """The arrays of a batch in a fixed order, under their paths: "", "screen", "units_0"."""
    if not isinstance(batch, Mapping | tuple):
        return {name: batch}
    keys = sorted(batch) if isinstance(batch, Mapping) else range(len(batch))
    return {
        path: leaf
        for key in keys
        for path, leaf in named_leaves(batch[key], f"{name}_{key}" if name else str(key)).items()
    }


def stack(observations: Sequence[Any]) -> Tree:
    """Copies single observations into a batch.

    A tuple that holds more than numbers is separate inputs, as is a list of unlike items.
    """
    first = observations[0]
    if isinstance(first, Mapping):
        return {key: stack([each[key] for each in observations]) for key in sorted(first)}
    if isinstance(first, tuple | list) and _has_parts(first):
        return tuple(stack(parts) for parts in zip(*observations, strict=True))
    return np.array(observations)


def _has_parts(observation: Sequence[Any]) -> bool:
    if isinstance(observation, tuple) and any(getattr(part, "ndim", 0) for part in observation):
        return True
    try:
        return np.array(observation).dtype == object
    except ValueError:  # Its items have unlike shapes.
        return True


def count_rows(batch: Tree) -> int:
    return len(next(iter(named_leaves(batch).values())))


def row(batch: Tree, index: int | NDArray[Any]) -> Tree:
    return map_leaves(lambda rows: rows[index], batch)
