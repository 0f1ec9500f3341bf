"""The stand-in executable, under the real PySC2 client and PySC2's own unmodified tests."""

import subprocess
import sys
import unittest

import psutil
import pytest
import websocket

from sc2agent.starcraft.server import stand_in

# isort: split
from pysc2 import run_configs
from pysc2.agents.random_agent import RandomAgent
from pysc2.env import run_loop, sc2_env
from pysc2.maps.mini_games import MiniGame

from sc2agent.starcraft.minigames import MINIGAMES


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    return stand_in.create_stand_in(tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "ping_test.TestPing.test_ping",
        "protocol_error_test.TestProtocolError.test_error",
        "step_mul_override_test.StepMulOverrideTest.test_respects_override",
        "step_mul_override_test.StepMulOverrideTest"
        ".test_returns_game_loop_zero_on_first_step_despite_override",
        "easy_scripted_test.TestEasy.test_move_to_beacon",
        "easy_scripted_test.TestEasy.test_collect_mineral_shards",
        "easy_scripted_test.TestEasy.test_collect_mineral_shards_feature_units",
        "easy_scripted_test.TestEasy.test_collect_mineral_shards_raw",
        "easy_scripted_test.TestEasy.test_defeat_roaches",
        "easy_scripted_test.TestEasy.test_defeat_roaches_raw",
    ],
)
def test_pysc2s_own(threaded_server, name):
    (case,) = unittest.defaultTestLoader.loadTestsFromName(f"pysc2.tests.{name}")
    case.debug()


def test_the_random_agent_plays_every_map_through_sc2env(threaded_server):
    maps = [MiniGame() for _ in MINIGAMES]
    for each, name in zip(maps, MINIGAMES, strict=True):
        each.filename = name
    played = set()
    with sc2_env.SC2Env(
        map_name=maps,  # PySC2 draws one for each episode
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=sc2_env.parse_agent_interface_format(32, 32),
        game_steps_per_episode=160,
    ) as env:
        for _ in range(200):
            agent = RandomAgent()
            run_loop.run_loop([agent], env, max_episodes=1)
            assert agent.steps > 1
            played.add(env.game_info[0].map_name)
            if played == set(MINIGAMES):
                break
    assert played == set(MINIGAMES)


def test_it_listens_on_loopback_and_turns_web_pages_away():
    process = run_configs.get().start(want_rgb=False)
    with process as controller:
        addresses = {each.laddr.ip for each in psutil.Process(process.pid).net_connections()}
        assert addresses == {"127.0.0.1"}
        controller.close()
        url = f"ws://127.0.0.1:{process.port}/sc2api"
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            websocket.create_connection(url, origin="http://page.invalid", timeout=30)
        client = websocket.create_connection(url, timeout=30)
        client.send_frame(websocket.ABNF.create_frame(b"\x9a", websocket.ABNF.OPCODE_TEXT, fin=0))
        client.send_frame(websocket.ABNF.create_frame(b"\x01\x00", websocket.ABNF.OPCODE_CONT))
        assert b"sc2agent simulator" in client.recv()  # a ping, in two pieces that are not UTF-8
        client.close()


def test_it_ends_with_the_program_that_started_it(install):
    """The server inherits the output pipe, so the run returns only once it has gone."""
    start = (
        f"import subprocess, time; subprocess.Popen([{str(install.executable)!r}, '-port', '0'])"
    )
    parent = subprocess.run(
        [sys.executable, "-c", f"{start}; time.sleep(1)"], capture_output=True, timeout=30
    )
    assert (parent.returncode, parent.stderr) == (0, b"")


def test_it_takes_only_the_loopback_addresses(install):
    result = subprocess.run(
        [install.executable, "-listen", "everywhere", "-port", "0"], capture_output=True, text=True
    )
    assert result.returncode == 2
    assert "127.0.0.1" in result.stderr
