"""Any environment as a batch of games: Gymnasium or old-style gym, single or vector."""

import inspect
import reprlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import iterate
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from sc2agent.core.errors import UsageError
from sc2agent.core.game_batch import Flags, GameBatch, Observations, Outcome
from sc2agent.core.to_gymnasium import GameEnv, GameVectorEnv
from sc2agent.core.trees import map_leaves, stack


def as_games(env: Any) -> GameBatch:
    if isinstance(env, GameBatch):
        return env
    if isinstance(env, GameVectorEnv):
        return env.games
    if isinstance(env, SyncVectorEnv):
        return SerialGames(env.envs)
    if isinstance(env, VectorEnv):
        return LockstepGames(env)
    return SerialGames(env if isinstance(env, list | tuple) else [env])


def count_actions(games: GameBatch) -> int:
    space: Any = games.action_space
    if not hasattr(space, "n") or space.shape:
        raise UsageError(
            f"DQN picks one of a list of actions, and this game's action space is {space}. Use a "
            "game with Discrete actions, or wrap it in gymnasium.wrappers.DiscretizeAction."
        )
    return int(space.n)


class SerialGames(GameBatch):
    """Single environments of either convention, stepped one after another."""

    def __init__(self, envs: Sequence[Any]) -> None:
        super().__init__(len(envs))
        for env in envs:
            if not (hasattr(env, "reset") and hasattr(env, "step")):
                raise UsageError(
                    f"{env!r} is not an environment: it needs reset() and step(action). "
                    "For an id, pass gymnasium.make(id)."
                )
        self.envs = envs
        self.observation_space = getattr(envs[0], "observation_space", spaces.Space())
        self.action_space = getattr(envs[0], "action_space", None)  # type: ignore[assignment]
        self.observations: list[Any] = [None] * len(envs)
        self.infos: list[Mapping[str, Any]] = [{}] * len(envs)
        self._first_action = int(getattr(self.action_space, "start", 0))
        self._keeps_score = isinstance(getattr(envs[0], "unwrapped", None), GameEnv)
        if self._keeps_score and (own := envs[0].unwrapped.games).action_space is self.action_space:
            self.action_weights = own.action_weights

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        for game in which.nonzero()[0].tolist():
            env = self.envs[game]
            result = _seeded_reset(env, seeds[game] if seeds else None)
            if not _holds_info(result, self.observation_space):
                result = result, {}
            self.observations[game], self.infos[game] = result

    def _step(self, actions: Any, active: Flags) -> Outcome:
        rewards = np.zeros(self.num_games)
        terminated, truncated, broken = np.zeros((3, self.num_games), bool)
        if isinstance(actions, np.ndarray):
            actions = (actions + self._first_action if self._first_action else actions).tolist()
        for game in active.nonzero()[0].tolist():
            result = self.envs[game].step(actions[game])
            if not isinstance(result, tuple | list) or len(result) not in (4, 5):
                raise UsageError(
                    "The game's step() must return (observation, reward, terminated, truncated, "
                    f"info) or (observation, reward, done, info), not {reprlib.repr(result)}."
                )
            observation, reward, *endings, info = result
            info = info if isinstance(info, Mapping) else {}
            if len(endings) == 1:
                cut = bool(endings[0] and info.get("TimeLimit.truncated"))
                endings = [endings[0] and not cut, cut]
            self.observations[game], self.infos[game] = observation, info
            rewards[game : game + 1] = reward
            terminated[game], truncated[game] = endings
            broken[game] = self._keeps_score and info.get("broken", False)
        return Outcome(rewards, terminated, truncated, broken if self._keeps_score else None)

    def observe(self) -> Observations:
        return stack(self.observations)

    def action_masks(self) -> Flags | None:
        masks = [info.get("action_mask") for info in self.infos]
        given = next((mask for mask in masks if mask is not None), None)
        if given is None:
            return None
        return np.array([np.ones(len(given)) if mask is None else mask for mask in masks], bool)

    def scores(self) -> Any:
        if self._keeps_score and "score" in self.infos[0]:
            return np.array([info["score"] for info in self.infos], float)
        return None

    def get_state(self) -> dict[str, Any] | None:
        """Only our own games, under no wrappers but those of `gymnasium.make`, can be saved."""
        state = {}
        for game, env in enumerate(self.envs):
            elapsed = None
            while isinstance(env, TimeLimit | OrderEnforcing | PassiveEnvChecker):
                elapsed = env._elapsed_steps if isinstance(env, TimeLimit) else elapsed
                env = env.env
            if not isinstance(env, GameEnv) or (rules := env.games.get_state()) is None:
                return None
            state[str(game)] = {"rules": rules, "elapsed": elapsed, "info": self.infos[game]}
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        for game, env in enumerate(self.envs):
            saved = state[str(game)]
            env.reset()
            env.unwrapped.games.set_state(saved["rules"])
            if saved["elapsed"] is not None:
                env.set_wrapper_attr("_elapsed_steps", saved["elapsed"])
            self.observations[game] = env.unwrapped._observation()
            self.infos[game] = saved["info"]

    def close(self) -> None:
        for env in self.envs:
            getattr(env, "close", lambda: None)()


