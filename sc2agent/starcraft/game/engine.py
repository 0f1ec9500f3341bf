"""Real games behind the engine interface: one process each, restarted when they crash or hang.

A launch or a reset that fails is tried again, and counts as a restart. So does `InvalidMapData`: on
Windows a spoilt temporary folder causes it, so each launch gets its own TMP and TEMP. A map that is
turned down for another reason raises UsageError, with no retry. Spending `max_restarts` raises
RunError with the game's last output. Before an episode that could pass LOOP_LIMIT, the game is
launched anew, with a seed derived from the last one.

Only the user's program receives Ctrl-C, so it can finish the step and save. If it is killed, each
worker notices within a second, and ends its game and itself. Closing PySC2's viewer leaves the game
running, and pausing it for longer than `timeout` counts as a hang.
"""

import logging
import os
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from pysc2.lib import actions, features
from s2clientprotocol import raw_pb2, spatial_pb2

from sc2agent.core.errors import RunError, UsageError, check_count, check_number, suggestion
from sc2agent.core.game_batch import Flags
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.starcraft.engine import SIMULATOR_RULES_VERSION, Calls, Engine, Interface, Layers
from sc2agent.starcraft.functions import Function
from sc2agent.starcraft.game.install import find_install, simulator_stands_in
from sc2agent.starcraft.game.messages import Failure, Frame, Setup
from sc2agent.starcraft.game.process import GameProcess
from sc2agent.starcraft.game.raw import read_scene, unit_commands
from sc2agent.starcraft.minigames import REAL_GAME_OPTIONS, Minigame

LOOP_LIMIT = 2**18
"""Loops, over all episodes since a map was loaded, after which the game wants a hard reset."""
_GAME_BYTES, _STAND_IN_BYTES = 700e6, 250e6  # rough, and with the worker

_log = logging.getLogger(__name__)


