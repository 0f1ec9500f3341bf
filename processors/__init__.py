"""Processors: what stands between a game and the agent."""

from processors.core import BatchProcessor, Processor
from processors.feature_layers import FeatureLayer, FeatureLayerProcessor
from processors.multi_input import MultiInputProcessor
from processors.pixels import PixelProcessor
from processors.whitening import WhiteningNormalizerProcessor

__all__ = [
    "BatchProcessor",
    "FeatureLayer",
    "FeatureLayerProcessor",
    "MultiInputProcessor",
    "PixelProcessor",
    "Processor",
    "WhiteningNormalizerProcessor",
]
