import os

# Tests compile hundreds of tiny networks and run each a few times, so tuning their machine code
# costs more than it saves.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
)
