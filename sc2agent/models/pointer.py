"""The `pointer` builder: it sees a set of things, and its actions point at them.

The things are the rows of a table of units, or the occupied pixels of an image. Each one that
acts is paired with every other, with their offset, so what is learned holds anywhere on the map.
"""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from sc2agent.core.spaces import Orders
from sc2agent.models.builders import q_layer
from sc2agent.models.encoding import Encoded, encode, join
from sc2agent.models.graph import STATE_FEATURES
from sc2agent.models.task import Task

_MOST_PIXELS = 48
_ANCHORS = 2
_IMAGE_WIDTH = 3.0  # in the units of a table's positions, which are eight cells
_PIXEL_GAIN = 4.0  # A few pixels must outweigh a thousand empty ones.


class Things(NamedTuple):
    """Each has an axis of things after that of the batch."""

    features: KerasTensor
    places: KerasTensor
    there: KerasTensor
    """1 or 0, with a last axis of length 1."""


def pointer(task: Task, filters: int = 32, hidden_units: Sequence[int] = (64,)) -> keras.Model:
    """`filters` is the width of each thing and pair, and `hidden_units` that of the summary."""
    encoded = encode(task)
    build = _for_units if task.orders else _for_images
    return encoded.model(build(task, encoded, filters, hidden_units), name="pointer")


def _for_units(task: Task, encoded: Encoded, width: int, sizes: Sequence[int]) -> KerasTensor:
    orders, parts = task.orders, dict(encoded.parts)
    assert orders
    table, kinds = parts.pop("units")[:, -1], parts.pop("unit_type")[:, -1]
    context = [layers.Flatten()(part) for part in parts.values()]
    things = _embed(join([table, kinds]), table[..., :2], 1 - kinds[..., :1], context, width)
    actors = Things(*(each[:, : orders.nb_units] for each in things))
    related = _Relations(actors, things, width, nb_actors_among_things=orders.nb_units)
    summary = _summarize([related.summary, *context], sizes)
    own = ops.relu(_dense(2 * width)(related.actors) + _dense(2 * width, 0.1)(summary)[:, None])
    pieces = [q_layer(len(orders.plain))(own)]
    if count := len(orders.directed):
        # With the ability apart from its direction, similar abilities share what they learn.
        both = q_layer(count)(own)[..., None] + q_layer(Orders.DIRECTIONS)(own)[:, :, None]
        pieces.append(ops.reshape(both, (-1, orders.nb_units, count * Orders.DIRECTIONS)))
    if count := len(orders.pointed):
        by_row = ops.transpose(q_layer(count)(related.pointing), (0, 1, 3, 2))
        pieces.append(ops.reshape(by_row, (-1, orders.nb_units, count * orders.nb_rows)))
    return join(pieces)


def _for_images(task: Task, encoded: Encoded, width: int, sizes: Sequence[int]) -> KerasTensor:
    context, pixels, related = encoded.numbers(), {}, {}
    for name, image in encoded.images.items():
        pixels[name] = _Pixels(image)
        things = _embed(*pixels[name].things, context, width)
        related[name] = _Relations(_anchors(things), things, width)
    summaries = [ops.concatenate([_flat(r.actors), r.summary], -1) for r in related.values()]
    summary = _summarize(summaries + context, sizes)
    maps = []
    for surface, count in task.commands_on(encoded.images).items():
        pointing = ops.relu(related[surface].pointing + _dense(width)(summary)[:, None, None])
        at_things = _PIXEL_GAIN * q_layer(count)(ops.sum(pointing, axis=1))
        maps.append(pixels[surface].spread(at_things) + pixels[surface].slope(summary, count))
    nb_plain = task.nb_actions - sum(each.shape[1] for each in maps)
    return join([q_layer(nb_plain)(summary)] * bool(nb_plain) + maps)


