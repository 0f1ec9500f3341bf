"""Observations as trees: an array with a row per game, or a dict or tuple of trees."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError

type Tree = Any


def map_leaves(function: Callable[..., Any], tree: Tree, *others: Tree) -> Tree:
    """Applies a function to matching arrays of trees. Dict keys come out sorted."""
    if isinstance(tree, np.ndarray):
        return function(tree, *others)
    if isinstance(tree, Mapping):
        return {
            key: map_leaves(function, tree[key], *(other[key] for other in others))
            for key in sorted(tree)
        }
    if isinstance(tree, tuple):
        return tuple(map_leaves(function, *parts) for parts in zip(tree, *others, strict=True))
    return function(tree, *others)


def named_leaves(tree: Tree, name: str = "") -> dict[str, Any]:
    """The arrays of a tree in a fixed order, under their paths: "", "screen", "units_0"."""
    if not isinstance(tree, Mapping | tuple):
        return {name: tree}
    keys = sorted(tree) if isinstance(tree, Mapping) else range(len(tree))
    return {
        path: leaf
        for key in keys
        for path, leaf in named_leaves(tree[key], f"{name}_{key}" if name else str(key)).items()
    }


def stack(observations: Sequence[Any]) -> Tree:
    """Copies single observations into a tree.

    A tuple that holds more than numbers is separate inputs, as is a list of unlike items.
    """
    first = observations[0]
    if isinstance(first, Mapping):
        return {key: stack([each[key] for each in observations]) for key in sorted(first)}
    if isinstance(first, tuple | list) and _has_parts(first):
        return tuple(stack(parts) for parts in zip(*observations, strict=True))
    try:
        return np.array(observations)
    except ValueError as error:
        shapes = list(dict.fromkeys(map(np.shape, observations)))
        raise unlike_shapes(shapes[0], shapes[-1]) from error


def unlike_shapes(first: Any, other: Any) -> UsageError:
    return UsageError(
        f"The game gave an array of shape {first}, and another of shape {other} in its place. "
        "Observations and masks must keep one shape, from reset to the last step."
    )


def _has_parts(observation: Sequence[Any]) -> bool:
    if isinstance(observation, tuple) and any(getattr(part, "ndim", 0) for part in observation):
        return True
    try:
        return np.array(observation).dtype == object
    except ValueError:  # Its items have unlike shapes.
        return True


def count_rows(tree: Tree) -> int:
    return len(next(iter(named_leaves(tree).values())))


def row(tree: Tree, index: int | NDArray[Any]) -> Tree:
    return map_leaves(lambda rows: rows[index], tree)
