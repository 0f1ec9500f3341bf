"""Reports versions, devices, the game and its maps, and how to get whatever is missing."""

import os
import platform
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec

import psutil
from absl import flags

from sc2agent.core.errors import UsageError
from sc2agent.core.optional import install_step
from sc2agent.experiment import flagfiles
from sc2agent.starcraft.game.install import find_install
from sc2agent.starcraft.minigames import MINIGAMES

_PACKAGES = (
    "sc2agent",
    "keras",
    "tensorflow",
    "numpy",
    "numba",
    "gymnasium",
    "protobuf",
    "pygame-ce",
)
_PYGAME_CURE = "Run pip uninstall pygame, then pip install --force-reinstall pygame-ce"
# Each runs in a process of its own, since a broken library may crash the one that imports it.
_KERAS_PROBE = (
    "import keras\n"
    "from tensorflow import config\n"
    "gpus = map(config.experimental.get_device_details, config.list_physical_devices('GPU'))\n"
    "names = ', '.join(gpu.get('device_name', 'unnamed') for gpu in gpus) or 'none found'\n"
    "print(f'works, on {keras.backend.backend()}. GPUs: {names}')"
)
_PYSC2_PROBE = "import sc2agent.starcraft.game.client; print('works')"


def run(arguments: list[str]) -> int:
    """Fails only if a library is missing or broken: PySC2 and the game are optional."""
    flagfiles.parse(flags.FlagValues(), arguments)
    healthy = [_report_versions(), _report_machine(), _report_pysc2()]
    _report_game()
    return 0 if all(healthy) else 1


def _row(name: str, text: str) -> None:
    print(f"  {name:<29}{text}", flush=True)


def _report_versions() -> bool:
    print("Versions")
    _row("Python", f"{platform.python_version()} at {sys.executable}")
    healthy = True
    for package in _PACKAGES:
        try:
            _row(package, metadata.version(package))
        except metadata.PackageNotFoundError:
            _row(package, "MISSING. Install sc2agent again with pip, which brings it.")
            healthy = False
    if any(metadata.distributions(name="pygame")):
        _row("pygame", f"CLASHES with pygame-ce. {_PYGAME_CURE}")
        healthy = False
    return healthy


def _report_machine() -> bool:
    print("Machine")
    _row("System", platform.platform())
    _row("CPU cores", str(os.cpu_count()))
    memory = psutil.virtual_memory()
    _row("Memory", f"{memory.available / 1e9:.1f} GB free of {memory.total / 1e9:.1f} GB")
    return _probe("Keras", _KERAS_PROBE)


def _probe(name: str, code: str) -> bool:
    probe = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    if probe.returncode == 0:
        _row(name, probe.stdout.splitlines()[-1])
    else:
        lines = probe.stderr.strip().splitlines() or [f"exit status {probe.returncode}"]
        _row(name, f"BROKEN ({lines[-1]}). Install sc2agent in a fresh virtual environment.")
    return probe.returncode == 0


def _report_pysc2() -> bool:
    print("StarCraft II (needed only for --engine=pysc2)")
    if find_spec("pysc2") is None:
        _row("PySC2", f"not installed. {install_step('pysc2')}")
        return True
    _row("pysc2", metadata.version("pysc2"))
    return _probe("PySC2", _PYSC2_PROBE)


def _report_game() -> None:
    try:
        install = find_install()
    except UsageError as error:
        print(f"  {error}")
        return
    what = "the simulator's stand-in, not the real game," if install.is_stand_in else "found"
    _row("Game", f"{what} at {install.executable}")
    _row("Maps", f"looked in {install.minigames}")
    for name in MINIGAMES:
        try:
            install.find_minigame(name)
            _row(name, "found")
        except UsageError:
            _row(name, f"MISSING. {install.map_advice(name)}")
