"""The top-level package `processors`, under a name that a user's own processors.py cannot hide."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "processors")]
