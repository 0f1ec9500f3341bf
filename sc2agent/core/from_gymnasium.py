"""Any environment as a batch of games: Gymnasium or old-style gym, single or vector."""

import copy
import inspect
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import iterate
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from sc2agent.core.errors import UsageError
from sc2agent.core.foreign_spaces import ActionList, modern
from sc2agent.core.game_batch import Flags, GameBatch, Observations, Outcome
from sc2agent.core.to_gymnasium import GameEnv, GameVectorEnv
from sc2agent.core.trees import map_leaves, row, stack

_SEEDS = 1 << 30  # Many libraries take only 31 bits, and a vector environment counts up from it.
_ADDED_BY_MAKE = TimeLimit | OrderEnforcing | PassiveEnvChecker
_ADDED_BY_GYM = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "StepAPICompatibility")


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


class Scorekeeper(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Goes under other wrappers, so that the score stays the game's own return."""

    score = 0.0

    def reset(self, **options: Any) -> Any:
        self.score = 0.0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.score += float(np.sum(result[1]))  # type: ignore[call-overload]
        return result


def _is_gyms_own(env: Any) -> bool:
    """Whether the old gym's `make` added this wrapper. Those fail on NumPy 2 and on old games."""
    kind = type(env)
    return kind.__module__.startswith("gym.wrappers.") and kind.__name__ in _ADDED_BY_GYM


def layers_of(env: Any) -> Iterator[Any]:
    """An environment's wrappers from the outside in, and then the game."""
    while isinstance(env, gymnasium.Wrapper) or _is_gyms_own(env):
        yield env
        env = env.env
    yield env


def is_old_style(env: Any) -> bool:
    *wrappers, game = layers_of(env)
    parameters = inspect.signature(game.reset).parameters.values()
    is_modern = any(each.name == "options" or each.kind is each.VAR_KEYWORD for each in parameters)
    return not is_modern and all(isinstance(each, _ADDED_BY_MAKE) for each in wrappers)


class SerialGames(GameBatch):
    """Single environments of either convention, stepped one after another."""

    engine_name = "gymnasium"
    odd_rewards: dict[int, Any] | None = None
    """Given by a caller that can make numbers of rewards that are not. They go here, by game."""

    def __init__(self, envs: Sequence[Any]) -> None:
        super().__init__(len(envs))
        for env in envs:
            if not (hasattr(env, "reset") and hasattr(env, "step")):
                raise UsageError(
                    f"{env!r} is not an environment: it needs reset() and step(action). "
                    "For an id, pass gymnasium.make(id)."
                )
        layers = list(layers_of(envs[0]))
        wrappers = layers[:-1]  # Those of `make` would choke on an old game.
        if wrappers and (all(map(_is_gyms_own, wrappers)) or is_old_style(envs[0])):
            limits = [e._max_episode_steps for e in wrappers if type(e).__name__ == "TimeLimit"]
            envs = [[*layers_of(env)][-1] for env in envs]
            self.max_episode_steps = min(limits, default=None)
        self.envs = envs
        self._actions = ActionList(getattr(envs[0], "action_space", None))
        self.action_space = self._actions.space
        self.observation_space = modern(getattr(envs[0], "observation_space", spaces.Space()))
        self.observations: list[Any] = [None] * len(envs)
        self.infos: list[Mapping[str, Any]] = [{}] * len(envs)
        self.masks: list[Flags | None] = [None] * len(envs)
        self._keepers = [e for env in envs for e in layers_of(env) if isinstance(e, Scorekeeper)]
        self.own = [env.unwrapped.games for env in envs if isinstance(layers[-1], GameEnv)]
        """The batches of one under the wrappers, if these are our games."""
        if self.own:
            self.describe_as(self.own[0])

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        for game in which.nonzero()[0].tolist():
            result = _seeded_reset(self.envs[game], seeds[game] if seeds else None)
            if not _holds_info(result, self.observation_space):
                result = result, {}
            self._receive(game, *result)

    def _step(self, actions: Any, active: Flags) -> Outcome:
        """A list of actions, as a processor makes, goes to the games as it is."""
        rewards = np.zeros(self.num_games)
        terminated, truncated, broken = np.zeros((3, self.num_games), bool)
        if isinstance(actions, np.ndarray):
            actions = self._actions.each(actions)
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
            self._receive(game, observation, info)
            try:
                rewards[game : game + 1] = reward
            except (TypeError, ValueError) as error:
                if self.odd_rewards is None:
                    raise UsageError(
                        f"The game's reward must be one number, not {reprlib.repr(reward)}. "
                        "A Processor's process_reward can make it one."
                    ) from error
                self.odd_rewards[game] = reward
            terminated[game], truncated[game] = endings
            broken[game] = bool(self.own) and info.get("broken", False)
        return Outcome(rewards, terminated, truncated, broken if self.own else None)

    def _receive(self, game: int, observation: Any, info: Mapping[str, Any]) -> None:
        """Copies, since games may write again into an array, even one that they all share."""
        is_array = type(observation) is np.ndarray
        self.observations[game] = observation.copy() if is_array else copy.deepcopy(observation)
        self.infos[game] = dict(info)
        mask = info.get("action_mask")
        self.masks[game] = None if mask is None else self._actions.mask(mask)

    def observe(self) -> Observations:
        return stack(self.observations)

    def one_by_one(self, games: Sequence[int]) -> list[tuple[Any, dict[str, Any]]]:
        return [(self.observations[game], dict(self.infos[game])) for game in games]

    def action_masks(self) -> Flags | None:
        return stack_masks(self.masks)

    def scores(self) -> Any:
        if self._keepers:
            return np.array([keeper.score for keeper in self._keepers])
        scores = [games.scores() for games in self.own]
        return np.concatenate(scores) if scores and scores[0] is not None else None

    def render(self, game: int) -> Any:
        return self.own[game].render(0) if self.own else self.envs[game].render()

    def get_state(self) -> dict[str, Any] | None:
        """Only our own games, under no wrappers but those of `gymnasium.make`, can be saved."""
        state = {}
        for game, env in enumerate(self.envs):
            *wrappers, inner = layers_of(env)
            is_plain = all(isinstance(each, _ADDED_BY_MAKE) for each in wrappers)
            if not (self.own and is_plain) or (rules := inner.games.get_state()) is None:
                return None
            elapsed = next((w._elapsed_steps for w in wrappers if isinstance(w, TimeLimit)), None)
            state[str(game)] = {"rules": rules, "elapsed": elapsed, "info": self.infos[game]}
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        for game, env in enumerate(self.envs):
            saved = state[str(game)]
            env.reset()
            self.own[game].set_state(saved["rules"])
            if saved["elapsed"] is not None:
                env.set_wrapper_attr("_elapsed_steps", saved["elapsed"])
            self._receive(game, row(self.own[game].observe(), 0), saved["info"])

    def close(self) -> None:
        for env in self.envs:
            getattr(env, "close", lambda: None)()


def stack_masks(masks: Sequence[Any]) -> Flags | None:
    """A game that gives none may take any action."""
    given = next((mask for mask in masks if mask is not None), None)
    if given is None:
        return None
    return stack([np.ones_like(given) if mask is None else mask for mask in masks]) != 0


def _seeded_reset(env: Any, seed: int | None) -> Any:
    if seed is None:
        return env.reset()
    parameters = dict(inspect.signature(env.reset).parameters)
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        parameters |= inspect.signature(getattr(env, "unwrapped", env).reset).parameters
    if "seed" in parameters:
        return env.reset(seed=seed % _SEEDS)
    if hasattr(env, "seed"):
        env.seed(seed % _SEEDS)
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

    engine_name = "gymnasium"
    can_pause = False

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env.num_envs)
        mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        if AutoresetMode(mode) != AutoresetMode.NEXT_STEP:
            raise UsageError(
                f"The vector environment resets in mode {mode}. Make it with "
                "autoreset_mode=AutoresetMode.NEXT_STEP, Gymnasium's default."
            )
        self.env = env
        self._actions = ActionList(env.single_action_space)
        self.observation_space = env.single_observation_space
        self.action_space = self._actions.space
        self._own = env.unwrapped.games if isinstance(env.unwrapped, GameVectorEnv) else None
        if self._own:
            self.describe_as(self._own)
        self._observations: Observations = None
        self._infos: list[tuple[Flags, dict[str, Any]]] = []
        """What the environment has said since its last step, and of which games."""
        self._ending, self._restarted = np.zeros((2, self.num_games), bool)

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        """It has restarted the games that it ended. Those that we ended, it must be told of."""
        if which.all():
            seed = seeds[0] if seeds else None
            self._observations, info = self.env.reset(seed=seed and seed % _SEEDS)
        elif (which := which & ~self._restarted).any():
            if not isinstance(self.env.unwrapped, SyncVectorEnv | AsyncVectorEnv | GameVectorEnv):
                raise _cannot_follow("restart one game")
            others = self.observe()
            self._observations, info = self.env.reset(options={"reset_mask": which.copy()})
            if not isinstance(self.observation_space, spaces.Tuple):  # Wrappers may redo them all.
                map_leaves(
                    lambda new, old: old.__setitem__(which, new[which]), self.observe(), others
                )
                self._observations = others
        else:
            return
        self._infos.append((which, info))
        self._ending = self._ending & ~which

    def _step(self, actions: Any, active: Flags) -> Outcome:
        if (self._ending & active).any():
            raise _cannot_follow("go on with an episode that it has ended")
        is_numbers = isinstance(actions, np.ndarray)
        sent = self._actions.actions(actions) if is_numbers else np.array(actions)
        if isinstance(self.env.single_action_space, spaces.Tuple):
            sent = tuple(sent.T)
        self._observations, reward, terminated, truncated, info = self.env.step(sent)
        self._infos = [(np.ones_like(active), info)]
        self._restarted, self._ending = self._ending, np.logical_or(terminated, truncated)
        broken = info.get("broken") if self._own else None
        return Outcome(reward * active, terminated & active, truncated & active, broken)

    def observe(self) -> Observations:
        if isinstance(self.observation_space, spaces.Tuple):
            return stack(list(iterate(self.env.observation_space, self._observations)))
        return map_leaves(np.array, self._observations)

    def _info(self, game: int) -> dict[str, Any]:
        return _info_of(next(info for which, info in self._infos[::-1] if which[game]), game)

    def one_by_one(self, games: Sequence[int]) -> list[tuple[Any, dict[str, Any]]]:
        observations = self.observe()
        return [(row(observations, game), self._info(game)) for game in games]

    def action_masks(self) -> Flags | None:
        if not any("action_mask" in info for _, info in self._infos):
            return None
        masks = (self._info(game).get("action_mask") for game in range(self.num_games))
        return stack_masks([None if mask is None else self._actions.mask(mask) for mask in masks])

    def scores(self) -> Any:
        return self._own and self._own.scores()

    def close(self) -> None:
        self.env.close()


def _info_of(info: Mapping[str, Any], game: int) -> dict[str, Any]:
    """One game's share of a vector environment's info. "_key" marks the games that have "key"."""
    return {
        key: _info_of(rows, game) if isinstance(rows, Mapping) else rows[game]
        for key, rows in info.items()
        if key[:1] != "_" and (isinstance(rows, Mapping) or np.ndim(rows) > 0)
        if f"_{key}" not in info or info[f"_{key}"][game]
    }


def _cannot_follow(deed: str) -> UsageError:
    return UsageError(
        f"A processor's process_step, or nb_max_episode_steps, needs the vector environment to "
        f"{deed}, which it cannot. Pass a list of single environments."
    )
