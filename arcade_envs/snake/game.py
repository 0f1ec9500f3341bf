"""Snake's options, observations and scripted baseline."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from arcade_envs.arcade import ArcadeGames, Features, check_limit, check_rewards, settings_record
from arcade_envs.pixels import Pixels, Screen
from arcade_envs.snake import features, rules, views
from sc2agent.core.errors import UsageError, check_choice, check_count
from sc2agent.core.game_batch import Actions, Script
from sc2agent.core.ram import check_fits_in_memory


class Snake(ArcadeGames):
    """Actions: 0 straight on, 1 turn right, 2 turn left. The score is the food eaten.

    The default `hunger_limit` is enough to tour the board twice. `step_reward` is added to every
    move that is not fatal. `approach_reward` is added for a move towards the food and subtracted
    for one away, but not on eating. The scripted baseline never crashes, but can starve on a nearly
    full board.
    """

    record = rules.SNAKE
    restart_games = staticmethod(rules.restart_games)
    step_games = staticmethod(rules.step_games)
    step_game = staticmethod(rules.step_game)
    render_fps = 20

    def __init__(
        self,
        num_games: int,
        *,
        obs: str = "features",
        size: int = 20,
        hunger_limit: int | None = None,
        max_episode_steps: int | None = None,
        food_reward: float = 1.0,
        death_reward: float = -1.0,
        win_reward: float = 0.0,
        step_reward: float = 0.0,
        hunger_reward: float = 0.0,
        approach_reward: float = 0.0,
        view: int = 0,
        camera: str = "fixed",
        cell_pixels: int | None = None,
        width: int | None = None,
        height: int | None = None,
        grey: bool = False,
    ) -> None:
        self.obs = check_choice("obs", obs, ("classic", "features", "grid", "pixels"))
        self.size = size = check_count("size", size, 2, 1000)
        rewards = check_rewards(
            food_reward=food_reward,
            death_reward=death_reward,
            win_reward=win_reward,
            step_reward=step_reward,
            hunger_reward=hunger_reward,
            approach_reward=approach_reward,
        )
        hunger_limit = 2 * size**2 if hunger_limit is None else hunger_limit
        hunger_limit = check_limit("hunger_limit", hunger_limit)
        settings = settings_record(side=size, hunger_limit=hunger_limit, **rewards)
        super().__init__(num_games, max_episode_steps, settings)
        self.action_space = spaces.Discrete(3)

        cells = (size + 2) ** 2
        check_fits_in_memory(
            f"A batch of {self.num_games:,} boards of size {size:,}",
            4 * self.num_games * cells,
            "Use fewer games or a smaller board.",
        )
        self.boards = np.zeros((self.num_games, cells), np.int32)
        self.world += (self.boards,)
        self._scratch = np.empty(cells, np.int32), np.empty(cells, np.uint32)
        self.reset(np.ones(self.num_games, bool))  # kernels rely on the walls being there

        self._view = check_count("view", view, 0, 2001)
        if self._view and self._view % 2 == 0:
            raise UsageError(f"view must be odd, to centre on the head, or 0 for none, not {view}.")
        self._camera = views.CAMERAS.index(check_choice("camera", camera, views.CAMERAS))
        side = 2 * size - 1 if self._camera == views.FOLLOWING else size
        self._grid_shape = (side, side, 4)
        usual = max(84, side + 2)
        if cell_pixels is not None:
            usual = side * check_count("cell_pixels", cell_pixels, 1, 100) + 2
        width, height = (usual if pixels is None else pixels for pixels in (width, height))
        self._screen = Screen(width, height, grey, views.COLOURS)
        if min(self._screen.width, self._screen.height) < side + 2:
            raise UsageError(f"To show every cell, width and height must be at least {side + 2}.")
        self._set_observation_space(self._space())

    def _space(self) -> spaces.Box | spaces.MultiBinary:
        if self.obs == "classic":
            return spaces.MultiBinary(11)
        if self.obs == "features":
            return spaces.Box(-1, 1, (features.feature_count(self._view),), np.float32)
        if self.obs == "grid":
            return spaces.Box(0, 255, self._grid_shape, np.uint8)
        return self._screen.space

    def observe(self) -> NDArray[Any]:
        if self.obs == "classic":
            booleans = self._blank_observations()
            views.write_classic(self.records, self.boards, self.size, booleans)
            return booleans
        if self.obs == "features":
            return self._features(self._view)
        grids = np.empty((self.num_games, *self._grid_shape), np.uint8)
        views.write_grid(self.records, self.boards, self.size, self._camera, grids)
        if self.obs == "grid":
            return grids
        frames, rows = self._screen.blank(self.num_games)
        views.paint_grid(grids, self._screen.colours, rows)
        return frames

    def _features(self, view: int) -> Features:
        out = np.zeros((self.num_games, features.feature_count(view)), np.float32)
        features.write_features(self.records, self.boards, self.settings, view, *self._scratch, out)
        return out

    def render(self, game: int) -> Pixels:
        from arcade_envs.snake.art import draw

        return draw(self.records[game], self.boards[game], self.size)

    def scripted_policy(self) -> Script:
        return lambda observations, masks, begun: self._cautious_moves()

    def _cautious_moves(self) -> Actions:
        """Keeps a way to the tail. Heads for food that has one too, or else plays for time."""
        moves = self._features(0)[:, : features.SITUATION].reshape(self.num_games, 3, -1)
        move = moves.transpose(2, 0, 1)
        priorities = (
            -move[features.FATAL],
            move[features.TAIL_REACHABLE],
            move[features.FOOD_WITH_TAIL],
            move[features.FOOD_WITH_TAIL] * move[features.FOOD_DIRECTNESS],
            (1 - move[features.FOOD_WITH_TAIL]) * move[features.TAIL_WAY],
            -move[features.SPLITS],
            move[features.CONTACT],
        )
        return np.lexsort(priorities[::-1])[:, -1].copy()

    def state_arrays(self) -> dict[str, NDArray[Any]]:
        return super().state_arrays() | {"boards": self.boards}
