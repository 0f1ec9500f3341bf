"""The packing of PySC2's feature layers, for a model that is used outside our agent."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium import spaces

from sc2agent.core.packing import Packing
from sc2agent.core.processor import BatchProcessor
from sc2agent.core.spaces import Counts, FeatureLayer, FeatureLayers


class FeatureLayerProcessor(BatchProcessor):
    """Splits "screen" and "minimap" into one byte plane per layer, such as "screen_unit_type"."""

    def __init__(self, feature_layers: Mapping[str, Sequence[FeatureLayer]]) -> None:
        self._layers = dict(feature_layers)
        self._pack = self._packing(dict.fromkeys((*self._layers, "player"), (1, 1, 1)))

    def process_observations(self, observations: Any) -> Any:
        return self._pack(observations)

    def process_space(self, space: Any) -> spaces.Space[Any]:
        return self._packing({key: part.shape for key, part in space.items()}).space

    def _packing(self, shapes: Mapping[str, tuple[int, ...]]) -> Packing:
        stacks = {key: FeatureLayers(layers, shapes[key]) for key, layers in self._layers.items()}
        return Packing(spaces.Dict(stacks | {"player": Counts(shapes["player"])}))
