"""Running the network for acting: one compiled call for all games."""

from typing import Any

import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.errors import RunError
from sc2agent.dqn import backend
from sc2agent.models.network import QNetwork


class Predictor:
    def __init__(self, network: QNetwork) -> None:
        self._network = network
        self._run = backend.Compiled(self._graph, network.model)

    def __call__(self, windows: list[Any], state: Any) -> tuple[NDArray[np.float32], Any]:
        """Q-values and the next recurrent state. With no state given, it starts from zeros."""
        size = self._network.state_size
        if size and state is None:
            state = np.zeros((len(windows[0]), size), np.float32)
        result = self._run(*windows, state) if size else self._run(*windows)
        if not np.isfinite(result).all():
            raise RunError(
                "The network's Q-values are not finite. Check the observations for NaN, "
                "or lower the learning rate."
            )
        return (result[:, :-size], result[:, -size:]) if size else (result, None)

    def _graph(self, *arrays: Any) -> Any:
        if not self._network.state_size:
            return self._network(list(arrays), None)[0]
        return ops.concatenate(self._network(list(arrays[:-1]), arrays[-1]), axis=1)
