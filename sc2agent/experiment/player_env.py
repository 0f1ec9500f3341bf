"""One game as a run's agent met it, as a Gymnasium Env."""

from typing import Any

import gymnasium
import numpy as np

from sc2agent.core.to_gymnasium import GameEnv
from sc2agent.core.trees import row
from sc2agent.learning.driver import Driver, PlayOptions
from sc2agent.learning.ports import Port


class PlayerEnv(GameEnv):
    """A step is one decision. It pays the reward that the processor has not touched."""

    def __init__(self, port: Port, options: PlayOptions, render_mode: str | None) -> None:
        super().__init__(port.games, render_mode)
        self.observation_space = port.processor.process_space(self.observation_space)
        self._port, self._options = port, options

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        gymnasium.Env.reset(self, seed=seed)
        self._driver = Driver(self._port, self._options, self.np_random, lambda episode: seed)
        self._playing = True
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        actions = np.array([self._checked(action)], np.int64)
        step, before = self._driver.look(), self._driver.returns
        step.actions = actions
        self._driver.play(step)
        observation, info = self._look()
        self._playing, terminated = bool(self._driver.look().active[0]), bool(step.terminated[0])
        reward = float((self._driver.returns - before)[0])
        return observation, reward, terminated, not (self._playing or terminated), info

    def _look(self) -> tuple[Any, dict[str, Any]]:
        step, ((_, info),) = self._driver.look(), self.games.one_by_one([0])
        info["score"] = float(self._driver.scores()[0])
        if step.masks is not None:
            info["action_mask"] = step.masks[0]
        return row(step.observations, 0), info
