"""A Gymnasium game that can be filmed: it draws itself, and keeps a running score."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from arcade_envs.pixels import Pixels
from sc2agent.core.errors import UsageError
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.game_batch import Flags, GameBatch, Outcome


def options_for_drawing(name: str, like: GameBatch) -> dict[str, str]:
    """What makes a game such as these draw itself."""
    env = like.envs[0] if isinstance(like, SerialGames) else None
    if getattr(env, "render_mode", None) == "rgb_array":
        return {}
    if "rgb_array" not in getattr(env, "metadata", {}).get("render_modes", ()):
        raise UsageError(
            f"{name} cannot be drawn. List 'rgb_array' in its metadata's render_modes, "
            "and have it take render_mode and return a picture from render()."
        )
    return {"render_mode": "rgb_array"}


class DrawnGames(SerialGames):
    def __init__(self, envs: Sequence[Any]) -> None:
        super().__init__(envs)
        self.render_fps = getattr(envs[0], "metadata", {}).get("render_fps") or self.render_fps
        self._returns = np.zeros(self.num_games)

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        self._returns[which] = 0
        super()._reset(which, seeds)

    def _step(self, actions: Any, active: Flags) -> Outcome:
        outcome = super()._step(actions, active)
        self._returns += outcome.reward
        return outcome

    def scores(self) -> Any:
        own = super().scores()
        return self._returns.copy() if own is None else own

    def render(self, game: int) -> Pixels:
        with _off_screen():
            picture = self.envs[game].render()
        if np.ndim(picture) != 3 or np.shape(picture)[2] < 3:
            raise UsageError(
                "The game's render() gave no picture. Have it return an array of height by width "
                "by RGB when its render_mode is 'rgb_array'."
            )
        picture = np.asarray(picture)[..., :3]
        is_fractions = picture.dtype.kind == "f" and picture.max() <= 1
        return (picture * 255 if is_fractions else picture).astype(np.uint8)


@contextmanager
def _off_screen() -> Iterator[None]:
    """Gymnasium's games start all of pygame to draw, which greets and complains without these."""
    quiet = dict.fromkeys(("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"), "dummy")
    quiet["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    added = quiet.keys() - os.environ.keys()
    os.environ.update({name: quiet[name] for name in added})
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
