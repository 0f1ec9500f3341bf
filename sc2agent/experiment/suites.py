"""Other people's collections of games, which an id alone is enough to play."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.core.optional import require

_ATARI_SEEDS = 1 << 31


class AtariGames(GameBatch):
    """ale-py's own vector environment, with the preprocessing of Machado et al. 2018.

    Frames come one at a time, so that replay holds each once. The score is the game's own, and
    the reward is its sign.
    """

    engine_name = "gymnasium"
    can_pause = False
    render_fps = 15

    def __init__(self, name: str, num_games: int, **options: Any) -> None:
        super().__init__(num_games)
        spec = gymnasium.spec(name).kwargs
        usual = {"game": spec["game"], "stack_num": 1, "reward_clipping": False}
        usual["repeat_action_probability"] = spec["repeat_action_probability"]
        vector_env = import_module("ale_py.vector_env").AtariVectorEnv
        self._env = vector_env(num_envs=num_games, **usual | options)
        self._frames, _ = self._env.reset()
        self.observation_space = spaces.Box(0, 255, self.observe().shape[1:], np.uint8)
        self.action_space = self._env.single_action_space
        self.action_names = tuple(each.name.lower() for each in self._env.ale.get_action_set())
        self._scores = np.zeros(num_games)

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        chosen = [seeds[game] if seeds else None for game in np.flatnonzero(which).tolist()]
        given = np.array([-1 if seed is None else seed % _ATARI_SEEDS for seed in chosen])
        self._frames, _ = self._env.reset(seed=given, options={"reset_mask": which.copy()})
        self._scores[which] = 0

    def _step(self, actions: Actions, active: Flags) -> Outcome:
        """Resting games move too. Each is reset before it counts again."""
        self._frames, points, terminated, truncated, _ = self._env.step(actions * active)
        self._scores += points * active
        return Outcome(np.sign(points) * active * 1.0, terminated & active, truncated & active)

    def observe(self) -> NDArray[np.uint8]:
        return np.array(self._frames[:, 0] if self._frames.shape[1] == 1 else self._frames)

    def scores(self) -> NDArray[np.float64]:
        return self._scores.copy()

    def render(self, game: int) -> NDArray[np.uint8]:
        """What the agent sees, since the vector environment keeps nothing larger."""
        frame = self._frames[game, -1]
        return np.array(frame) if frame.ndim == 3 else np.dstack([frame] * 3)

    def close(self) -> None:
        vars(self).pop("_env", None)  # Its threads end with it, and one left at exit is reported.


def _minigrid_view(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """The cells in sight, whose three numbers are codes and no colours. The mission is dropped."""
    codes = import_module("minigrid.core.constants")
    counts = len(codes.OBJECT_TO_IDX), len(codes.COLOR_TO_IDX), len(codes.STATE_TO_IDX)
    names, shape = ("cell_object", "cell_colour", "cell_state"), (env.unwrapped.agent_view_size,)  # type: ignore[attr-defined]
    planes = (spaces.MultiDiscrete(np.full(shape * 2, count), np.uint8) for count in counts)
    return gymnasium.wrappers.TransformObservation(
        env,
        lambda seen: dict(zip(names, seen["image"].transpose(2, 0, 1), strict=True)),
        spaces.Dict(dict(zip(names, planes, strict=True))),
    )


def _register_minatar() -> None:
    if "MinAtar/Breakout-v1" not in gymnasium.registry:
        import_module("minatar.gym").register_envs()


class Suite(NamedTuple):
    module: str
    register: Callable[[], None] | None = None
    """For one whose import does not register its ids."""
    wrap: Callable[[Any], Any] | None = None
    batch: Callable[..., GameBatch] | None = None


_SUITES = {
    "ALE/": Suite("ale_py", batch=AtariGames),
    "MinAtar/": Suite("minatar", _register_minatar),
    "MiniGrid-": Suite("minigrid", wrap=_minigrid_view),
}


def suite_of(name: str) -> Suite | None:
    """Registers the ids of the collection that this one belongs to, if any."""
    for prefix, suite in _SUITES.items():
        if name.startswith(prefix):
            require(suite.module, f"--env={name}")
            import_module(suite.module)
            if suite.register:
                suite.register()
            return suite
    return None
