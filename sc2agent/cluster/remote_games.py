"""Games on Ray workers, as a `GameBatch` that plays and saves exactly as the local one does.

Built-in games are shared out over one worker per CPU. Any other game gets a worker to itself, up to
eight per CPU. A lost worker's open episodes are treated as those of a crashed StarCraft II, and an
evaluation plays them again. A worker that is lost six times with no whole episode between ends the
run. The real game's `replay_dir` gets a folder per worker, on that worker's machine.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.cluster.connection import count_cpus
from sc2agent.cluster.crew import Crew
from sc2agent.cluster.host import Sight
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Observations, Outcome, Script
from sc2agent.core.trees import map_leaves, row
from sc2agent.experiment.environments import BUILT_IN_IDS
from sc2agent.experiment.imports import names_a_module, search_working_folder
from sc2agent.experiment.settings import Settings

_MOST_HOSTS_PER_CPU = 8


def make_remote_games(settings: Settings, count: int) -> GameBatch:
    """Ray must be connected.

    Our own batches keep a CPU busy, and run real games side by side. Other games take turns in a
    batch, so each gets a host to itself, where it can wait without holding up the rest.
    """
    cpus = max(1, count_cpus())
    if settings.env in BUILT_IN_IDS and not settings.wrapper:
        return RemoteGames(settings, count, min(count, cpus))
    if names_a_module(settings.env) or settings.wrapper:
        search_working_folder()  # Its spaces and observations may be of its own classes.
    return RemoteSerialGames(settings, count, min(count, _MOST_HOSTS_PER_CPU * cpus))


class RemoteGames(GameBatch):
    """A game whose host is lost goes on showing what it last did, and its next step is broken."""

    def __init__(self, settings: Settings, count: int, nb_hosts: int) -> None:
        GameBatch.__init__(self, count)
        self._crew = Crew(settings, count, nb_hosts)
        self._everyone = dict.fromkeys(range(nb_hosts), ())
        self._sight: Sight = {}
        try:
            vars(self).update(self._crew.insist("describe", self._everyone)[0])
        except BaseException:
            self.close()
            raise

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        requests = {
            rank: (which[rows], None if seeds is None else seeds[rows])
            for rank, rows in self._shares(which)
        }
        for rank, _ in self._shares(which & ~self._crew.lost):
            self._crew.losses[rank] = 0
        for rank, sight in self._crew.insist("reset", requests).items():
            self._keep(rank, sight, which)
        self._crew.lost[which] = False

    def _step(self, actions: Actions, active: Flags) -> Outcome:
        crew, rewards = self._crew, np.zeros(self.num_games)
        terminated, truncated, broken = np.zeros((3, self.num_games), bool)
        moving = active & ~crew.lost
        requests = {rank: (actions[rows], moving[rows]) for rank, rows in self._shares(moving)}
        for rank, (outcome, sight) in crew.ask("step", requests).items():
            rows = crew.rows[rank]
            rewards[rows], terminated[rows], truncated[rows] = outcome[:3]
            if outcome.broken is not None:
                broken[rows] = outcome.broken
            self._keep(rank, sight, moving)
        broken |= active & crew.lost
        return Outcome(rewards, terminated, truncated | broken, broken)

    def _shares(self, which: Flags) -> list[tuple[int, slice]]:
        """The hosts that hold any of the chosen games, each with its rows."""
        return [(rank, rows) for rank, rows in enumerate(self._crew.rows) if which[rows].any()]

    def _keep(self, rank: int, sight: Sight, which: Flags) -> None:
        """Takes the chosen games' rows alone. On a new host, the others are not the same games."""
        rows = self._crew.rows[rank]

        def blank(sent: NDArray[Any]) -> NDArray[Any]:
            return np.repeat(sent[:1], self.num_games, axis=0)

        def copy_rows(kept: NDArray[Any], sent: NDArray[Any]) -> None:
            kept[rows][which[rows]] = sent[which[rows]]

        self._sight = self._sight or map_leaves(blank, sight)
        map_leaves(copy_rows, self._sight, sight)

    def _copy(self, name: str) -> Any:
        return map_leaves(np.copy, self._sight[name]) if name in self._sight else None

    def observe(self) -> Observations:
        return self._copy("observations")

    def action_masks(self) -> Flags | None:
        return self._copy("masks")

    def scores(self) -> Any:
        return self._copy("scores")

    def render(self, game: int) -> NDArray[np.uint8]:
        ((rank, rows),) = self._shares(np.arange(self.num_games) == game)
        return self._crew.insist("render", {rank: (game - rows.start,)})[rank]

    def scripted_policy(self) -> Script:
        self._crew.insist("begin_script", self._everyone)

        def script(observations: Observations, masks: Flags | None, new: Flags) -> Actions:
            games = np.arange(self.num_games)
            requests = {
                rank: (
                    row(observations, games[rows]),
                    None if masks is None else masks[rows],
                    new[rows],
                )
                for rank, rows in enumerate(self._crew.rows)
            }
            replies = self._crew.insist("play_script", requests)
            return np.concatenate([replies[rank] for rank in requests])

        return script

    def get_state(self) -> dict[str, Any] | None:
        """None too while an episode is lost, since a new host's games would pass for it."""
        states = self._crew.ask("get_state", self._everyone)
        if self._crew.lost.any() or any(state is None for state in states.values()):
            return None
        return self._join(list(states.values()))

    def set_state(self, state: dict[str, Any]) -> None:
        requests = {rank: (self._part(state, rows),) for rank, rows in enumerate(self._crew.rows)}
        for rank, sight in self._crew.insist("set_state", requests).items():
            self._keep(rank, sight, np.ones(self.num_games, bool))
        self._crew.lost[:] = False

    def _join(self, states: list[dict[str, Any]]) -> dict[str, Any]:
        return {name: np.concatenate([each[name] for each in states]) for name in states[0]}

    def _part(self, state: dict[str, Any], rows: slice) -> dict[str, Any]:
        return {name: array[rows] for name, array in state.items()}

    def close(self) -> None:
        self._crew.close()


class RemoteSerialGames(RemoteGames, SerialGames):
    """Other people's games, whose raw observations and infos a processor's hooks may read."""

    observe = SerialGames.observe
    action_masks = SerialGames.action_masks

    def __init__(self, settings: Settings, count: int, nb_hosts: int) -> None:
        self.observations, self.infos, self.masks = [None] * count, [{}] * count, [None] * count
        super().__init__(settings, count, nb_hosts)

    def _keep(self, rank: int, sight: Sight, which: Flags) -> None:
        super()._keep(rank, sight, which)
        self.observations = self._sight["observations"].tolist()
        self.infos = self._sight["infos"].tolist()
        self.masks = self._sight["masks"].tolist()

    def _join(self, states: list[dict[str, Any]]) -> dict[str, Any]:
        return _numbered([game for state in states for game in state.values()])

    def _part(self, state: dict[str, Any], rows: slice) -> dict[str, Any]:
        return _numbered(list(state.values())[rows])


def _numbered(games: list[Any]) -> dict[str, Any]:
    return {str(number): game for number, game in enumerate(games)}
