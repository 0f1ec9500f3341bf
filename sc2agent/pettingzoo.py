"""A minigame as a PettingZoo `ParallelEnv`, with an agent for each of the player's units.

An agent's `observation` is one vector: its unit's own row, the whole table with positions taken
from that unit, the gauges, and the logarithms of the player's counts. Each row ends with its type,
one-hot. `action_mask` holds the unit's legal orders, and `info` has `score` and the unit's `tag`,
or 0 for none. `state()` has no own row, and its positions are from the area's middle.
"""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.units.record import NO_TAG
from sc2agent.starcraft.units.table import BOUND

type ByAgent = dict[str, Any]

_COUNT_SCALE = 4.0  # for the logarithms of minerals, supply and the like


def parallel_env(env_id: str, **options: Any) -> UnitAgents:
    """`env_id` is a minigame's Gymnasium id, and `options` are those of `interface="units"`."""
    if not env_id.startswith("sc2/") or options.pop("interface", "units") != "units":
        raise UsageError(
            'Agents are units, so this takes a minigame, such as "sc2/DefeatRoaches-v0", with '
            'interface="units".'
        )
    return UnitAgents(gymnasium.make(env_id, interface="units", **options).unwrapped)


class UnitAgents(ParallelEnv):
    """A team: all agents get the game's reward, and all stay to the episode's end.

    An agent keeps its unit for as long as that can take orders. Then it can only carry on, until
    a new unit comes to it. So the agents stay the same, however many waves there are.
    """

    def __init__(self, env: Any) -> None:
        games: Minigames = env.games
        assert games.units
        self._env, self._units = env, games.units
        self.metadata = env.metadata | {"name": games.minigame.name, "is_parallelizable": True}
        self.render_mode = env.render_mode
        orders, nb_orders = self._units.space, len(self._units.menu)
        self.possible_agents = [f"unit_{number}" for number in range(orders.nb_units)]
        self.agents: list[str] = []
        self._tags = np.full(orders.nb_units, NO_TAG)
        """Each agent's unit."""
        self._rows = np.arange(orders.nb_units)
        """Each agent's row of the table."""

        parts = {name: part.shape for name, part in env.observation_space.items()}
        width = parts["units"][1] + len(self._units.type_names)
        size = orders.nb_rows * width + parts["gauges"][0] + parts["player"][0]
        self.state_space = spaces.Box(-BOUND, BOUND, (size,), np.float32)
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(-BOUND, BOUND, (width + size,), np.float32),
                action_mask=spaces.Box(0, 1, (nb_orders,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: spaces.Discrete(nb_orders) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        self.agents, self._tags[:] = list(self.possible_agents), NO_TAG
        return self._look(*self._env.reset(seed=seed))

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """An agent that is left out carries on."""
        if unknown := actions.keys() - self.possible_agents:
            raise UsageError(
                f"There is no agent {unknown.pop()!r}. The last is {self.possible_agents[-1]!r}."
            )
        by_agent = np.array([actions.get(agent, 0) for agent in self.possible_agents])
        observation, *shared, info = self._env.step(by_agent[np.argsort(self._rows)])
        observations, infos = self._look(observation, info)
        rewards, terminations, truncations = (dict.fromkeys(self.agents, each) for each in shared)
        if any(shared[1:]):
            self.agents = []
        return observations, rewards, terminations, truncations, infos

    def state(self) -> NDArray[np.float32]:
        """The table, with each row's type as one-hot columns; then the gauges and the counts."""
        return np.concatenate([self._table.ravel(), self._gauges])

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _look(self, observation: Any, info: dict[str, Any]) -> tuple[ByAgent, ByAgent]:
        """An agent sees its own row, and then the state, with positions taken from its unit."""
        self._follow_units()
        types = observation["unit_type"]
        one_hot = np.eye(len(self._units.type_names), dtype=np.float32)[types]
        self._table = np.hstack([observation["units"], one_hot])
        counts = np.log1p(observation["player"], dtype=np.float32) / _COUNT_SCALE
        self._gauges = np.concatenate([observation["gauges"], counts])

        own = self._table[self._rows]
        tables = np.repeat(self._table[None], len(own), axis=0)
        tables[:, types > 0, :2] -= own[:, None, :2]
        gauges = np.tile(self._gauges, (len(own), 1))
        seen = np.hstack([own, tables.reshape(len(own), -1), gauges])
        masks = info["action_mask"][self._rows].astype(np.int8)
        observations, infos = {}, {}
        for at, agent in enumerate(self.possible_agents):
            observations[agent] = {"observation": seen[at], "action_mask": masks[at]}
            infos[agent] = {"score": float(info["score"]), "tag": int(self._tags[at])}
        return observations, infos

    def _follow_units(self) -> None:
        """Rows close up when a unit dies, so units are known by their tags."""
        tags = self._units.marks["tag"][0, : len(self._rows)]
        matches = (self._tags[:, None] == tags) & (tags != NO_TAG)
        keeps = matches.any(axis=1)
        self._rows[keeps] = matches.argmax(axis=1)[keeps]
        self._rows[~keeps] = np.flatnonzero(~matches.any(axis=0))
        self._tags = tags[self._rows]
