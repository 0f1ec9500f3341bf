"""Orders by unit in a minigame's picture: a line from each unit to where it is sent."""

from PIL import Image, ImageDraw

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.picture import to_picture
from sc2agent.starcraft.units.record import NO_ABILITY, NO_TAG
from sc2agent.viz.camera import Decision

_LINE, _RING = "#58d6a0", "white"
_RING_RADIUS, _END_RADIUS = 12, 3


def first_unit(decision: Decision) -> Decision:
    """The part of a decision that the panel shows."""
    action, legal, q_values, name = decision
    return Decision(
        int(action[0]),
        None if legal is None else legal[0],
        None if q_values is None else q_values[0],
        name,
    )


def overlay(picture: Image.Image, games: Minigames, decision: Decision) -> None:
    """Marks the new orders of the first game, and rings the panel's unit."""
    assert games.units
    pen, marks = ImageDraw.Draw(picture), games.units.marks[0]
    commands = games.units.commands([decision.action] * games.num_games)[0]

    def place(x: float, y: float) -> tuple[float, float]:
        return to_picture(games.minigame, x, y, games.shows_whole_map)

    for unit, command in zip(marks, commands, strict=False):
        if command["ability"] != NO_ABILITY:
            start = end = place(unit["x"], unit["y"])
            if ABILITIES[command["ability"]].screen is not None:
                end = place(command["x"], command["y"])
            pen.line([start, end], _LINE, 2)
            pen.circle(end, _END_RADIUS, _LINE)
    if marks[0]["tag"] != NO_TAG:
        pen.circle(place(marks[0]["x"], marks[0]["y"]), _RING_RADIUS, None, _RING, 2)
