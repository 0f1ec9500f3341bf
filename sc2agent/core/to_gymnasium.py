"""The bridge from a batch of games to Gymnasium's Env and VectorEnv."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, check_choice
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.core.trees import row

RENDER_MODES = ["rgb_array"]
_INTEGERS = (int, np.integer)


def check_render_mode(render_mode: str | None) -> str | None:
    return render_mode and check_choice("render_mode", render_mode, RENDER_MODES)


def _bad_action(action: object, games: GameBatch) -> UsageError:
    space = games.action_space
    kind = f"{space.shape[0]} whole numbers" if space.shape else "a whole number"
    last = count_actions(space) - 1
    return UsageError(f"An action must be {kind} from 0 to {last}, not {action!r}.")


def checked_rows(actions: Any, games: GameBatch) -> Actions:
    """An action for each game."""
    actions, shape = np.asarray(actions), (games.num_games, *games.action_space.shape)
    if actions.shape[:1] != shape[:1]:
        raise UsageError(f"step() needs {games.num_games} actions, not shape {actions.shape}.")
    if actions.shape != shape or actions.dtype.kind not in "iub":
        raise _bad_action(actions[0], games)
    for extreme in (actions.min(), actions.max()):
        if not 0 <= extreme < count_actions(games.action_space):
            raise _bad_action(int(extreme), games)
    return np.ascontiguousarray(actions, np.int64)


def _info_arrays(games: GameBatch, outcome: Outcome | None) -> dict[str, NDArray[Any]]:
    broken = outcome.broken if outcome else None
    return games.info_arrays() | ({} if broken is None else {"broken": broken})


class GameEnv(gymnasium.Env[Any, Any]):
    """One game. `info` holds `score` and, where some actions can be illegal, `action_mask`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def __init__(self, games: GameBatch, render_mode: str | None = None) -> None:
        self.games = games
        self.observation_space = games.observation_space
        self.action_space = games.action_space
        self.render_mode = check_render_mode(render_mode)
        self.metadata = self.metadata | {"render_fps": games.render_fps}
        self._all = np.ones(1, bool)
        self._nb_actions = count_actions(games.action_space)
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.games.reset(self._all, [seed])
        self._playing = True
        return self._observation(), self._info(None)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        outcome = self.games.step(np.array([self._checked(action)], np.int64), self._all)
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        self._playing = not (terminated or truncated)
        reward = float(outcome.reward[0])
        return self._observation(), reward, terminated, truncated, self._info(outcome)

    def action_masks(self) -> Flags:
        """The legal actions, under the name that sb3-contrib looks for."""
        masks = self.games.action_masks()
        return np.ones(self._nb_actions, bool) if masks is None else masks[0]

    def render(self) -> Any:
        return self.games.render(0) if self.render_mode else None

    def close(self) -> None:
        self.games.close()

    def _checked(self, action: Any) -> Any:
        if not self._playing:
            raise UsageError("No episode is under way. Call reset() before step().")
        if self.action_space.shape:
            return checked_rows([action], self.games)[0]
        if not isinstance(action, _INTEGERS):
            array = np.asarray(action)
            if array.size != 1 or array.dtype.kind not in "iub":
                raise _bad_action(action, self.games)
            action = array.item()
        if not 0 <= int(action) < self._nb_actions:
            raise _bad_action(int(action), self.games)
        return int(action)

    def _observation(self) -> Any:
        return row(self.games.observe(), 0)

    def _info(self, outcome: Outcome | None) -> dict[str, Any]:
        return {key: rows[0] for key, rows in _info_arrays(self.games, outcome).items()}


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """N games. One that ends restarts on the next step, which ignores its action and pays 0."""

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(self, games: GameBatch, render_mode: str | None = None) -> None:
        self.games = games
        self.num_envs = games.num_games
        self.single_observation_space = games.observation_space
        self.single_action_space = games.action_space
        self.observation_space = batch_space(games.observation_space, self.num_envs)
        self.action_space = batch_space(games.action_space, self.num_envs)
        self.render_mode = check_render_mode(render_mode)
        self.metadata = self.metadata | {"render_fps": games.render_fps}
        self._ended: Flags | None = None

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Game i gets `seed + i`, or item i of a list. `options["reset_mask"]` picks games."""
        seeds = seed
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(int(seed), int(seed) + self.num_envs)
        which = np.array((options or {}).get("reset_mask", np.ones(self.num_envs)), bool)
        if which.shape != (self.num_envs,) or (seeds is not None and len(seeds) != self.num_envs):
            raise UsageError(f"A list of seeds or a reset_mask needs {self.num_envs} items.")
        if self._ended is None and not which.all():
            raise UsageError("The first reset() must begin every game. Leave out reset_mask.")
        self.games.reset(which, seeds)
        self._ended = ~which if self._ended is None else self._ended & ~which
        return self.games.observe(), self._info(None)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._ended is None:
            raise UsageError("No episode is under way. Call reset() before step().")
        outcome = self.games.step(checked_rows(actions, self.games), ~self._ended)
        if self._ended.any():
            self.games.reset(self._ended)
        self._ended = outcome.terminated | outcome.truncated
        return self.games.observe(), *outcome[:3], self._info(outcome)

    def render(self) -> Any:
        if not self.render_mode:
            return None
        return tuple(self.games.render(game) for game in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self.games.close()

    def _info(self, outcome: Outcome | None) -> dict[str, Any]:
        arrays = _info_arrays(self.games, outcome)
        return arrays | {f"_{key}": np.ones(self.num_envs, bool) for key in arrays}
