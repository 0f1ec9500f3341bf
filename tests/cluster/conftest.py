import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def ray_home():
    """Keeps Ray's files and token apart from the user's. Its sockets need a short path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))
        patch.setenv("SC2PATH", f"{home}/stand-in")
        patch.delenv("RAY_ADDRESS", raising=False)
        yield Path(home)


@pytest.fixture(autouse=True)
def _scratch_folder_with_user_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(Path(__file__).with_name("user_code.py"), "mine.py")
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def tiny():
    """Flags for a run of a moment."""
    flags = (
        "--model=dense --hidden_units=8 --num_envs=2 --nb_steps=300 --nb_steps_warmup=50 "
        "--train_interval=16 --batch_size=8 --memory_limit=1000 --checkpoint_interval=100 "
        "--eval_interval=0 --eval_episodes=1 --nb_max_episode_steps=50 --log_interval=100"
    )
    return flags.split()
