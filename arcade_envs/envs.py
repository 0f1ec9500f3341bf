"""What `gymnasium.make` and `gymnasium.make_vec` build for the arcade ids."""

import inspect
import pkgutil
from typing import Any

from arcade_envs import GAMES
from arcade_envs.arcade import ArcadeGames
from sc2agent.core.errors import UsageError, check_choice, suggestion
from sc2agent.core.to_gymnasium import GameEnv, GameVectorEnv


def make_games(game: str, num_games: int, /, **options: Any) -> ArcadeGames:
    """A batch of the game with this short name."""
    entry = GAMES[check_choice("game", game, GAMES)]
    batch = pkgutil.resolve_name(entry.batch)
    known = list(inspect.signature(batch).parameters)[1:]
    for option in options:
        if option not in known:
            raise UsageError(
                f"{game} has no option {option!r}.{suggestion(option, known)}"
                f" Its options are {', '.join(known)}."
            )
    return batch(num_games, **{"max_episode_steps": entry.max_episode_steps} | options)


class ArcadeEnv(GameEnv):
    """One arcade game. `gymnasium.make` adds the step limit, as a wrapper."""

    games: ArcadeGames

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(make_games(game, 1, **{"max_episode_steps": None} | options), render_mode)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        games = self.games
        reward, terminated, truncated = games.step_alone(self._checked(action))
        self._playing = not (terminated or truncated)
        return games.observe()[0], reward, terminated, truncated, {"score": games.score_alone()}


class ArcadeVectorEnv(GameVectorEnv):
    def __init__(
        self, game: str, num_envs: int = 1, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(make_games(game, num_envs, **options), render_mode)
