"""How the things of a scene relate: the middle of the `pointer` builder.

An actor looks at the others through a few fixed lenses, each a function of their offset alone.
What it looks for is learned. So a pair costs a few numbers and no layer of its own, no weight
depends on how many things there are, and what is learned holds anywhere on the map.
"""

from typing import NamedTuple

import keras
from keras import KerasTensor, layers, ops

from sc2agent.models.encoding import join
from sc2agent.models.outputs import q_layer

_SIGNALS, _CLAIMS, _KEYS = 12, 4, 12


class Things(NamedTuple):
    """Each has an axis of things after that of the batch."""

    features: KerasTensor
    places: KerasTensor
    """x and y, in units of about eight cells."""
    there: KerasTensor
    """1 or 0, with a last axis of length 1."""


class Relations:
    def __init__(self, actors: Things, things: Things, width: int) -> None:
        x, y = (things.places[:, None, :, i] - actors.places[:, :, None, i] for i in (0, 1))
        square = x * x + y * y
        inverse = ops.rsqrt(square + 1e-4)
        east, north, far = x * inverse, y * inverse, square * inverse
        close, near = ops.exp(-4 * far), ops.exp(-1.2 * far)
        self._lenses = ops.stack([ops.ones_like(far), far, close, east, north], axis=2)

        # Sums, not means, so that a crowd counts for more.
        signals = hidden(_SIGNALS)(things.features) * things.there
        lenses = [close, near, close * east, close * north, near * east, near * north]
        around = [ops.matmul(lens, signals) for lens in lenses]
        self.actors = linear(2 * width)(join([actors.features, *around]))
        """What each actor makes of the things around it, before any activation."""
        team = ops.sum(ops.relu(self.actors) * actors.there, axis=1)
        team /= ops.sum(actors.there, axis=1) + 1e-3
        self.summary = join([team, ops.sum(things.features, axis=1) / 8])

        # A thing knows which actors are near it, so that two need not go for the same one.
        claims = hidden(_CLAIMS)(actors.features) * actors.there
        claimed = [ops.einsum("bat,bac->btc", lens, claims) for lens in (close, near)]
        self._keys = hidden(_KEYS)(join([things.features, *claimed]))

    def point(self, wishes: KerasTensor, count: int) -> KerasTensor:
        """From a vector for each actor to values: [batch, actor, one of `count`, thing]."""
        _, nb_actors, nb_lenses, nb_things = self._lenses.shape
        queries = q_layer(count * nb_lenses * _KEYS)(wishes)
        queries = ops.reshape(queries, (-1, nb_actors * count * nb_lenses, _KEYS))
        matches = ops.einsum("bqk,btk->bqt", queries, self._keys)
        matches = ops.reshape(matches, (-1, nb_actors, count, nb_lenses, nb_things))
        return ops.sum(matches * self._lenses[:, :, None], axis=3) / 2


def linear(units: int, gain: float = 1.0) -> layers.Dense:
    return layers.Dense(units, kernel_initializer=keras.initializers.VarianceScaling(gain))


def hidden(units: int) -> layers.Dense:
    return layers.Dense(units, "relu", kernel_initializer="lecun_normal")
