"""The game's side of the conversation: its states, and an answer or a refusal for each request."""

import sys
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any

from google.protobuf.message import DecodeError
from pysc2.run_configs.lib import VERSIONS
from s2clientprotocol import error_pb2, sc2api_pb2

from sc2agent.core.errors import UsageError, check_count, check_number
from sc2agent.starcraft.custom import minigame_from
from sc2agent.starcraft.functions import FUNCTIONS
from sc2agent.starcraft.map_files import MapFile
from sc2agent.starcraft.minigames import MINIGAMES, SCREEN_WIDTH, Minigame
from sc2agent.starcraft.server import static_data
from sc2agent.starcraft.server.commands import NotSimulatedError, perform
from sc2agent.starcraft.server.observations import PLAYER_ID, write_observation
from sc2agent.starcraft.server.stand_in import BUILD, GAME_VERSION
from sc2agent.starcraft.sim.simulator import Simulator

NO_REPLAYS = "The simulator records no replays. The saved file holds only this notice."
_UNSUPPORTED = {
    "start_replay": "replays",
    "replay_info": "replays",
    "obs_action": "replays",
}
_PLAYING = (sc2api_pb2.in_game,)
_JOINED = (sc2api_pb2.in_game, sc2api_pb2.ended)
_ANY = (sc2api_pb2.launched, sc2api_pb2.init_game, *_JOINED)


def _lacks(what: str) -> str:
    return f"The simulator does not support {what}. That needs the real game."


