"""Gymnasium's own checks, for a game that is written against its interface."""

import copy
import re
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
from gymnasium.utils import env_checker, passive_env_checker

from sc2agent.core.foreign_spaces import ActionList
from sc2agent.core.from_gymnasium import SerialGames, is_old_style
from sc2agent.core.game_batch import GameBatch
from sc2agent.experiment.checking.findings import Finding, note, problem

_COLOURS = re.compile(r"\x1b\[\d+m|WARN: ")
_FOUND_ALREADY = "not within the observation space"  # Random play looks at thousands.
_ONLY_FOR_OTHERS = "Training copes with it. Mend it for the sake of other libraries."


class _Anything(gymnasium.Space[Any]):
    def contains(self, x: Any) -> bool:
        return True


class _Lenient(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keeps a check to its own subject: actions are legal, and `info` may be one dict for ever."""

    def __init__(self, games: SerialGames, takes_any_observation: bool = True) -> None:
        super().__init__(games.envs[0])
        self._actions, self._mask = ActionList(self.env.action_space), None
        if takes_any_observation:
            self.observation_space = _Anything()

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return self._noted(self.env.reset(seed=seed))

    def step(self, action: Any) -> Any:
        if self._mask is not None:
            (action,) = self._actions.each(self._actions.mask(self._mask).argmax(axis=-1)[None])
        return self._noted(self.env.step(action))

    def _noted(self, result: Any) -> Any:
        *rest, info = result
        self._mask = info.get("action_mask") if isinstance(info, dict) else None
        return *rest, {} if isinstance(info, dict) else copy.copy(info)


def _is_gymnasiums(games: GameBatch) -> bool:
    """The others are our own, or follow the old gym, which these checks would only refuse."""
    env = games.envs[0] if isinstance(games, SerialGames) else None
    if not isinstance(env, gymnasium.Env) or is_old_style(env):
        return False
    result = env.reset()
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        return False
    lenient = _Lenient(games)  # type: ignore[arg-type]
    lenient.reset()
    return len(lenient.step(env.action_space.sample())) == 5


def takes_a_seed(games: Any) -> bool:
    """Whether `reset` passes its seed on to Gymnasium, as far as that can be told."""
    try:
        if _is_gymnasiums(games):
            env_checker.check_reset_seed_determinism(_Lenient(games))
    except AssertionError:
        return False
    return True


def examine(games: Any) -> Iterator[Finding]:
    if not _is_gymnasiums(games):
        return
    try:
        env_checker.check_returned_data_not_reused(_Lenient(games))
    except AssertionError:
        yield problem(
            "The game reuses one array for several observations, so whatever keeps one sees it "
            "change: wrappers that stack frames, and other libraries' replay.",
            "Return a copy, as in `return self.state.copy(), ...`.",
        )
    env, remarks = _Lenient(games, takes_any_observation=False), []
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            passive_env_checker.env_reset_passive_checker(env, seed=0)
            passive_env_checker.env_step_passive_checker(env, env.action_space.sample())
        except AssertionError as error:
            remarks.append(str(error))
    remarks += [_COLOURS.sub("", str(each.message)) for each in caught]
    # What it says of `reset`, it says again of `step`.
    for remark in dict.fromkeys(re.sub(r"`(reset|step)\(\)` method", "game", r) for r in remarks):
        if _FOUND_ALREADY not in remark:
            yield note(f"Gymnasium's checker says: {remark}", _ONLY_FOR_OTHERS)
