"""The worker's side of remote games: a Ray actor that holds some games of a batch."""

import dataclasses
import pickle
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from ray import cloudpickle

from sc2agent.cluster.connection import enter
from sc2agent.core.errors import RunError, UsageError
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Observations, Outcome, Script
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.settings import Settings

type Sight = dict[str, Any]
"""What the games show, as batches with a row per game."""
_TRAITS = (
    "observation_space", "action_space", "render_fps", "rules_version", "engine_name",
    "engine_label",
)  # fmt: skip


class Host:
    """Ray restarts a lost host, and repeats the request that was under way.

    Requests are numbered, so a host can tell one that it has already answered, which must not
    move the games twice, and one that was meant for the host before it, whose games are gone.
    """

    def __init__(self, settings: Settings, count: int, rank: int, working_folder: Path) -> None:
        enter(working_folder)
        self._settings, self._count = _for_rank(settings, rank), count
        self._number: int | None = None
        self._reply: bytes | None = None
        self._has_begun = False
        self._script: Script | None = None

    def answer(self, request: bytes) -> bytes | None:
        """None if the games are lost. Ray carries plain bytes far faster than it does arrays."""
        number, method, arguments = pickle.loads(request)
        if number != self._number:
            is_new, self._number, self._reply = self._number is None, number, None
            if not is_new:
                try:
                    self._reply = cloudpickle.dumps(getattr(self, method)(*arguments))
                except (UsageError, RunError) as error:
                    self._reply = pickle.dumps(error)
        return self._reply

    @cached_property
    def _games(self) -> GameBatch:
        return make_games(self._settings, self._count)

    def describe(self) -> dict[str, Any]:
        games = self._games
        traits = {name: getattr(games, name) for name in _TRAITS}
        if isinstance(games, SerialGames):  # Enough of a game to tell whether it can be drawn.
            drawing = {
                name: getattr(games.envs[0], name, {}) for name in ("metadata", "render_mode")
            }
            traits["envs"] = [SimpleNamespace(**drawing)]
        return traits

    def reset(self, which: Flags, seeds: Sequence[int | None] | None) -> Sight:
        # A batch can show nothing until all of its games have begun.
        self._games.reset(which | (not self._has_begun), seeds)
        self._has_begun = True
        return self._sight()

    def step(self, actions: Actions, active: Flags) -> tuple[Outcome, Sight]:
        return self._games.step(actions, active), self._sight()

    def get_state(self) -> dict[str, Any] | None:
        return self._games.get_state()

    def set_state(self, state: dict[str, Any]) -> Sight:
        self._games.set_state(state)
        self._has_begun = True
        return self._sight()

    def render(self, game: int) -> Any:
        return self._games.render(game)

    def begin_script(self) -> None:
        self._script = self._games.scripted_policy()

    def play_script(self, observations: Observations, masks: Flags | None, new: Flags) -> Actions:
        self._script = self._script or self._games.scripted_policy()
        return self._script(observations, masks, new)

    def close(self) -> None:
        if "_games" in vars(self):
            self._games.close()

    def _sight(self) -> Sight:
        games = self._games
        sight: Sight
        if isinstance(games, SerialGames):
            # Only a processor reads the rest of an info, which may be large or not picklable.
            infos = games.infos if self._settings.processor else ({} for _ in games.infos)
            sight = {
                "observations": np.fromiter(games.observations, object),
                "infos": np.fromiter(infos, object),
                "masks": np.fromiter(games.masks, object),
            }
        else:
            sight = {"observations": games.observe(), "masks": games.action_masks()}
        return {
            name: rows
            for name, rows in (sight | {"scores": games.scores()}).items()
            if rows is not None
        }


def _for_rank(settings: Settings, rank: int) -> Settings:
    """Each host numbers its real games from 0, so their replays would take each other's names."""
    if settings.engine != "pysc2":
        return settings
    options = dict(settings.env_option)
    if options.get("replay_dir") is not None:
        options["replay_dir"] = f"{options['replay_dir']}/worker-{rank}"
    if rank:
        options.pop("visualize", None)
    return dataclasses.replace(settings, env_option=options)
