"""DQN agents with keras-rl's interface. Importing this registers the `sc2/...` environments.

Names are loaded on first use, so Keras is imported only by programs that need it.
"""

from importlib import import_module
from typing import Any

import sc2agent.starcraft  # noqa: F401

_HOMES = {
    "sc2agent.core.errors": "RunError UsageError",
    "sc2agent.core.processor": "BatchProcessor Processor",
    "sc2agent.processors.feature_layers": "FeatureLayerProcessor",
    "sc2agent.processors.multi_input": "MultiInputProcessor",
    "sc2agent.processors.pixels": "PixelProcessor",
    "sc2agent.processors.whitening": "WhiteningNormalizerProcessor",
    "sc2agent.dqn.agent": "DQNAgent",
    "sc2agent.dqn.callbacks": "Callback CallbackList History",
    "sc2agent.dqn.core": "Agent",
    "sc2agent.dqn.loggers": "FileLogger ModelIntervalCheckpoint TestLogger TrainEpisodeLogger "
    "TrainIntervalLogger Visualizer",
    "sc2agent.dqn.policies": "BoltzmannGumbelQPolicy BoltzmannQPolicy EpsGreedyQPolicy "
    "GreedyQPolicy LinearAnnealedPolicy MaxBoltzmannQPolicy Policy",
    "sc2agent.models.builders": "cnn cnn_lstm dense",
    "sc2agent.models.encoding": "encode",
    "sc2agent.models.fully_conv": "fully_conv",
    "sc2agent.models.task": "Task",
    "sc2agent.replay.memory": "Experience SequentialMemory",
    "sc2agent.replay.samplers": "PrioritizedSampler UniformSampler",
    "sc2agent.runs.checkpoints": "Checkpointer",
    "sc2agent.dqn.curves": "TensorBoardLogger",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'sc2agent' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
