"""Running the network for acting: one compiled call for all games."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.errors import RunError
from sc2agent.core.trees import Tree, count_rows, map_leaves, named_leaves, row
from sc2agent.learning import backend
from sc2agent.models.heads import return_scale
from sc2agent.models.network import Network


class Feed:
    """From windows of observations to a network's inputs."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.hook: Callable[[Any], Any] | None = None
        """A processor's `process_state_batch`, if it has its own."""
        self._fitted_shapes: set[Any] = set()

    def __call__(self, windows: Tree) -> list[Any]:
        given = windows
        if self.hook:  # It gets a copy, since it may work in place on frames yet to be stored.
            given = self.hook(map_leaves(np.copy, windows))
        inputs = self._network.arrange(given)
        if (shapes := tuple([each.shape[1:] for each in inputs])) not in self._fitted_shapes:
            self._network.check_fit(inputs, next(iter(named_leaves(windows).values())).shape[1])
            self._fitted_shapes.add(shapes)
        return inputs

    def over_time(self, windows: Tree) -> list[Any]:
        """For a batch, whose windows have time as their first axis."""
        if not self.hook:
            return self._network.arrange(windows)
        by_time = [self(row(windows, time)) for time in range(count_rows(windows))]
        return [np.stack(part) for part in zip(*by_time, strict=True)]


class Predictor:
    def __init__(self, network: Network, feed: Feed) -> None:
        self._network, self._feed = network, feed
        self._scale = return_scale(network.model)
        self._graphs: dict[Any, backend.Compiled] = {}

    def __call__(self, windows: Tree, state: Any = None) -> tuple[NDArray[np.float32], Any]:
        """The outputs and the next recurrent state. With no state given, it starts from zeros."""
        inputs, size = self._feed(windows), self._network.state_size
        if size:
            inputs.append(np.zeros((len(inputs[0]), size), np.float32) if state is None else state)
        # A graph holds the range of returns as a constant, so a wider range takes a new one.
        key = self._scale and (self._scale.scale, self._scale.offset)
        if key not in self._graphs:
            self._graphs = {key: backend.Compiled(self._graph, self._network.model)}
        result = self._graphs[key](*inputs)
        if not np.isfinite(result).all():
            raise RunError(
                "The network's Q-values are not finite. Check the observations for NaN, "
                "or lower the learning rate."
            )
        shape = self._network.output_shape
        return (
            (result[:, :-size].reshape(-1, *shape), result[:, -size:]) if size else (result, None)
        )

    def _graph(self, *arrays: Any) -> Any:
        if not self._network.state_size:
            return self._network(list(arrays), None)[0]
        outputs, state = self._network(list(arrays[:-1]), arrays[-1])
        return ops.concatenate([ops.reshape(outputs, (state.shape[0], -1)), state], axis=1)