@dataclass
class _Game:
    setup: Setup
    process: GameProcess | None = None
    planes: Any = field(default_factory=spatial_pb2.ObservationFeatureLayer)
    raw: Any = field(default_factory=raw_pb2.ObservationRaw)
    dead: set[int] = field(default_factory=set)
    """The tags of those that the game has reported dead in this episode."""
    seeds: np.random.Generator = field(default_factory=np.random.default_rng)
    """For the loads that the caller did not ask for."""
    loops: int = 0
    stepped: bool = False
    failures: int = 0
    """Since this game last got through an episode."""
    last_failure: str = ""

    def stop(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.close()


class PySC2Engine(Engine):
    """Launches the games on their first reset. A game that fails in a step is marked broken.

    `timeout` and `launch_timeout` are the seconds that a step and a reset may take.
    `max_restarts` bounds one game's restarts in a row with no whole episode between them.
    """

    def __init__(
        self,
        minigame: Minigame,
        num_games: int,
        interface: Interface,
        map_file: str | os.PathLike[str] | None = None,
        *,
        timeout: float = 60,
        launch_timeout: float = 300,
        max_restarts: int = 5,
        replay_dir: str | os.PathLike[str] | None = None,
        replay_every: int = 1,
        visualize: bool = False,
        **unknown: object,
    ) -> None:
        super().__init__(num_games, interface)
        for name in unknown:
            raise UsageError(
                f"There is no option {name!r}.{suggestion(name, REAL_GAME_OPTIONS)} "
                f"The pysc2 engine adds {', '.join(REAL_GAME_OPTIONS)}."
            )
        if visualize not in (True, False):
            raise UsageError(f"visualize must be True or False, not {visualize!r}.")
        self._timeout = check_number("timeout", timeout, low=0.5)
        self._launch_timeout = check_number("launch_timeout", launch_timeout, low=0.5)
        self._max_restarts = check_count("max_restarts", max_restarts, low=0)
        replay_every = check_count("replay_every", replay_every)
        self._episode_loops = (minigame.loops or LOOP_LIMIT // 2) + interface.step_mul

        if minigame.file and not simulator_stands_in():
            raise UsageError(f"The real game cannot play {minigame.file}. Use engine=sim.")
        install = find_install()
        stand_in = install.is_stand_in
        self.label = "simulator through PySC2" if stand_in else "StarCraft II through PySC2"
        if stand_in:
            self.rules_version = SIMULATOR_RULES_VERSION
        if minigame.file:
            path = install.minigames / minigame.file
        else:
            path = (
                install.find_map_file(map_file)
                if map_file
                else install.find_minigame(minigame.name)
            )
        check_fits_in_memory(
            f"Running {num_games} games",
            num_games * (_STAND_IN_BYTES if stand_in else _GAME_BYTES),
            "Each is a process of its own: use fewer.",
        )
        replays = None if replay_dir is None else _make_replay_dir(replay_dir)
        if replays and stand_in:
            _log.warning("The simulator records no replays: the files will only say so.")
        self._games = [
            _Game(
                Setup(
                    install.root,
                    path,
                    interface,
                    visualize=visualize and index == 0,
                    replay_dir=replays,
                    replay_prefix=f"{path.stem}_game{index}",
                    replay_every=replay_every,
                    map_data=minigame.file.as_map_data() if minigame.file else None,
                )
            )
            for index in range(num_games)
        ]
        weakref.finalize(self, _stop_all, self._games)

    def reset(self, which: Flags, seeds: Sequence[int | None]) -> None:
        waiting = np.flatnonzero(which).tolist()
        for index in waiting:
            game = self._games[index]
            if game.stepped and not self.status.broken[index]:
                game.failures = 0
            game.stepped = False
            game.dead.clear()
            if seeds[index] is not None:
                game.seeds = np.random.default_rng(seeds[index])
        while waiting:
            for index in waiting:
                self._begin_episode(index, seeds[index])
            waiting = [index for index in waiting if not self._collect(index, self._launch_timeout)]

    def step(self, calls: Calls, active: Flags) -> None:
        self._step("step", calls.tolist(), active)

    def step_units(self, commands: NDArray[Any], active: Flags) -> None:
        self._step("step_units", [unit_commands(each) for each in commands], active)

    def read_units(self, scenes: NDArray[Any], which: Flags) -> None:
        for index in np.flatnonzero(which).tolist():
            read_scene(self._games[index].raw, scenes[index])

    def have_died(self, games: NDArray[np.intp], tags: NDArray[np.int64]) -> Flags:
        pairs = zip(games.tolist(), tags.tolist(), strict=True)
        return np.array([tag in self._games[index].dead for index, tag in pairs], bool)

    def _step(self, method: str, requests: Sequence[Any], active: Flags) -> None:
        stepping = []
        for index, request in enumerate(requests):
            if not active[index]:
                continue
            game = self._games[index]
            if game.process is None or not game.process.idle:  # lost, or interrupted earlier
                self.status.broken[index] = True
                continue
            game.process.send(method, request)
            game.loops += self.interface.step_mul
            game.stepped = True
            stepping.append(index)
        for index in stepping:
            self._collect(index, self._timeout)

    def layers(self, surface: str, names: Sequence[str]) -> Layers:
        size = getattr(self.interface, surface)
        layers = np.zeros((self.num_games, len(names), size, size), np.int16)
        for game, stack in zip(self._games, layers, strict=True):
            planes = game.planes.renders if surface == "screen" else game.planes.minimap_renders
            for index, name in enumerate(names):
                layer = features.Feature.unpack_layer(getattr(planes, name))
                if layer is not None:  # older games lack some layers
                    stack[index] = layer
        return layers

    def function(self, name: str) -> Function:
        by_name = {function.name: function for function in actions.FUNCTIONS}
        if name not in by_name:
            raise UsageError(f"PySC2 has no function {name!r}.{suggestion(name, by_name)}")
        function = by_name[name]
        arguments = tuple(argument.name for argument in function.args)
        return Function(int(function.id), name, arguments, function.ability_id)

    def __reduce__(self) -> NoReturn:
        raise UsageError(
            "A game with engine=pysc2 runs in a process of its own, so it cannot be copied or "
            "pickled. Make another with the same options, or use engine=sim."
        )

    def close(self) -> None:
        _stop_all(self._games)

    def _begin_episode(self, index: int, seed: int | None) -> None:
        game = self._games[index]
        if game.failures > self._max_restarts:
            raise RunError(
                f"Game {index} failed {game.failures} times with no whole episode between, "
                f"and max_restarts is {self._max_restarts}. The last time: {game.last_failure}"
            )
        worn_out = seed is None and game.loops + self._episode_loops >= LOOP_LIMIT
        if game.process is not None and (worn_out or not game.process.idle):
            game.stop()
        if game.process is not None and seed is None:
            game.process.send("restart")
            return
        game.process = game.process or GameProcess(game.setup)
        game.loops = 0
        if seed is None:  # a map's first episode can differ from its later ones, so skip it
            game.process.send("load", int(game.seeds.integers(2**32)), True)
        else:
            game.process.send("load", seed)

    def _collect(self, index: int, timeout: float) -> bool:
        """Takes one game's answer. False if the game is lost."""
        game, status = self._games[index], self.status
        assert game.process is not None
        reply = game.process.receive(timeout)
        status.broken[index] = isinstance(reply, Failure)
        if isinstance(reply, Frame):
            status.player[index] = reply.player
            status.available[index] = False
            status.available[index, reply.available] = True
            status.score[index] = reply.score
            status.game_loop[index] = reply.game_loop
            status.ended[index] = reply.ended
            game.planes = spatial_pb2.ObservationFeatureLayer.FromString(reply.feature_layers)
            game.raw = raw_pb2.ObservationRaw.FromString(reply.raw)
            if game.stepped:  # A restart may report the last episode's units as dead.
                game.dead.update(game.raw.event.dead_units)
            return True
        output = game.process.last_output()
        game.stop()
        if reply.refused:
            raise UsageError(f"The game cannot play {game.setup.map_file}. {reply.reason}")
        game.failures += 1
        game.last_failure = reply.reason + (f"\nIts last output:\n{output}" if output else "")
        _log.warning("Game %d is lost, and its episode with it. %s", index, reply.reason)
        return False


def _make_replay_dir(replay_dir: str | os.PathLike[str]) -> Path:
    folder = Path(str(replay_dir)).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"replay_dir cannot be created: {error}") from None
    return folder


def _stop_all(games: list[_Game]) -> None:
    for game in games:
        game.stop()
