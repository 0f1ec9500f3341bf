"""Our games and processors on stock keras-rl2: `enable()` mends it, and `KerasRLEnv` feeds it.

keras-rl2 needs Keras 2 and graph mode, so it cannot share a process with our own agent.
"""

import functools
import os
import sys
from numbers import Real
from types import SimpleNamespace
from typing import Any

import gymnasium
import numpy as np

from sc2agent.core.errors import UsageError
from sc2agent.core.optional import require
from sc2agent.core.packing import Packing
from sc2agent.core.processor import Processor
from sc2agent.core.trees import map_leaves, named_leaves, row, stack


@functools.cache
def enable() -> None:
    """Makes `rl` import and train. Call it before importing TensorFlow, Keras or `rl`."""
    for module in ("rl", "tf_keras"):
        require(module, "sc2agent.keras_rl2")
    if "tensorflow" in sys.modules and os.environ.get("TF_USE_LEGACY_KERAS") != "1":
        raise UsageError(
            "TensorFlow is already loaded with Keras 3, and keras-rl2 needs Keras 2. Call "
            "keras_rl2.enable() before importing TensorFlow or Keras; in a notebook, restart first."
        )
    os.environ["TF_USE_LEGACY_KERAS"] = "1"

    import tensorflow.keras.optimizers
    import tf_keras
    from tf_keras.src.saving.serialization_lib import SafeModeScope

    tensorflow.keras.__version__ = tf_keras.__version__
    # Only the optimizers of old work in graph mode.
    for name, optimizer in vars(tf_keras.optimizers.legacy).items():
        if isinstance(optimizer, type):
            setattr(sys.modules["tensorflow.keras.optimizers"], name, optimizer)
            setattr(tf_keras.optimizers, name, optimizer)

    import rl.agents
    import rl.core

    # Its counters are np.int16, which wrap after 32,767.
    rl.core.np = SimpleNamespace(**vars(np) | {"int16": int})
    stock_compile = rl.agents.DQNAgent.compile

    def compile(agent: Any, optimizer: Any, metrics: Any = ()) -> None:
        with SafeModeScope(False):  # The dueling head is a Lambda, which is cloned as code.
            stock_compile(agent, tf_keras.optimizers.get(optimizer), list(metrics))

    rl.agents.DQNAgent.compile = compile


class KerasRLEnv:
    """A Gymnasium environment in the old gym convention, seen through a processor of ours.

    Give the agent `processor=env.processor`, and the model one input for each of `input_shapes`.
    A minigame has its layers packed, and plays an unavailable action as a
    no-op, because keras-rl2 has no masks.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        processor: Processor | None = None,
        seed: int | None = None,
    ) -> None:
        self._hooks = processor or Processor()
        self._pack = Packing(self._hooks.process_space(env.observation_space))
        self.env, self._seed = env, seed
        self.action_space = env.action_space
        self.observation_space = self._pack.space
        self._blank = map_leaves(np.zeros_like, row(stack([self.observation_space.sample()]), 0))
        self.processor = _BatchFeeder(self._hooks, self._blank)

    def input_shapes(self, window_length: int = 1) -> dict[str, tuple[int, ...]]:
        """The model's inputs by name, in the order in which they are fed."""
        return {
            name or "observation": (window_length, *part.shape)
            for name, part in named_leaves(self._blank).items()
        }

    def seed(self, seed: int | None = None) -> None:
        """Seeds the next reset."""
        self._seed = seed

    def reset(self) -> Any:
        observation, _ = self.env.reset(seed=self._seed)
        self._seed = None
        return _sealed(self._pack(stack([self._hooks.process_observation(observation)])))

    def step(self, action: int) -> tuple[Any, float, bool, dict[str, Any]]:
        observation, reward, ended, cut, info = self.env.step(self._hooks.process_action(action))
        observation, reward, done, info = self._hooks.process_step(
            observation, float(reward), ended or cut, info
        )
        # keras-rl2 adds up everything in info.
        numbers = {key: value for key, value in info.items() if isinstance(value, Real)}
        return _sealed(self._pack(stack([observation]))), reward, done, numbers

    def render(self, mode: str = "human") -> Any:
        """Draws in the `render_mode` that the environment was made with, if any."""
        return self.env.render() if self.env.render_mode else None

    def close(self) -> None:
        self.env.close()


def _sealed(batch_of_one: Any) -> Any:
    """Hides the parts of an observation from keras-rl2, whose replay would take them apart."""
    arrays = row(batch_of_one, 0)
    return SimpleNamespace(parts=arrays) if isinstance(arrays, dict | tuple) else arrays


class _BatchFeeder(Processor):
    """Turns keras-rl2's arrays of Python objects back into the batches that our processors take."""

    def __init__(self, hooks: Processor, blank: Any) -> None:
        self._hooks, self._blank = hooks, blank

    def process_state_batch(self, batch: Any) -> Any:
        if isinstance(self._blank, np.ndarray):
            return self._hooks.process_state_batch(batch.astype(self._blank.dtype))
        # keras-rl2 pads the first windows of an episode with a bare 0.
        windows = [stack([getattr(f, "parts", self._blank) for f in frames]) for frames in batch]
        inputs = self._hooks.process_state_batch(stack(windows))
        parts = inputs if isinstance(inputs, list) else list(named_leaves(inputs).values())
        return parts if len(parts) > 1 else parts[0]

    @property
    def metrics(self) -> list[float]:
        return self._hooks.metrics

    @property
    def metrics_names(self) -> list[str]:
        return self._hooks.metrics_names
