"""Actors turn what the games show into actions: by a network, at random, or by a script."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Actions, Flags, GameBatch
from sc2agent.core.trees import Tree, map_leaves
from sc2agent.dqn.driver import View
from sc2agent.dqn.policies import Choice, Policy, choose

type State = NDArray[np.float32]


class Actor(Protocol):
    def act(self, view: View) -> Actions: ...


def _legal(view: View) -> Flags | None:
    """Resting games may have no legal action, and what they pick is ignored."""
    return None if view.masks is None else view.masks | ~view.active[:, None]


class RandomActor:
    def __init__(self, games: GameBatch, rng: np.random.Generator) -> None:
        self._shape = games.num_games, int(games.action_space.n)
        self._rng, self._weights = rng, games.action_weights

    def act(self, view: View) -> Actions:
        choice = Choice(self._shape, self._rng, _legal(view), self._weights)
        return choice.random_actions(np.arange(self._shape[0]))


class ScriptedActor:
    def __init__(self, games: GameBatch) -> None:
        self._script = games.scripted_policy()

    def act(self, view: View) -> Actions:
        return np.asarray(self._script(view.observations, view.masks, view.ages == 0), np.int64)


class NetworkActor:
    """Keeps each game's window and recurrent state, and runs the network at most once a step."""

    def __init__(
        self, agent: Any, rng: np.random.Generator, weights: NDArray[Any] | None = None
    ) -> None:
        self._agent, self.rng, self._weights = agent, rng, weights
        self.windows: Tree = None
        self.state: State | None = None
        """The recurrent state that went into the latest choice."""
        self._next_state: State | None = None
        self._notes: dict[str, NDArray[Any]] = {}

    def act(self, view: View) -> Actions:
        agent, first = self._agent, view.ages == 0
        if self.windows is None:
            agent.check_ready(view.observations, view.masks)
        self._slide_windows(view.observations, first)
        shape = len(first), agent.nb_actions
        choice = Choice(shape, self.rng, _legal(view), self._weights, first, self._notes, self._run)
        if size := agent.network.state_size:
            carried = np.zeros((len(first), size)) if self._next_state is None else self._next_state
            self.state = np.where(first[:, None], 0, carried).astype(np.float32)
            _ = choice.q_values  # The state must see every frame, whatever is chosen.
        if not view.active.any():
            return np.zeros(len(first), np.int64)
        policy: Policy = agent.policy if agent.training else agent.test_policy
        actions = choose(policy, choice)
        agent.recent = view.observations, actions
        return actions

    def _run(self) -> NDArray[np.float32]:
        q_values, self._next_state = self._agent.predict(self.windows, self.state)
        return q_values

    def _slide_windows(self, observations: Tree, first: Flags) -> None:
        memory = self._agent.memory
        length = memory.window_length
        if length == 1:
            self.windows = map_leaves(lambda frames: frames[:, None], observations)
            return

        def slide(windows: NDArray[Any], frames: NDArray[Any]) -> NDArray[Any]:
            windows = np.concatenate([windows[:, 1:], frames[:, None]], axis=1)
            if not memory.ignore_episode_boundaries:
                windows[first, :-1] = 0
            return windows

        if self.windows is None:
            self.windows = map_leaves(
                lambda new: np.zeros((len(new), length, *new.shape[1:]), new.dtype), observations
            )
        self.windows = map_leaves(slide, self.windows, observations)

    def get_state(self) -> dict[str, Any]:
        return {"windows": self.windows, "next_state": self._next_state, "notes": self._notes}

    def set_state(self, state: dict[str, Any]) -> None:
        self.windows, self._next_state = state["windows"], state["next_state"]
        self._notes = state["notes"]
