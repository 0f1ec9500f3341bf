"""Flappy Bird's options, observations and scripted baseline."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from arcade_envs.arcade import ArcadeGames, check_limit, check_rewards, settings_record
from arcade_envs.flappy import rules, script, views
from arcade_envs.pixels import Pixels, Screen
from sc2agent.core.errors import UsageError, check_choice
from sc2agent.core.game_batch import Actions, Script


class FlappyBird(ArcadeGames):
    """Actions: 0 glide, 1 flap. The score is the pipes passed."""

    record = rules.BIRD
    restart_games = staticmethod(rules.restart_games)
    step_games = staticmethod(rules.step_games)
    step_game = staticmethod(rules.step_game)

    def __init__(
        self,
        num_games: int,
        *,
        obs: str = "features",
        difficulty: str = "hard",
        max_pipes: int | None = 1000,
        max_episode_steps: int | None = None,
        pipe_reward: float = 1.0,
        alive_reward: float = 0.1,
        ceiling_reward: float = -0.5,
        death_reward: float = -1.0,
        width: int = 84,
        height: int = 84,
        grey: bool = False,
    ) -> None:
        self.obs = check_choice("obs", obs, ("classic", "features", "pixels"))
        self.gap = rules.GAPS[check_choice("difficulty", difficulty, rules.GAPS)]
        rewards = check_rewards(
            pipe_reward=pipe_reward,
            alive_reward=alive_reward,
            ceiling_reward=ceiling_reward,
            death_reward=death_reward,
        )
        max_pipes = check_limit("max_pipes", max_pipes)
        settings = settings_record(gap=self.gap, max_pipes=max_pipes, **rewards)
        super().__init__(num_games, max_episode_steps, settings)
        self.action_space = spaces.Discrete(2)
        if obs == "classic" and (width, height) != (84, 84):
            raise UsageError("The classic frame is 84 by 84. For another size, use obs=pixels.")
        self._screen = Screen(width, height, grey or obs == "classic", views.COLOURS)
        features = spaces.Box(-1, 1, (views.FEATURE_COUNT,), np.float32)
        self._set_observation_space(features if obs == "features" else self._screen.space)

    def observe(self) -> NDArray[Any]:
        if self.obs != "features":
            boxes = views.boxes(self.records, self.gap)
            return self._screen.paint(boxes, rules.WIDTH, views.SHOWN_HEIGHT)
        features = self._blank_observations()
        views.write_features(self.records, self.gap, features)
        return features

    def render(self, game: int) -> Pixels:
        from arcade_envs.flappy.art import draw

        return draw(self.records[game], self.gap)

    def scripted_policy(self) -> Script:
        def choose(*_: object) -> Actions:
            actions = np.empty(self.num_games, np.int64)
            script.choose(self.records, self.gap, actions)
            return actions

        return choose
