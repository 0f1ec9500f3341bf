"""Action sets: one Discrete action per plain command, and one per pixel of a spatial command.

A pair of commands makes two calls, `step_mul` loops apart, and is legal if its first is. In a set
with a pair every step lasts two calls, and a single command follows a `no_op`. `select_rect` takes
one pixel, and drags a box that reaches a twelfth of the screen each way from it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sc2agent.core.errors import UsageError, suggestion
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.starcraft.aims import DIRECTIONS, STRIDE, Aim, Points, aims_for, centre
from sc2agent.starcraft.engine import Calls, Engine
from sc2agent.starcraft.functions import (
    ARGUMENT_CHOICES,
    ARGUMENT_SIZES,
    CALL_WIDTH,
    POINT_ARGUMENTS,
    Function,
)
from sc2agent.starcraft.layers import as_names
from sc2agent.starcraft.minigames import CUSTOM_MAP, Minigame
from sc2agent.starcraft.unit_types import UnitType

SURFACES = ("screen", "minimap")
BUILT_IN_SETS = ("spatial", "compact", "article")
_BOX_REACH = 1 / 12
"""select_rect drags a box that reaches this share of the screen each way from its pixel."""


class Command(NamedTuple):
    """A PySC2 function with every argument fixed except its point, if it has one."""

    name: str
    function: Function
    call: list[int]
    surface: str | None
    """Where its point lies."""
    aim_name: str | None
    """What chooses the point. With None, the agent does."""
    aim: Aim | None
    opener: str | None = None
    """The command that goes first, in a pair."""

    @property
    def is_spatial(self) -> bool:
        return self.surface is not None and self.aim_name is None


def _parse(name: str, engine: Engine, minigame: Minigame) -> Command:
    """Reads "FUNCTION:WORD:WORD", where each word is the value of an argument or an aim.

    "FIRST+SECOND" is a pair of such commands.
    """
    opener, _, second = name.rpartition("+")
    function_name, *words = second.split(":")
    function = engine.function(function_name)
    surface = next((name for name in function.arguments if name in SURFACES), None)
    aims = aims_for(function_name, minigame) if surface else {}
    aim_names = [*DIRECTIONS, *aims] if surface else []
    call, known = [function.id], list(aim_names)
    for argument in function.arguments:
        if argument in POINT_ARGUMENTS:
            break
        choices = ARGUMENT_CHOICES.get(argument) or tuple(map(str, range(ARGUMENT_SIZES[argument])))
        known += choices[:10]
        call.append(choices.index(words.pop(0)) if words and words[0] in choices else 0)
    aim_name = words.pop(0) if words and words[0] in aim_names else None
    if words:
        raise UsageError(
            f"The action {name!r} cannot take {words[0]!r} there.{suggestion(words[0], known)}"
            f" Give its arguments in order, then its aim, from: {', '.join(known) or 'none'}."
        )
    return Command(
        name, function, call, surface, aim_name, aims.get(aim_name or ""), opener or None
    )


def _command_names(actions: str | Sequence[str], minigame: Minigame) -> Sequence[str]:
    if not isinstance(actions, str):
        return as_names("actions", actions)
    if actions in BUILT_IN_SETS:
        return getattr(minigame, actions) or minigame.compact
    if actions.isalpha():
        raise UsageError(
            f"actions must be {', '.join(BUILT_IN_SETS)} or a list of PySC2 functions, "
            f"not {actions!r}.{suggestion(actions, BUILT_IN_SETS)}"
        )
    return as_names("actions", actions)


def _check_never_empty(commands: list[Command], minigame: Minigame) -> None:
    always = {"no_op", "move_camera", "select_point", "select_rect", "select_control_group"}
    if UnitType.SCV not in minigame.unit_types or minigame.name == CUSTOM_MAP.name:
        always.add("select_army")
    if not always & {(command.opener or command.name).partition(":")[0] for command in commands}:
        raise UsageError("At times none of these actions would be available. Add no_op.")


class ActionSet:
    """Plain commands come first, then each screen command's pixels by rows, then the minimap's."""

    def __init__(self, actions: str | Sequence[str], engine: Engine, minigame: Minigame) -> None:
        self._engine = engine
        self.interface = engine.interface
        parsed = [_parse(name, engine, minigame) for name in _command_names(actions, minigame)]
        _check_never_empty(parsed, minigame)
        spatial = {s: [c for c in parsed if c.is_spatial and c.surface == s] for s in SURFACES}
        plain = [command for command in parsed if not command.is_spatial]
        self.commands = commands = plain + spatial["screen"] + spatial["minimap"]
        self.spatial_commands = {surface: len(found) for surface, found in spatial.items() if found}

        sides = {None: 1, "screen": engine.interface.screen, "minimap": engine.interface.minimap}
        self.sides = np.array([sides[command.surface] for command in commands])
        counts = np.where([command.is_spatial for command in commands], self.sides**2, 1)
        self.starts = np.cumsum(counts) - counts
        """Each command's first action."""
        self.size = int(counts.sum())
        self.weights = np.repeat(1 / counts, counts)

        self._num_plain = len(plain)
        self._command_of = np.repeat(np.arange(len(commands)), counts)
        self._calls = np.array([c.call + [0] * (CALL_WIDTH - len(c.call)) for c in commands])
        self._functions = self._calls[:, 0].copy()
        self._point_columns = np.array([len(c.call) if c.surface else 0 for c in commands])
        self._boxes = np.array(["screen2" in command.function.arguments for command in commands])
        self._strides = np.array([DIRECTIONS.get(c.aim_name or "", (0, 0)) for c in commands])
        self._strides = self._strides * STRIDE * self.sides[:, None]
        self._aimed = {
            surface: np.array([bool(c.aim_name) and c.surface == surface for c in commands])
            for surface in {command.surface for command in commands if command.aim_name}
            if surface
        }
        self._openers: ActionSet | None = None
        if any(command.opener for command in commands):
            self._prepare_pairs(minigame)
        self.calls_per_step = 2 if self._openers else 1

    def _prepare_pairs(self, minigame: Minigame) -> None:
        wanted = [command.opener or "no_op" for command in self.commands]
        names = list(dict.fromkeys(["no_op", *wanted]))
        self._openers = ActionSet(names, self._engine, minigame)
        if unfit := [
            each.name for each in self._openers.commands if each.is_spatial or each.opener
        ]:
            raise UsageError(
                f"A pair of commands cannot begin with {unfit[0]!r}. "
                "Begin it with one command that needs no pixel, or that has an aim."
            )
        self._opener_of = np.array([names.index(name) for name in wanted])
        opened = self._opener_of > 0
        self._functions[opened] = self._openers._functions[self._opener_of[opened]]

    def play(self, actions: Actions, active: Flags) -> Flags:
        """Runs one step, which is two calls if the set has pairs. Returns the games that broke."""
        engine, broken = self._engine, np.zeros_like(active)
        masked: Flags = np.zeros_like(active)
        if self._openers:  # `calls` checks a single command, but not a pair's first.
            chosen = self._command_of[actions]
            masked = ~engine.status.available[np.arange(len(actions)), self._functions[chosen]]
            broken = self._openers.play(self._opener_of[chosen], active)
            active = active & ~broken & ~engine.status.ended
        calls = self.calls(actions, active)
        calls[masked] = 0
        engine.step(calls, active)
        return broken | engine.status.broken & active

    def masks(self) -> Flags:
        """A pair is legal if its first command is."""
        legal = self._engine.status.available[:, self._functions]
        masks = np.empty((len(legal), self.size), bool)
        masks[:, : self._num_plain] = legal[:, : self._num_plain]
        for index in range(self._num_plain, len(self.commands)):
            start = self.starts[index]
            masks[:, start : start + self.sides[index] ** 2] = legal[:, index, None]
        return masks

    def calls(self, actions: Actions, active: Flags) -> Calls:
        """Each game's function call. An action that is not available becomes a no_op."""
        chosen = self._command_of[actions]
        sides = self.sides[chosen]
        y, x = np.divmod(actions - self.starts[chosen], sides)
        for surface, aimed in self._aimed.items():
            games = np.flatnonzero(aimed[chosen] & active)
            if len(games):
                points = np.rint(self._aim(surface, games, chosen[games]))
                x[games], y[games] = points.clip(0, sides[games, None] - 1).T

        calls = self._calls[chosen]
        games = np.flatnonzero(self._point_columns[chosen])
        columns = self._point_columns[chosen[games]]
        calls[games, columns], calls[games, columns + 1] = x[games], y[games]
        boxes = self._boxes[chosen]
        if boxes.any():
            side = self.interface.screen
            reach = round(side * _BOX_REACH)
            pixels = calls[boxes, 2:4]
            calls[boxes, 2:] = np.hstack([pixels - reach, pixels + reach]).clip(0, side - 1)
        calls[~self._engine.status.available[np.arange(len(calls)), calls[:, 0]]] = 0
        return calls

    def _aim(self, surface: str, games: Actions, chosen: Actions) -> Points:
        aims = {index: aim for index in set(chosen.tolist()) if (aim := self.commands[index].aim)}
        names = sorted({"selected"}.union(*(aim.layers for aim in aims.values())))
        layers = self._engine.layers(surface, names)[games]
        points = centre(layers[:, names.index("selected")] > 0) + self._strides[chosen]
        for index, aim in aims.items():
            rows = chosen == index
            planes = dict(zip(names, layers[rows].swapaxes(0, 1), strict=True))
            points[rows] = aim.locate(planes, points[rows])
        return points
