"""JAX as the Keras backend. A process has one backend, so these start processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent

# Batch normalization and the penalty change state and add a loss inside the gradient.
UPDATES = """
import sys, gymnasium, keras, numpy as np
from sc2agent import DQNAgent, EpsGreedyQPolicy, SequentialMemory

layers = keras.layers
model = keras.Sequential([
    keras.Input((4,)), layers.Dense(8, "tanh", kernel_regularizer="l2"),
    layers.BatchNormalization(), layers.Dense(2),
])
rng = np.random.default_rng(0)
model.set_weights([rng.uniform(0.1, 1, weight.shape) for weight in model.weights])
agent = DQNAgent(
    model, EpsGreedyQPolicy(1.0), enable_double_dqn=True, enable_dueling_network=True, nb_actions=2,
    memory=SequentialMemory(99), nb_steps_warmup=20, target_model_update=0.1, n_step=2, seed=0,
)
agent.compile(keras.optimizers.SGD(0.02, momentum=0.5), metrics=["mae"])
agent.fit(gymnasium.make("CartPole-v1"), 50, verbose=0)
weights = agent.model.get_weights() + agent.target_model.get_weights()
np.save(sys.argv[1], np.concatenate([w.ravel() for w in weights] + [agent.learner.metric_totals]))
"""


def python(backend, *arguments):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"KERAS_BACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_both_backends_make_the_same_updates(tmp_path):
    for backend in ("tensorflow", "jax"):
        python(backend, "-c", UPDATES, tmp_path / backend)
    expected = np.load(tmp_path / "tensorflow.npy")
    assert np.load(tmp_path / "jax.npy") == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_jax_learns_the_exact_values_and_recalls():
    files = HERE / "test_losses.py", HERE / "test_exact_values.py", HERE / "test_rainbow.py"
    python("jax", "-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", *files)
