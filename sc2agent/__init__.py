"""DQN agents with keras-rl's interface. Importing this registers the `sc2/...` environments.

Names are loaded on first use, so Keras is imported only by programs that need it.
"""

from importlib import import_module
from typing import Any

import sc2agent.starcraft  # noqa: F401

_HOMES = {
    "api": "check export load report train",
    "agent.agent": "Agent",
    "agent.bases": "Env Space",
    "agent.callbacks": "Callback CallbackList History",
    "agent.checkpoints": "Checkpointer",
    "agent.curves": "TensorBoardLogger",
    "agent.dqn_agent": "DQNAgent",
    "agent.loggers": "FileLogger ModelIntervalCheckpoint TestLogger TrainEpisodeLogger "
    "TrainIntervalLogger Visualizer",
    "agent.memory": "Experience Memory RingBuffer SequentialMemory sample_batch_indexes "
    "zeroed_observation",
    "agent.util": "clone_model clone_optimizer get_object_config huber_loss mean_q",
    "core.errors": "RunError UsageError",
    "core.processor": "BatchProcessor Processor",
    "experiment.live_curve": "LiveCurve",
    "learning.policies": "BoltzmannGumbelQPolicy BoltzmannQPolicy EpsGreedyQPolicy "
    "GreedyQPolicy LinearAnnealedPolicy MaxBoltzmannQPolicy Policy",
    "models.builders": "cnn cnn_lstm dense",
    "models.encoding": "encode",
    "models.fully_conv": "fully_conv",
    "models.pointer": "pointer",
    "models.task": "Task",
    "processors.feature_layers": "FeatureLayerProcessor",
    "processors.multi_input": "MultiInputProcessor",
    "processors.pixels": "PixelProcessor",
    "processors.whitening": "WhiteningNormalizer WhiteningNormalizerProcessor",
    "replay.samplers": "PrioritizedSampler UniformSampler",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'sc2agent' has no attribute {name!r}")
    return getattr(import_module(f"sc2agent.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
