"""One running game, driven by PySC2's controller with the requests that `SC2Env` would make.

`SC2Env` itself is not used: it cannot change seed without a new process, and it unpacks all 38
feature layers at every step.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from pysc2 import run_configs
from pysc2.lib import actions, features, remote_controller
from s2clientprotocol import common_pb2, sc2api_pb2

from sc2agent.starcraft.engine import PLAYER_FIELDS, Interface
from sc2agent.starcraft.functions import POINT_ARGUMENTS
from sc2agent.starcraft.game.messages import Frame, Setup, UnitCommand
from sc2agent.starcraft.minigames import SCREEN_WIDTH

_SOCKET_SECONDS = 24 * 3600  # the engine's own timeouts come first


class Client:
    """Launches the game. `cleanup` ends it, and the viewer too."""

    def __init__(self, setup: Setup, cleanup: ExitStack) -> None:
        self._setup = setup
        self._cleanup = cleanup
        self._run_config = run_configs.get()
        process = self._run_config.start(want_rgb=False, connect=False)
        cleanup.callback(process.close)
        self._controller = remote_controller.RemoteController(
            process.host, process.port, _MustBeRunning(process), _SOCKET_SECONDS
        )
        cleanup.callback(self._controller.quit)
        self._viewer: Any = None
        self._wants_viewer = setup.visualize
        self._episodes = 0
        self._in_episode = False

    def load(self, seed: int, then_restart: bool = False) -> Frame:
        """Loads the map afresh."""
        self.finish_episode()
        map_file = self._setup.map_file
        create = sc2api_pb2.RequestCreateGame(random_seed=seed, disable_fog=False, realtime=False)
        create.local_map.map_path = f"{map_file.parent.name}/{map_file.name}"
        create.local_map.map_data = self._setup.map_data or map_file.read_bytes()
        create.player_setup.add(type=sc2api_pb2.Participant)
        self._controller.create_game(create)
        interface = self._setup.interface
        options = interface_options(interface, raw=interface.raw or self._setup.visualize)
        self._controller.join_game(
            sc2api_pb2.RequestJoinGame(
                race=common_pb2.Terran, options=options, player_name="sc2agent"
            )
        )
        game_info = self._controller.game_info()
        self._features = features.features_from_game_info(game_info)
        if self._wants_viewer:
            self._open_viewer(game_info)
        first = self._observe(0)
        return self.restart() if then_restart else first

    def restart(self) -> Frame:
        """Runs the map's reset trigger."""
        self.finish_episode()
        self._controller.restart()
        return self._observe(0)

    def step(self, call: Sequence[int]) -> Frame:
        """`call` is an available function's id, then its arguments' numbers."""
        action = self._features.transform_action(None, function_call(call), skip_available=True)
        return self._act([action])

    def step_units(self, commands: Sequence[UnitCommand]) -> Frame:
        return self._act([raw_action(command) for command in commands])

    def _act(self, chosen: Sequence[Any]) -> Frame:
        self._in_episode = True
        if chosen:
            self._controller.actions(sc2api_pb2.RequestAction(actions=chosen))
        step_mul = self._setup.interface.step_mul
        if not self._controller.status_ended:
            self._controller.step(step_mul)
        frame = self._observe(self._game_loop + step_mul)
        if frame.ended:
            self.finish_episode()
        return frame

    def finish_episode(self) -> None:
        """Counts the episode in play, if any, and saves a replay when one is due."""
        if not self._in_episode:
            return
        self._in_episode = False
        self._episodes += 1
        setup = self._setup
        if setup.replay_dir and self._episodes % setup.replay_every == 0:
            prefix = f"{setup.replay_prefix}_episode{self._episodes}"
            self._run_config.save_replay(
                self._controller.save_replay(), str(setup.replay_dir), prefix
            )

    def _observe(self, game_loop: int) -> Frame:
        response = self._controller.observe(target_game_loop=game_loop)
        frame = read_frame(response, self._features)
        if self._setup.interface.raw:
            frame = frame._replace(raw=response.observation.raw_data.SerializeToString())
        if frame.game_loop < game_loop and not frame.ended:
            raise RuntimeError(f"The game stopped at loop {frame.game_loop}, before {game_loop}.")
        self._game_loop = frame.game_loop
        if self._wants_viewer:
            self._show(response)
        return frame

    def _open_viewer(self, game_info: Any) -> None:
        if self._viewer is None:
            from pysc2.lib.renderer_human import RendererHuman  # slow: it imports SciPy

            self._viewer = RendererHuman()
            self._cleanup.callback(self._viewer.close)
            self._viewer.init(game_info, self._controller.data())

    def _show(self, response: Any) -> None:
        """Closing the viewer's window leaves the game running."""
        import pygame

        self._viewer.render(response)
        if self._viewer.get_actions(self._run_config, self._controller).name == "QUIT":
            self._viewer.close()
            pygame.display.quit()
            self._wants_viewer = False


class _MustBeRunning:
    """Stops PySC2 from waiting for minutes on a game that died as it started."""

    def __init__(self, process: Any) -> None:
        self._process = process

    @property
    def running(self) -> bool:
        if not self._process.running:
            raise RuntimeError("The game exited as it started.")
        return True


def interface_options(interface: Interface, raw: bool) -> Any:
    camera = {
        "width": SCREEN_WIDTH,
        "resolution": {"x": interface.screen, "y": interface.screen},
        "minimap_resolution": {"x": interface.minimap, "y": interface.minimap},
        "crop_to_playable_area": False,
        "allow_cheating_layers": True,  # only fills in the minimap's unit_type
    }
    return sc2api_pb2.InterfaceOptions(
        feature_layer=camera,
        score=True,
        raw=raw,
        raw_affects_selection=True,
        raw_crop_to_playable_area=False,
        show_cloaked=False,
        show_burrowed_shadows=False,
        show_placeholders=False,
    )


def function_call(call: Sequence[int]) -> Any:
    """PySC2's form of a flat call."""
    numbers = iter(call[1:])
    arguments = [
        [next(numbers) for _ in range(2 if argument.name in POINT_ARGUMENTS else 1)]
        for argument in actions.FUNCTIONS[call[0]].args
    ]
    return actions.FunctionCall(call[0], arguments)


def raw_action(command: UnitCommand) -> Any:
    message: dict[str, Any] = {"ability_id": command.ability, "unit_tags": [command.unit]}
    if command.target is not None:
        message["target_unit_tag"] = command.target
    elif command.point is not None:
        message["target_world_space_pos"] = dict(zip("xy", command.point, strict=True))
    return sc2api_pb2.Action(action_raw={"unit_command": message})


def read_frame(response: Any, game_features: Any) -> Frame:
    observation = response.observation
    player = observation.player_common
    return Frame(
        player=[getattr(player, field) for field in PLAYER_FIELDS],
        available=[int(each) for each in game_features.available_actions(observation)],
        score=observation.score.score,
        game_loop=observation.game_loop,
        ended=bool(response.player_result),
        feature_layers=observation.feature_layer_data.SerializeToString(),
    )
