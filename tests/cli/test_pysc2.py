import os
import re
import statistics
import subprocess
import sys

import pytest

from sc2agent.cli import pysc2
from sc2agent.core.errors import UsageError

SPAWNING_SCRIPT = """
import multiprocessing, sys
from pysc2.lib import features

def count_layers():
    return len(features.SCREEN_FEATURES)

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(count_layers), sys.argv[1:])
    sys.exit(3)
"""


def launch(folder, *command, flags=()):
    result = subprocess.run(
        [sys.executable, "-m", "sc2agent", "pysc2", "--engine=sim", *flags, "--", *command],
        capture_output=True,
        text=True,
        env=os.environ | {"TMPDIR": str(folder), "SDL_VIDEODRIVER": "dummy"},
    )
    assert not list(folder.glob("sc2agent-*"))
    return result


def test_pysc2s_beacon_agent_scores_about_26(tmp_path):
    agent = "pysc2.agents.scripted_agent.MoveToBeacon"
    result = launch(
        tmp_path, "pysc2.bin.agent", "--map=MoveToBeacon", f"--agent={agent}", "--max_episodes=5"
    )
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    scores = re.findall(r"\[simulator\] MoveToBeacon episode \d scored (\d+)", result.stderr)
    assert len(scores) == 5
    assert 21 < statistics.mean(map(int, scores)) < 31  # unseeded: over five standard errors
    assert "records no replays" in result.stderr


def test_a_map_s_file_is_served_under_its_name(tmp_path):
    (path := tmp_path / "Dash.toml").write_text(
        'base = "MoveToBeacon"\nseconds = 15\nrewards.pickup = 100'
    )
    agent = "--agent=pysc2.agents.scripted_agent.MoveToBeacon"
    command = "pysc2.bin.agent", "--map=Dash", agent, "--max_episodes=1", "--norender"
    result = launch(tmp_path, *command, flags=[f"--env={path}"])
    assert re.search(r"Dash.toml episode 1 scored [1-6]00", result.stderr), result.stderr


def test_another_map_gets_one_clear_message(tmp_path):
    result = launch(tmp_path, "pysc2.bin.agent", "--map=Simple64", "--norender")
    assert result.returncode != 0
    assert "does not support the map Simple64" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_a_script_keeps_its_arguments_its_workers_and_its_exit_status(tmp_path):
    (tmp_path / "mine.py").write_text(SPAWNING_SCRIPT)
    result = launch(tmp_path, str(tmp_path / "mine.py"), "--help", "--", "x")
    assert result.stdout == "27 ['--help', '--', 'x']\n"
    assert result.returncode == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--engine=sim"], "Name the program"),
        (["pysc2.bin.agent"], "Put -- before"),
        (["--engine=sim", "--", "absent.py"], "neither a file nor a module"),
        (["--engine=sim", "--", "pysc2.absent.agent"], "neither a file nor a module"),
        (["--", "pysc2.bin.agent"], "StarCraft II was not found"),
    ],
)
def test_bad_commands_are_refused(tmp_path, monkeypatch, arguments, message):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(UsageError, match=message):
        pysc2.run(arguments)
