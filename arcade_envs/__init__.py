"""Snake, Flappy Bird and Jet as Gymnasium environments. Importing this registers their ids."""

from typing import NamedTuple

import gymnasium


class Game(NamedTuple):
    id: str
    summary: str
    batch: str
    """Its GameBatch class, as `module:name`, so that the table loads no kernels."""
    max_episode_steps: int | None = None


GAMES = {
    "Snake": Game(
        "arcade/Snake-v0",
        "Eat, grow and fill the board without hitting a wall or yourself.",
        "arcade_envs.snake.game:Snake",
    ),
    "FlappyBird": Game(
        "arcade/FlappyBird-v0",
        "Flap through the gaps between pipes.",
        "arcade_envs.flappy.game:FlappyBird",
    ),
    "Jet": Game(
        "arcade/Jet-v0",
        "Dodge a stream of twenty missiles for as long as you can.",
        "arcade_envs.jet.game:Jet",
        max_episode_steps=10_000,
    ),
}

for _name, _game in GAMES.items():
    gymnasium.register(
        _game.id,
        entry_point="arcade_envs.envs:ArcadeEnv",
        vector_entry_point="arcade_envs.envs:ArcadeVectorEnv",
        max_episode_steps=_game.max_episode_steps,
        kwargs={"game": _name},
    )
