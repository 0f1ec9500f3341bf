"""Keeping compiled networks on disk, so that a second run starts sooner."""

import hashlib
import json
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import platformdirs
from llvmlite import binding

_MOST_BYTES = 500_000_000


def switch_on() -> None:
    """Before a backend loads. The user's own variables stand. A read-only home has no cache."""
    root = platformdirs.user_cache_path("sc2agent") / "compiled"
    # TensorFlow would load machine code that was made for another processor, or by another version.
    maker = (version("tensorflow"), binding.get_host_cpu_features(), os.getenv("XLA_FLAGS"))
    folder = root / hashlib.sha256(json.dumps(maker, sort_keys=True).encode()).hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _drop_oldest(root)
    if not os.access(folder, os.W_OK):
        return
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
    quoted = json.dumps(str(folder), ensure_ascii=False)
    os.environ.setdefault("TF_XLA_FLAGS", f"--tf_xla_persistent_cache_directory={quoted}")


def _drop_oldest(root: Path) -> None:
    files, total = {path: path.stat() for path in root.glob("*/*")}, 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        if (total := total + files[path].st_size) > _MOST_BYTES:
            path.unlink()
