"""Our client against PySC2's own SC2Env, which is what the real game is known to accept."""

from contextlib import ExitStack

import sc2agent.starcraft.game  # noqa: F401

# isort: split
from pysc2.env import sc2_env
from pysc2.lib import actions, protocol

from sc2agent.starcraft.engine import Interface
from sc2agent.starcraft.game.client import Client, function_call
from sc2agent.starcraft.game.messages import Setup

FUNCTIONS = actions.FUNCTIONS


def test_the_client_makes_the_same_requests_as_sc2env(stand_in, threaded_server, monkeypatch):
    requests = []
    write = protocol.StarcraftProtocol.write

    def record(self, request):
        requests.append(request)
        write(self, request)

    monkeypatch.setattr(protocol.StarcraftProtocol, "write", record)
    with sc2_env.SC2Env(
        map_name="MoveToBeacon",
        players=[sc2_env.Agent(sc2_env.Race.terran, "sc2agent")],
        agent_interface_format=sc2_env.parse_agent_interface_format(
            32, 16, allow_cheating_layers=True
        ),
        random_seed=9,
    ) as env:
        env.reset()
        env.step([FUNCTIONS.no_op()])
        env.step([FUNCTIONS.select_rect("select", (31, 30), (0, 1))])
        (last,) = env.step([FUNCTIONS.Move_screen("queued", (3, 20))])
        env.reset()
    theirs = requests.copy()
    requests.clear()

    map_file = stand_in.install.find_minigame("MoveToBeacon")
    with ExitStack() as cleanup:
        client = Client(
            Setup(stand_in.root, map_file, Interface(32, 16, 8), False, None, "", 1), cleanup
        )
        client.load(9)
        client.step([0, 0, 0, 0, 0, 0])
        client.step([3, 0, 31, 30, 0, 1])
        frame = client.step([331, 1, 3, 20, 0, 0])
        client.restart()
    assert requests == theirs
    assert sorted(frame.available) == sorted(last.observation.available_actions)
    assert frame.player == last.observation.player.tolist()


def test_every_pysc2_function_can_be_called():
    for function in FUNCTIONS:
        call = function_call([function.id, 1, 2, 3, 4, 5])
        assert len(call.arguments) == len(function.args)
    assert function_call([3, 1, 2, 3, 4, 5]).arguments == [[1], [2, 3], [4, 5]]
