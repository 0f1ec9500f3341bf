"""Games that die, freeze and refuse to start, and parents that do."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sc2agent.core.errors import RunError
from sc2agent.starcraft.env import Minigames

ONE, BOTH = np.ones(1, bool), np.ones(2, bool)
WAIT = np.zeros(1, np.int64)

PARENT = """
import signal, sys, gymnasium, sc2agent
signal.signal(signal.SIGINT, lambda *_: None)
env = gymnasium.make("sc2/MoveToBeacon-v0", engine="pysc2")
env.reset()
print("ready", flush=True)
sys.stdin.readline()
print("truncated", env.step(0)[3], flush=True)
sys.stdin.readline()
env.step(0)
"""

SPOILT_ONCE = """
import pathlib, sys
from sc2agent.starcraft.server import __main__, session

def refuse(self, request, reply):
    reply.error = reply.InvalidMapData

if len(pathlib.Path(sys.argv[1]).read_text().splitlines()) == 1:
    session.Session._create_game = refuse
__main__.main()
"""


def test_a_killed_game_breaks_one_episode_and_spares_the_other_game(stand_in):
    games = Minigames("MoveToBeacon", 2, engine="pysc2")
    games.reset(BOTH, [0, 1])
    before = games.observe()
    stand_in.games()[0].kill()
    outcome = games.step(np.ones(2, np.int64), BOTH)  # selecting the army changes the screen
    lost = outcome.broken.copy()
    assert lost.sum() == 1
    assert outcome.truncated.tolist() == lost.tolist()
    assert not outcome.terminated.any() and not outcome.reward.any()
    np.testing.assert_array_equal(games.observe()["screen"][lost], before["screen"][lost])
    assert (games.observe()["screen"][~lost] != before["screen"][~lost]).any()

    games.reset(lost)
    assert not games.step(np.zeros(2, np.int64), BOTH).broken.any()
    assert games.engine.status.game_loop.tolist() == np.where(lost, 8, 16).tolist()
    games.close()


@pytest.mark.parametrize(
    ("victim", "harm"), [("games", "suspend"), ("workers", "suspend"), ("workers", "kill")]
)
def test_a_frozen_or_dead_process_is_cleared_away(stand_in, victim, harm):
    games = Minigames("MoveToBeacon", 1, engine="pysc2", timeout=0.5)
    games.reset(ONE, [0])
    getattr(getattr(stand_in, victim)()[0], harm)()
    assert games.step(WAIT, ONE).broken[0]
    assert not stand_in.strays()


def test_restarts_are_bounded(stand_in, caplog):
    """The game hangs in mid-episode, dies in a reset, and then will not start."""
    games = Minigames("MoveToBeacon", 1, engine="pysc2", step_mul=480, timeout=1.5, max_restarts=2)
    games.reset(ONE, [0])
    for _ in range(3):
        assert not games.step(WAIT, ONE).broken[0]
    stand_in.games()[0].suspend()
    assert games.step(WAIT, ONE).broken[0]
    assert "no answer for 1.5 seconds" in caplog.text
    games.reset(ONE)

    while not games.step(WAIT, ONE).truncated[0]:  # a whole episode renews the allowance
        pass
    caplog.clear()
    stand_in.games()[0].kill()
    stand_in.refuse_to_start()
    with pytest.raises(RunError, match=r"(?s)failed 3 times.*max_restarts is 2.*libSDL is missing"):
        games.reset(ONE)
    assert len(caplog.records) == 3


def test_a_spoilt_temporary_map_is_retried_in_a_new_folder(stand_in, tmp_path, caplog):
    log = tmp_path / "folders.txt"
    (tmp_path / "spoilt.py").write_text(SPOILT_ONCE)
    stand_in.install.executable.write_text(
        f'#!/bin/sh\necho "$TMP|$TEMP" >> "{log}"\n'
        f'exec {sys.executable} "{tmp_path}/spoilt.py" "{log}" "$@"\n'
    )
    games = Minigames("MoveToBeacon", 1, engine="pysc2")
    games.reset(ONE, [0])
    first, second = (line.split("|") for line in log.read_text().splitlines())
    assert first[0] == first[1] != second[0] == second[1]
    assert [Path(each[0]).is_dir() for each in (first, second)] == [False, True]
    assert "InvalidMapData" in caplog.text
    games.close()


def test_a_game_that_never_listens_times_out(stand_in):
    stand_in.install.executable.write_text(
        f"#!/bin/sh\nexec {sys.executable} -c 'import time; time.sleep(60)' sc2agent.starcraft.x\n"
    )
    games = Minigames("MoveToBeacon", 1, engine="pysc2", launch_timeout=1.5, max_restarts=0)
    with pytest.raises(RunError, match=r"no answer for 1\.5 seconds"):
        games.reset(ONE, [0])


def test_an_interrupted_step_is_never_mistaken_for_the_next(stand_in, monkeypatch):
    games = Minigames("MoveToBeacon", 1, engine="pysc2")
    games.reset(ONE, [0])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sc2agent.starcraft.game.process.GameProcess.receive", interrupt)
        games.step(WAIT, ONE)
    assert games.step(WAIT, ONE).broken[0]
    games.reset(ONE)
    assert games.engine.status.game_loop[0] == 0
    games.close()


def test_games_outlive_ctrl_c_but_not_a_killed_parent(stand_in, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", PARENT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
        env=os.environ | {"TMPDIR": str(scratch)},
        start_new_session=True,
    ) as parent:
        assert parent.stdout.readline() == "ready\n"
        os.killpg(parent.pid, signal.SIGINT)
        parent.stdin.write("\n")
        assert parent.stdout.readline() == "truncated False\n"

        stand_in.games()[0].suspend()  # the worst case: the worker is stuck waiting for it
        parent.stdin.write("\n")
        parent.kill()
        assert not stand_in.strays()
    assert not list(scratch.iterdir())
