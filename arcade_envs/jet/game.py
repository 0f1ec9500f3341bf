"""Jet's options, observations and scripted baseline."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from arcade_envs.arcade import ArcadeGames, check_rewards, settings_record
from arcade_envs.jet import rules, script, views
from arcade_envs.pixels import Pixels, Screen
from sc2agent.core.errors import check_choice, check_count
from sc2agent.core.game_batch import Actions, Script


class Jet(ArcadeGames):
    """Actions: 0 stay, 1 up, 2 down, 3 forward, 4 back. The score is the steps survived."""

    record = rules.JET
    restart_games = staticmethod(rules.restart_games)
    step_games = staticmethod(rules.step_games)
    step_game = staticmethod(rules.step_game)

    def __init__(
        self,
        num_games: int,
        *,
        obs: str = "features",
        max_episode_steps: int | None = None,
        step_reward: float = 1.0,
        death_reward: float = 0.0,
        lanes: int = 10,
        width: int = 84,
        height: int = 84,
        grey: bool = False,
    ) -> None:
        self.obs = check_choice("obs", obs, ("classic", "features", "pixels"))
        rewards = check_rewards(step_reward=step_reward, death_reward=death_reward)
        super().__init__(num_games, max_episode_steps, settings_record(**rewards))
        self.action_space = spaces.Discrete(5)
        lanes = check_count("lanes", lanes, 1, 83)
        self._timetable = np.empty(2 * lanes + 1, np.int64)
        self._screen = Screen(width, height, grey, views.COLOURS)
        observation_spaces = {
            "classic": views.positions_space(),
            "features": spaces.Box(-1, 1, (views.feature_count(lanes),), np.float32),
            "pixels": self._screen.space,
        }
        self._set_observation_space(observation_spaces[obs])

    def observe(self) -> NDArray[Any]:
        if self.obs == "classic":
            return views.positions(self.records)
        if self.obs == "pixels":
            return self._screen.paint(views.boxes(self.records), rules.WIDTH, rules.HEIGHT)
        features = self._blank_observations()
        views.write_features(self.records, self._timetable, features)
        return features

    def render(self, game: int) -> Pixels:
        from arcade_envs.jet.art import draw

        return draw(self.records[game])

    def scripted_policy(self) -> Script:
        def choose(*_: object) -> Actions:
            actions = np.empty(self.num_games, np.int64)
            script.choose(self.records, actions)
            return actions

        return choose
