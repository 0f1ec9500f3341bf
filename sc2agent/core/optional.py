"""The libraries that a plain install leaves out, and the step that installs each."""

from importlib.util import find_spec

from sc2agent.core.errors import UsageError


def _extra(name: str) -> str:
    return f'In sc2agent\'s folder, run pip install ".[{name}]", or add --extra {name} to uv run.'


_LIBRARIES = {
    "pysc2": ("PySC2", "Run pip install --no-deps pysc2==4.0.0"),
    "jax": ("JAX", _extra("jax")),
    "ray": ("Ray", _extra("ray")),
    "av": ("PyAV", _extra("video")),
    "rl": ("keras-rl2", _extra("keras-rl2")),
    "tf_keras": ("tf-keras", _extra("keras-rl2")),
}


def install_step(module: str) -> str:
    return _LIBRARIES[module][1]


def require(module: str, needed_by: str) -> None:
    """Refuses, with the step that installs it, if a library is absent. It imports nothing."""
    if find_spec(module) is None:
        library, step = _LIBRARIES[module]
        raise UsageError(f"{needed_by} needs {library}, which is not installed. {step}")