class Session:
    """One stand-in game. Each handler reads a request's body and fills in the reply's."""

    def __init__(self) -> None:
        self._status = sc2api_pb2.launched
        self._performed: list[Any] = []
        self._said: set[str] = set()
        self._episodes = 0
        self._handlers: dict[str, tuple[tuple[int, ...], Callable[[Any, Any], None]]] = {
            "ping": (_ANY, self._ping),
            "available_maps": (_ANY, self._available_maps),
            "save_map": (_ANY, lambda *_: None),  # maps are known by name, so none need saving
            "create_game": (_ANY, self._create_game),
            "join_game": ((sc2api_pb2.init_game,), self._join_game),
            "restart_game": (_JOINED, self._restart_game),
            "leave_game": (_JOINED, self._leave_game),
            "game_info": (_JOINED, self._game_info),
            "data": (
                _JOINED,
                lambda _, reply: static_data.write_data(reply, self._sim.world.kinds),
            ),
            "observation": (_JOINED, self._observation),
            "save_replay": (_JOINED, self._save_replay),
            "action": (_PLAYING, self._action),
            "step": (_PLAYING, self._step),
        }

    def answer(self, message: bytes) -> bytes | None:
        """The serialized Response to a serialized Request, or None when asked to quit."""
        response = sc2api_pb2.Response()
        try:
            request = sc2api_pb2.Request.FromString(message)
            if request.HasField("quit"):
                return None
            if request.HasField("id"):
                response.id = request.id
            self._handle(request, response)
        except DecodeError:
            response.error.append("The message is not a Request.")
        except UsageError as error:
            response.error.append(str(error))
        response.status = self._status
        return bytes(response.SerializeToString())

    def _handle(self, request: Any, response: Any) -> None:
        name = request.WhichOneof("request")
        if name is None:
            raise UsageError("The Request is empty.")
        if name not in self._handlers:
            raise UsageError(_lacks(_UNSUPPORTED.get(name, f"{name} requests")))
        states, handler = self._handlers[name]
        if self._status == sc2api_pb2.ended and states == _PLAYING:
            raise UsageError("Game has already ended")  # PySC2 looks for these words
        if self._status not in states:
            raise UsageError(
                f"{name} is not valid in state {sc2api_pb2.Status.Name(self._status)}."
            )
        reply = getattr(response, name)
        reply.SetInParent()
        handler(getattr(request, name), reply)

    def _ping(self, request: Any, reply: Any) -> None:
        reply.game_version = f"{GAME_VERSION}.{BUILD} (sc2agent simulator)"
        reply.data_version = VERSIONS[GAME_VERSION].data_version
        reply.base_build = reply.data_build = BUILD

    def _available_maps(self, request: Any, reply: Any) -> None:
        reply.local_map_paths.extend(f"mini_games/{name}.SC2Map" for name in MINIGAMES)

    def _create_game(self, request: Any, reply: Any) -> None:
        name = PureWindowsPath(request.local_map.map_path).stem or request.battlenet_map_name
        file = MapFile.from_map_data(name, request.local_map.map_data)
        if not name:
            reply.error, reply.error_details = reply.MissingMap, "No map was named."
        elif name not in MINIGAMES and not file:
            reply.error = reply.InvalidMapPath
            reply.error_details = f"{_lacks(f'the map {name}')} It plays {', '.join(MINIGAMES)}."
        elif not request.player_setup:
            reply.error, reply.error_details = reply.MissingPlayerSetup, "No player was set up."
        elif sum(each.type != sc2api_pb2.Computer for each in request.player_setup) > 1:
            # A bot is welcome: the maps give it nothing to command.
            reply.error = reply.MultiplayerUnsupported
            reply.error_details = _lacks("a second player, other than a bot")
        else:
            if request.local_map.map_data and not file:
                self._say_once(f"The map file is not read: these are our own rules for {name}.")
            self._minigame = minigame_from(file) if file else MINIGAMES[name]
            self._create = request
            self._status = sc2api_pb2.init_game

    def _join_game(self, request: Any, reply: Any) -> None:
        options, camera = request.options, request.options.feature_layer
        for asked, what in (
            (self._create.realtime, "realtime play"),
            (self._create.disable_fog and self._is_foggy(), "disable_fog"),
            (options.HasField("render"), "RGB rendering"),
            (request.HasField("observed_player_id"), "observers"),
            (camera.crop_to_playable_area, "crop_to_playable_area"),
            (options.raw_crop_to_playable_area, "raw_crop_to_playable_area"),
        ):
            if asked:
                reply.error, reply.error_details = reply.FeatureUnsupported, _lacks(what)
                return
        seed = self._create.random_seed if self._create.HasField("random_seed") else None
        if options.HasField("feature_layer"):
            screen, minimap = _size(camera.resolution), _size(camera.minimap_resolution)
            width = check_number("The camera's width", camera.width or SCREEN_WIDTH, 1, 256)
            self._sim = Simulator(self._minigame, seed, screen, minimap, width)
        else:
            self._sim = Simulator(self._minigame, seed)
        _compile_rules(self._minigame)
        self._join = request
        self._begin_episode()
        reply.player_id = PLAYER_ID

    def _is_foggy(self) -> bool:
        return bool(self._minigame.scenario and self._minigame.scenario.fog)

    def _restart_game(self, request: Any, reply: Any) -> None:
        self._sim.restart()
        self._begin_episode()

    def _begin_episode(self) -> None:
        self._performed.clear()
        self._seen: set[int] = set()
        self._status = sc2api_pb2.in_game

    def _leave_game(self, request: Any, reply: Any) -> None:
        self._status = sc2api_pb2.launched

    def _game_info(self, request: Any, reply: Any) -> None:
        static_data.write_game_info(reply, self._minigame, self._create, self._join)

    def _observation(self, request: Any, reply: Any) -> None:
        sim = self._sim
        if request.disable_fog and self._is_foggy():
            raise UsageError(_lacks("disable_fog"))
        write_observation(reply, sim, self._join.options)
        if self._join.options.raw:
            raw = reply.observation.raw_data
            raw.event.dead_units.extend(sorted(self._seen - sim.living_tags()))
            self._seen = {unit.tag for unit in raw.units}
        reply.actions.extend(self._performed)
        self._performed.clear()
        if sim.ended and self._status == sc2api_pb2.in_game:
            self._status = sc2api_pb2.ended
            self._episodes += 1
            _say(f"{self._minigame.name} episode {self._episodes} scored {sim.score}.")

    def _action(self, request: Any, reply: Any) -> None:
        has_layers = self._join.options.HasField("feature_layer")
        for action in request.actions:
            try:
                result = perform(self._sim, action)
            except NotSimulatedError as error:
                self._say_once(_lacks(str(error)))
                result = error_pb2.NotSupported
            reply.result.append(result)
            # With feature layers on, PySC2 rejects the report of an action in raw form alone.
            reportable = action.ListFields() and not (has_layers and action.HasField("action_raw"))
            if result == error_pb2.Success and reportable:
                action.game_loop = self._sim.game_loop
                self._performed.append(action)

    def _step(self, request: Any, reply: Any) -> None:
        self._sim.advance(request.count or 1)
        reply.simulation_loop = self._sim.game_loop

    def _save_replay(self, request: Any, reply: Any) -> None:
        """Not an error, because PySC2's own launcher asks for a replay by default."""
        self._say_once(NO_REPLAYS)
        reply.data = NO_REPLAYS.encode()

    def _say_once(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            _say(notice)


def _size(resolution: Any) -> tuple[int, int]:
    width, height = (
        check_count("A resolution", side, high=1024) for side in (resolution.x, resolution.y)
    )
    return width, height


def _compile_rules(minigame: Minigame) -> None:
    """A first run compiles for a while, which a client could take for a hang in mid-game."""
    scratch = Simulator(minigame, 0)
    scratch.call(FUNCTIONS["no_op"].id)
    scratch.advance(1)


def _say(notice: str) -> None:
    print(f"[simulator] {notice}", file=sys.stderr, flush=True)
