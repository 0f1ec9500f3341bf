"""The only backend-specific code: compiling a function, and taking gradients.

`Compiled(function, model, variables)` is a function of NumPy arrays that runs as one graph, traced
once per set of shapes. It returns one array, and may read and assign the model's variables and
the further ones listed. Its `start` returns at once and leaves the work to another thread; until
`result` has waited for that, nothing but another `start` may touch those variables.

`gradients(function, model)` takes a function that returns a loss and something else. It gives that
second result, and the loss's gradient for each trainable variable. `apply_gradients` uses them.

These modules hold the private names that we use of both backends, which
tests/learning/test_private_names.py lists.

Numbers are float32, since bfloat16 slows small networks. It makes the Nature CNN about a sixth
faster on a CPU with instructions for it, and a Python program can have that with
`keras.config.set_dtype_policy("mixed_bfloat16")`.
"""

import sys

import keras

from sc2agent.core.errors import UsageError

if keras.backend.backend() == "tensorflow":
    from sc2agent.learning.backend import on_tensorflow as _chosen
elif keras.backend.backend() == "jax":
    from sc2agent.learning.backend import on_jax as _chosen  # type: ignore[no-redef]
else:
    raise UsageError(
        f"Keras is set to the {keras.backend.backend()} backend, which sc2agent does not run on. "
        "Set KERAS_BACKEND to tensorflow or jax."
    )

Compiled = _chosen.Compiled
OutOfMemory = _chosen.OutOfMemory
gradients = _chosen.gradients
apply_gradients = _chosen.apply_gradients


def start() -> None:
    """For our own commands. Finds the devices now, which is otherwise logged on first use."""
    if "tensorflow" not in sys.modules:
        # On any backend Keras looks for TensorFlow once, and takes seconds to import it if found.
        sys.modules["tensorflow"] = None  # type: ignore[assignment]
        keras.utils.set_random_seed(0)
        del sys.modules["tensorflow"]
    keras.ops.convert_to_numpy(keras.ops.zeros(()))
