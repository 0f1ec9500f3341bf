"""The libraries that a plain install leaves out, and the step that installs each."""

from importlib.util import find_spec

from sc2agent.core.errors import UsageError


def _extra(name: str) -> str:
    return f'In sc2agent\'s folder, run pip install ".[{name}]", or add --extra {name} to uv run.'


_LIBRARIES = {
    "pysc2": ("PySC2", "Run pip install --no-deps pysc2==4.0.0"),
    "jax": ("JAX", _extra("jax")),
    "ray": ("Ray", _extra("ray")),
    "optuna": ("Optuna", _extra("ray")),
    "onnx": ("ONNX", _extra("onnx")),
    "onnxruntime": ("ONNX Runtime", _extra("onnx")),
    "tf2onnx": ("tf2onnx", _extra("onnx")),
    "IPython": ("IPython", _extra("notebook")),
    "stable_baselines3": ("Stable-Baselines3", _extra("sb3")),
    "sb3_contrib": ("sb3-contrib", _extra("sb3")),
    "pettingzoo": ("PettingZoo", _extra("pettingzoo")),
    "ale_py": ("ale-py", _extra("atari")),
    "minatar": ("MinAtar", _extra("minatar")),
    "minigrid": ("MiniGrid", _extra("minigrid")),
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
