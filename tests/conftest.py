"""The environment that every test runs in."""

import os
import sys
import tempfile

# Where caching bytecode is forbidden, each child process would compile all of TensorFlow again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# Tests compile hundreds of tiny networks and run each a few times, so tuning their machine code
# costs more than it saves.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
)

# The user's own cache of compiled networks is left alone.
_cache = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = _cache.name