class _Relations:
    """What each actor makes of the things around it."""

    def __init__(
        self, actors: Things, things: Things, width: int, nb_actors_among_things: int = 0
    ) -> None:
        offset = things.places[:, None] - actors.places[:, :, None]
        far = ops.sqrt(ops.sum(offset * offset, axis=-1, keepdims=True) + 1e-4)
        geometry = ops.concatenate([offset, far, offset / far, ops.exp(-3 * far)], axis=-1)
        pairs = _dense(width)(geometry) + _dense(width)(things.features)[:, None]
        pairs = ops.relu(pairs + _dense(width)(actors.features)[:, :, None])
        # Sums, not means, so that a crowd counts for more. The near count for most.
        heed = ops.exp(2 * ops.tanh(_dense(1, 0.01)(pairs)) - 2 * far)
        heeded = pairs * (heed * things.there[:, None] * actors.there[:, :, None])
        around = [ops.sum(heeded[:, :, nb_actors_among_things:], axis=2)]
        if nb_actors_among_things:
            around.append(ops.sum(heeded[:, :, :nb_actors_among_things], axis=2))
        self.actors = layers.Dense(2 * width, "relu", kernel_initializer="lecun_normal")(
            join([actors.features, *around])
        )
        self.actors *= actors.there
        team = ops.sum(self.actors, axis=1) / (ops.sum(actors.there, axis=1) + 1e-3)
        self.summary = join([team, ops.sum(things.features, axis=1) / 8])
        claimed = _dense(width)(ops.sum(heeded, axis=1))[:, None]
        self.pointing = ops.relu(pairs + _dense(width)(self.actors)[:, :, None] + claimed)
        """For each pair. It knows how near the other actors are to the same thing."""


class _Pixels:
    """An image's occupied pixels. If they are too many, those at the corners of shapes are kept."""

    def __init__(self, image: KerasTensor) -> None:
        _, self._height, self._width, channels = image.shape
        mixed = ops.sum(ops.abs(image) * np.sqrt(np.arange(2, channels + 2, dtype="f4")), axis=-1)
        padded = ops.pad(mixed, ((0, 0), (1, 0), (1, 0)))
        edges = (ops.not_equal(mixed, each) for each in (padded[:, :-1, 1:], padded[:, 1:, :-1]))
        ranks = sum((ops.cast(each, "float32") for each in edges), 1.0) * ops.sign(mixed)
        ranks, picked = ops.top_k(_flat(ranks), min(_MOST_PIXELS, self._height * self._width))
        rows, columns = ops.floor_divide(picked, self._width), ops.mod(picked, self._width)
        self._rows, self._columns = (
            ops.one_hot(rows, self._height),
            ops.one_hot(columns, self._width),
        )
        places = ops.cast(ops.stack([columns, rows], axis=-1), "float32") / self._width - 0.5
        flat = ops.reshape(image, (-1, self._height * self._width, channels))
        features = ops.take_along_axis(flat, picked[..., None], axis=1)
        places *= _IMAGE_WIDTH
        self.things = Things(join([features, places]), places, ops.sign(ranks)[..., None])

    def spread(self, values: KerasTensor) -> KerasTensor:
        """Puts each thing's value for each command on its pixel, in the order of the actions."""
        by_row = ops.einsum("bkc,bkh->bkch", values * self.things.there, self._rows)
        return _flat(ops.einsum("bkch,bkw->bchw", by_row, self._columns))

    def slope(self, summary: KerasTensor, count: int) -> KerasTensor:
        """A smooth map for each command, which can favour a direction or a part of the image."""
        shapes = ops.reshape(q_layer(count * 5)(summary), (-1, count, 1, 1, 5))
        y, x = (
            np.linspace(-2, 2, self._height, dtype="f4"),
            np.linspace(-2, 2, self._width, dtype="f4"),
        )
        across = shapes[..., 0] + shapes[..., 1] * x + shapes[..., 2] * (x * x)
        down = shapes[..., 3] * y[:, None] + shapes[..., 4] * (y * y)[:, None]
        return _flat(across + down)


def _embed(
    features: KerasTensor,
    places: KerasTensor,
    there: KerasTensor,
    context: list[KerasTensor],
    width: int,
) -> Things:
    embedded = _dense(width)(features)
    if context:
        embedded += _dense(width, 0.1)(join(context))[:, None]
    return Things(ops.relu(embedded) * there, places, there)


def _anchors(things: Things) -> Things:
    """An image names no actors, so the network learns where to look from."""
    scores = _PIXEL_GAIN * _dense(_ANCHORS)(things.features) + 30 * (things.there - 1)
    shares = ops.transpose(ops.softmax(scores, axis=1), (0, 2, 1))
    return Things(*(ops.matmul(shares, each) for each in things))


def _summarize(parts: list[KerasTensor], sizes: Sequence[int]) -> KerasTensor:
    summary = layers.Identity(name=STATE_FEATURES)(join(parts))
    for units in sizes:
        summary = layers.Dense(units, "relu", kernel_initializer="lecun_normal")(summary)
    return summary


def _dense(units: int, gain: float = 1.0) -> layers.Dense:
    return layers.Dense(units, kernel_initializer=keras.initializers.VarianceScaling(gain))


def _flat(tensor: KerasTensor) -> KerasTensor:
    return layers.Flatten()(tensor)
