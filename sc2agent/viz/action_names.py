"""What a game calls its actions, in plain words."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from enum import EnumType
from typing import Any

import gymnasium
import numpy as np

from sc2agent.core.foreign_spaces import ActionList
from sc2agent.core.from_gymnasium import SerialGames, layers_of
from sc2agent.core.game_batch import GameBatch
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.picture.captions import spaced

_UNNAMED = {
    "arcade_envs.Snake": ("straight on", "turn right", "turn left"),
    "arcade_envs.FlappyBird": ("glide", "flap"),
    "arcade_envs.Jet": ("stay", "up", "down", "forward", "back"),
    "gymnasium.AcrobotEnv": ("torque -1", "no torque", "torque +1"),
    "gymnasium.BlackjackEnv": ("stick", "hit"),
    "gymnasium.CarRacing": ("coast", "steer right", "steer left", "gas", "brake"),
    "gymnasium.CartPoleEnv": ("push left", "push right"),
    "gymnasium.CliffWalkingEnv": ("up", "right", "down", "left"),
    "gymnasium.FrozenLakeEnv": ("left", "down", "right", "up"),
    "gymnasium.LunarLander": ("coast", "left engine", "main engine", "right engine"),
    "gymnasium.MountainCarEnv": ("push left", "coast", "push right"),
    "gymnasium.TaxiEnv": ("south", "north", "east", "west", "pick up", "drop off"),
}
"""By package and class, games that name their actions only in their manuals."""
_ATTRIBUTES = ("action_names", "action_meanings", "action_labels", "actions", "action")
_WORDING = {
    "no_op": "wait", "select_idle_worker:select_all": "select idle workers",
    "select_point:unselected": "select another", "select_point:select_all_type:": "select every ",
    "select_point:select_all_type": "select all alike", "Cancel_Last": "cancel",
    "select_point": "select", "select_rect": "box-select", "move_camera:": "camera to ",
    "Harvest_Gather_screen:": "gather from ", "Harvest_Gather": "gather",
    "Harvest_Return": "return cargo", "Rally_Workers_screen:": "rally to ",
    "Refinery_screen:VespeneGeyser": "Refinery", "Refinery:unit": "Refinery",
    ":free_site": "", "Hallucination": "hallucinate",
    "Effect_ForceField_screen:": "cast Force Field at ", "Effect": "cast", "HoldPosition": "hold",
    "_quick": "", "_screen": "", "_minimap:": " far ", "_minimap": " by minimap",
    ":direction": " in a direction", "Attack:unit": "attack a unit", "Move:unit": "move to a unit",
    "Smart:unit": "Smart a unit", ":unit": " at a unit", "Smart": "right-click",
}  # fmt: skip
"""Replaced in this order."""


def names_of(games: GameBatch) -> list[str]:
    """One for each command of a minigame, and for each action of any other game."""
    if isinstance(games, Minigames):
        plain = [plain_words(name) for name in games.action_names]
        return plain if len(set(plain)) == len(plain) else list(games.action_names)
    count = int(games.action_space.n)
    envs = games.envs if isinstance(games, SerialGames) else [games]
    values = ActionList(getattr(envs[0], "action_space", None)).each(np.arange(count))
    for source in _sources(envs[0]):
        if names := _read(source, values):
            return names
    return [f"action {_written(value)}" for value in values]


def plain_words(command: str) -> str:
    """A minigame's Attack_screen:weakest_enemy as "attack weakest enemy"."""
    if "+" in command:
        return ", ".join(map(plain_words, command.split("+")))
    for jargon, plain in _WORDING.items():
        command = command.replace(jargon, plain)
    first, *rest = spaced(command).replace("_", " ").replace(":", " ").split()
    return " ".join([first.lower(), *rest])


def _written(value: Any) -> str:
    return str(value) if np.ndim(value) == 0 else str(tuple(np.ravel(value).tolist()))


def _sources(env: Any) -> Iterator[Any]:
    """Whatever may hold the names, down to a wrapper that gives the actions other meanings."""
    for layer in layers_of(env):
        if callable(meanings := getattr(layer, "get_action_meanings", None)):
            yield meanings()
        members = {name.lower().lstrip("_"): name for name in dir(layer)}
        yield from (getattr(layer, members[name], None) for name in _ATTRIBUTES if name in members)
        for kind in type(layer).__mro__:
            yield _UNNAMED.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}")
        module = sys.modules.get(type(layer).__module__)
        for name in ("Actions", "Action", "ACTION_NAMES", "ACTIONS"):
            yield getattr(module, name, None)
        if isinstance(layer, gymnasium.ActionWrapper) or (
            isinstance(layer, gymnasium.Wrapper) and layer.action_space != layer.env.action_space
        ):
            return


def _read(source: Any, values: Sequence[Any]) -> list[str] | None:
    """From an enum, a list, or a dict either way round, if it has a name for every action."""
    if isinstance(source, EnumType):
        members: list[Any] = list(source)
        source = {each.name: each.value for each in members}
    if isinstance(source, Mapping) and all(isinstance(key, str) for key in source):
        numbered = {n: name for name, n in source.items() if isinstance(n, int)}
        source = numbered if np.ndim(values[0]) == 0 and values[0] in numbered else list(source)
    if isinstance(source, Mapping):
        source = [source.get(value) if np.ndim(value) == 0 else None for value in values]
    if not isinstance(source, list | tuple) or len(source) != len(values):
        return None
    if not all(isinstance(name, str) and name.strip() for name in source):
        return None
    return [" ".join((n.lower() if n.isupper() else n).replace("_", " ").split()) for n in source]
