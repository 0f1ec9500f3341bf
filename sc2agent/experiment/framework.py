"""Loading Keras for a command, without TensorFlow's start-up chatter."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from sc2agent.core.optional import require


def load_quietly() -> None:
    """Collecting garbage among its millions of new objects would add a second to the wait."""
    if "sc2agent.learning.backend" in sys.modules:
        return
    import_module("sc2agent.experiment.compile_cache").switch_on()
    gc.disable()
    try:
        with _without_chatter():
            import_module("sc2agent.learning.backend").start()
    except ModuleNotFoundError as error:
        if error.name == "jax":
            require("jax", "KERAS_BACKEND=jax")
        raise
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _without_chatter() -> Iterator[None]:
    """Set TF_CPP_MIN_LOG_LEVEL yourself to see it."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "3":
        yield
        return
    # Some lines are written before the level is read, straight to the descriptor.
    sys.stderr.flush()
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "w") as sink:  # noqa: PTH123
            os.dup2(sink.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
