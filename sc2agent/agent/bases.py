"""keras-rl's `Env` and `Space`, for games that derive from them. Neither is needed."""

from typing import Any


class Env:
    reward_range = (-float("inf"), float("inf"))
    action_space: Any = None
    observation_space: Any = None

    def close(self) -> None: ...


class Space: ...
