"""The `pointer` builder: it sees a set of things, and its actions point at them.

The things are the rows of a table of units, the occupied pixels of an image, or a list of points.
"""

from collections.abc import Sequence

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from sc2agent.core.spaces import Orders, Points
from sc2agent.models.encoding import Encoded, encode, join
from sc2agent.models.graph import STATE_FEATURES
from sc2agent.models.outputs import q_layer, smooth_maps, with_plain_actions
from sc2agent.models.relations import Relations, Things, hidden, linear
from sc2agent.models.task import Task

_IMAGE_WIDTH = 3.0  # in the units of a table's positions, which are eight cells
_POINT_ZOOM = 20.0
_HEAD_START = 4.0  # A few occupied pixels must outweigh a thousand empty ones.


def pointer(task: Task, filters: int = 32, hidden_units: Sequence[int] = (64,)) -> keras.Model:
    """`filters` is the width of each thing, and `hidden_units` that of the summary."""
    encoded = encode(task)
    build = _for_units if task.orders else _for_images
    build = _for_points if isinstance(task.observation_space, Points) else build
    return encoded.model(build(task, encoded, filters, hidden_units), name="pointer")


def _for_units(task: Task, encoded: Encoded, width: int, sizes: Sequence[int]) -> KerasTensor:
    orders, parts = task.orders, dict(encoded.parts)
    assert orders
    table, kinds = parts.pop("units")[:, -1], parts.pop("unit_type")[:, -1]
    context = [layers.Flatten()(part) for part in parts.values()]
    things = _embed(join([table, kinds]), table[..., :2], 1 - kinds[..., :1], context, width)
    actors = Things(*(each[:, : orders.nb_units] for each in things))
    related = Relations(actors, things, width)
    summary = _summarize([related.summary, *context], sizes)
    own = ops.relu(related.actors + linear(2 * width, 0.1)(summary)[:, None])
    pieces = [q_layer(len(orders.plain))(own)]
    if count := len(orders.directed):
        # With the ability apart from its direction, similar abilities share what they learn.
        both = q_layer(count)(own)[..., None] + q_layer(Orders.DIRECTIONS)(own)[:, :, None]
        pieces.append(ops.reshape(both, (-1, orders.nb_units, count * Orders.DIRECTIONS)))
    if count := len(orders.pointed):
        by_row = related.point(own, count)
        pieces.append(ops.reshape(by_row, (-1, orders.nb_units, count * orders.nb_rows)))
    return join(pieces)


def _for_images(task: Task, encoded: Encoded, width: int, sizes: Sequence[int]) -> KerasTensor:
    context, pixels, related = encoded.numbers(), {}, {}
    for name, image in encoded.images.items():
        pixels[name] = _Pixels(image)
        things = _embed(*pixels[name].things, context, width)
        related[name] = Relations(_anchors(things, pixels[name].channels), things, width)
    summaries = [ops.concatenate([_flat(r.actors), r.summary], -1) for r in related.values()]
    summary = _summarize(summaries + context, sizes)
    maps = []
    for surface, count in task.commands_on(encoded.images).items():
        own = ops.relu(related[surface].actors + linear(2 * width)(summary)[:, None])
        at_things = 3 * ops.mean(related[surface].point(own, count), axis=1) + _HEAD_START
        smooth = smooth_maps(summary, count, encoded.images[surface])
        maps.append(_flat(pixels[surface].spread(at_things) + smooth / 10))
    return with_plain_actions(task, summary, maps)


def _for_points(task: Task, encoded: Encoded, width: int, sizes: Sequence[int]) -> KerasTensor:
    """Each point is judged by itself, from where the player stands, and the judgements add up."""
    (window,), space = encoded.inputs, task.observation_space
    assert isinstance(space, Points)
    points = ops.reshape(window[:, -1], (-1, space.shape[0] // 2, 2)) / float(space.high.max())
    player, others = points[:, :1], points[:, 1:]
    offsets = _POINT_ZOOM * (others - player)
    # Several scales, so that a near miss and a hit look different.
    seen = join([offsets / 4, ops.tanh(offsets), ops.tanh(3 * offsets), ops.abs(ops.tanh(offsets))])
    there = ops.sign(ops.sum(ops.abs(others), axis=-1, keepdims=True))
    judged = hidden(width)(hidden(width)(seen)) * there
    summary = _summarize([ops.sum(judged, axis=1) / 4, 4 * player[:, 0] - 1], sizes)
    return q_layer(task.nb_actions)(summary)


class _Pixels:
    """An image's occupied pixels, up to 1.5 for each column. Corners of shapes come first."""

    def __init__(self, image: KerasTensor) -> None:
        _, self._height, self._width, channels = image.shape
        mixed = ops.sum(ops.abs(image) * np.sqrt(np.arange(2, channels + 2, dtype="f4")), axis=-1)
        padded = ops.pad(mixed, ((0, 0), (1, 0), (1, 0)))
        edges = (ops.not_equal(mixed, each) for each in (padded[:, :-1, 1:], padded[:, 1:, :-1]))
        ranks = sum((ops.cast(each, "float32") for each in edges), 1.0) * ops.sign(mixed)
        ranks, picked = ops.top_k(
            _flat(ranks), min(self._width * 3 // 2, self._height * self._width)
        )
        rows, columns = ops.floor_divide(picked, self._width), ops.mod(picked, self._width)
        self._rows, self._columns = (
            ops.one_hot(rows, self._height),
            ops.one_hot(columns, self._width),
        )
        places = ops.cast(ops.stack([columns, rows], axis=-1), "float32") / self._width - 0.5
        flat = ops.reshape(image, (-1, self._height * self._width, channels))
        self.channels = ops.take_along_axis(flat, picked[..., None], axis=1)
        places *= _IMAGE_WIDTH
        self.things = Things(join([self.channels, places]), places, ops.sign(ranks)[..., None])

    def spread(self, values: KerasTensor) -> KerasTensor:
        """Puts each thing's value for each command on its pixel, in the order of the actions."""
        by_row = ops.einsum("bck,bkh->bchk", values * self.things.there[:, None, :, 0], self._rows)
        return ops.einsum("bchk,bkw->bchw", by_row, self._columns)


def _embed(
    features: KerasTensor,
    places: KerasTensor,
    there: KerasTensor,
    context: list[KerasTensor],
    width: int,
) -> Things:
    embedded = linear(width)(features)
    if context:
        embedded += linear(width, 0.1)(join(context))[:, None]
    return Things(ops.relu(embedded) * there, places, there)


def _anchors(things: Things, channels: KerasTensor) -> Things:
    """An image names no actors, so the network looks from the middle of each channel's pixels.

    It can learn to weigh them otherwise, such as own units that are not selected.
    """
    weigh = layers.Dense(channels.shape[-1], use_bias=False, kernel_initializer="identity")
    scores = 8 * weigh(channels) + 30 * (things.there - 1)
    shares = ops.transpose(ops.softmax(scores, axis=1), (0, 2, 1))
    return Things(*(ops.matmul(shares, each) for each in things))


def _summarize(parts: list[KerasTensor], sizes: Sequence[int]) -> KerasTensor:
    summary = layers.Identity(name=STATE_FEATURES)(join(parts))
    for units in sizes:
        summary = hidden(units)(summary)
    return summary


def _flat(tensor: KerasTensor) -> KerasTensor:
    return layers.Flatten()(tensor)