def _seeded_reset(env: Any, seed: int | None) -> Any:
    if seed is None:
        return env.reset()
    parameters = dict(inspect.signature(env.reset).parameters)
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        parameters |= inspect.signature(getattr(env, "unwrapped", env).reset).parameters
    if "seed" in parameters:
        return env.reset(seed=seed)
    if hasattr(env, "seed"):
        env.seed(seed % 2**32)
    return env.reset()


def _holds_info(result: Any, observation_space: Any) -> bool:
    """Whether `reset` gave (observation, info), and not an old-style observation that is a pair."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        return False
    parts = getattr(observation_space, "spaces", None)
    is_declared_pair = isinstance(parts, tuple) and len(parts) == 2
    return not (is_declared_pair and result[1] and observation_space.contains(result))


class LockstepGames(GameBatch):
    """Someone else's vector environment, whose games all move on every step."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env.num_envs)
        mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        if AutoresetMode(mode) != AutoresetMode.NEXT_STEP:
            raise UsageError(
                f"The vector environment resets in mode {mode}. Make it with "
                "autoreset_mode=AutoresetMode.NEXT_STEP, Gymnasium's default."
            )
        self.env = env
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space  # type: ignore[assignment]
        self._observations: Observations = None
        self._info: dict[str, Any] = {}
        self._just_restarted = np.zeros(self.num_games, bool)

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        if which.all() or not self._just_restarted[which].all():
            self._observations, self._info = self.env.reset(seed=seeds[0] if seeds else None)

    def _step(self, actions: Any, active: Flags) -> Outcome:
        actions = np.asarray(actions) + getattr(self.action_space, "start", 0)
        self._observations, reward, terminated, truncated, self._info = self.env.step(actions)
        self._just_restarted = ~active
        broken = self._info.get("broken") if self._keeps_score else None
        return Outcome(reward * active, terminated & active, truncated & active, broken)

    @property
    def _keeps_score(self) -> bool:
        return isinstance(self.env.unwrapped, GameVectorEnv)

    def observe(self) -> Observations:
        if isinstance(self.observation_space, spaces.Tuple):
            return stack(list(iterate(self.env.observation_space, self._observations)))
        return map_leaves(np.array, self._observations)

    def action_masks(self) -> Flags | None:
        if "action_mask" not in self._info:
            return None
        given = self._info.get("_action_mask", np.ones(self.num_games, bool))
        masks = self._info["action_mask"]
        width = len(masks[given.argmax()])
        return np.array(
            [m if g else np.ones(width) for m, g in zip(masks, given, strict=True)], bool
        )

    def scores(self) -> Any:
        return self._info.get("score") if self._keeps_score else None

    def close(self) -> None:
        self.env.close()


def show(env: Any) -> bool:
    """Renders an environment of either convention. False, with a note, if it cannot be shown."""
    env = env[0] if isinstance(env, list | tuple) else env
    render = getattr(env, "render", None)
    try:
        if render and "mode" in inspect.signature(render).parameters:
            render(mode="human")
            return True
        declares_modes = getattr(env, "metadata", {}).get("render_modes")
        if render and not declares_modes:
            render()
            return True
    except NotImplementedError:
        pass
    if getattr(env, "render_mode", None) == "human":
        return True  # Gymnasium draws during step.
    warnings.warn(
        "The environment cannot be shown. Make it with render_mode='human', "
        "or pass visualize=False.",
        stacklevel=1,
    )
    return False
