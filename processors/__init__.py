"""Processors: what stands between a game and the agent."""

from sc2agent.processors.feature_layers import FeatureLayerProcessor
from sc2agent.processors.multi_input import MultiInputProcessor
from sc2agent.processors.pixels import PixelProcessor
from sc2agent.processors.whitening import WhiteningNormalizerProcessor

from sc2agent.core.processor import BatchProcessor, Processor
from sc2agent.core.spaces import FeatureLayer

__all__ = [
    "BatchProcessor",
    "FeatureLayer",
    "FeatureLayerProcessor",
    "MultiInputProcessor",
    "PixelProcessor",
    "Processor",
    "WhiteningNormalizerProcessor",
]
