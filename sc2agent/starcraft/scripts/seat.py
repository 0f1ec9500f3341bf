"""What a scripted player sees and can do: one game's observation and mask, and nothing more."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.actions import ActionSet
from sc2agent.starcraft.aims import DIRECTIONS, Points, aims_for, centre
from sc2agent.starcraft.engine import PLAYER_FIELDS, Layers
from sc2agent.starcraft.minigames import Minigame

Moves = Iterator[int | None]
"""A script yields an action for each step. None, for one that is not to be had, is a no-op."""


class Seat:
    """Scripts ask it for commands in PySC2's terms, and get the action set's nearest action."""

    def __init__(
        self, minigame: Minigame, layer_names: Mapping[str, Sequence[str]], actions: ActionSet
    ) -> None:
        self.minigame = minigame
        self._layer_names = layer_names
        self._actions = actions
        self._commands: dict[str, dict[str | None, int]] = {}
        for index, command in enumerate(actions.commands):
            self._commands.setdefault(command.function.name, {})[command.aim_name] = index
        self._aims = {function: aims_for(function, minigame) for function in self._commands}

    def show(
        self, observations: Mapping[str, NDArray[Any]], masks: Flags, game: int, step: int
    ) -> None:
        self.game_loop = step * self._actions.interface.step_mul
        self._mask = masks[game]
        self.player = dict(zip(PLAYER_FIELDS, observations["player"][game].tolist(), strict=True))
        self._planes = {
            surface: dict(zip(names, observations[surface][game], strict=True))
            for surface, names in self._layer_names.items()
        }

    @property
    def screen(self) -> dict[str, Layers]:
        return self._planes["screen"]

    @property
    def minimap(self) -> dict[str, Layers]:
        return self._planes["minimap"]

    def has(self, function: str, aim: str | None = None) -> bool:
        """Whether the action set holds the function with this aim, or with a free pixel."""
        return aim in self._commands.get(function, {})

    def can(self, function: str) -> bool:
        """Whether the action set holds the function, and it is available."""
        index = next(iter(self._commands.get(function, {}).values()), None)
        return index is not None and bool(self._mask[self._actions.starts[index]])

    def do(self, function: str) -> int | None:
        return self._start(function, None)

    def aim(self, function: str, aim: str) -> int | None:
        """The function, at the pixel that one of the compact sets' aims would choose."""
        if self.has(function, aim) or not self.can(function):
            return self._start(function, aim)
        surface = self._surface(function)
        planes = {name: plane[None] for name, plane in self._planes[surface].items()}
        origin = self.origin(surface)[None]
        return self.click(function, self._aims[function][aim].locate(planes, origin)[0])

    def click(self, function: str, pixel: Points) -> int | None:
        """The function at a pixel, or else in the compass direction of that pixel."""
        if not self.can(function):
            return None
        if self.has(function):
            index = self._commands[function][None]
            side = self._actions.sides[index]
            x, y = np.rint(pixel).clip(0, side - 1).astype(int)
            return int(self._actions.starts[index] + y * side + x)
        heading = pixel - self.origin(self._surface(function))
        return self._start(function, max(DIRECTIONS, key=lambda name: DIRECTIONS[name] @ heading))

    def origin(self, surface: str = "screen") -> Points:
        """The centre of the selected units."""
        return middle(self._planes[surface]["selected"] > 0)

    def _surface(self, function: str) -> str:
        command = self._actions.commands[next(iter(self._commands[function].values()))]
        return command.surface or "screen"

    def _start(self, function: str, aim: str | None) -> int | None:
        if not (self.has(function, aim) and self.can(function)):
            return None
        return int(self._actions.starts[self._commands[function][aim]])


type Play = Callable[[Seat], Moves]


def middle(marked: Flags) -> Points:
    return centre(marked[None])[0]


def pixels_of(marked: Flags) -> Points:
    return np.argwhere(marked)[:, ::-1].astype(float)


def closest(pixels: Points, origin: Points) -> Points:
    return pixels[((pixels - origin) ** 2).sum(1).argmin()]
