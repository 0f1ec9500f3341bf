"""A choice of orders by unit, drawn on the field: an arrow from each unit to where it is sent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.layers import HOSTILE
from sc2agent.starcraft.picture.canvas import Canvas, faded
from sc2agent.starcraft.picture.figures import order_colour, size_of
from sc2agent.starcraft.picture.sight import Unit
from sc2agent.starcraft.units.record import NO_ABILITY
from sc2agent.viz.action_names import plain_words
from sc2agent.viz.camera import Decision

_HEAD = 6  # dots


class Order(NamedTuple):
    unit: int
    """Its tag."""
    ability: str
    goal: complex | None
    target: int


def first_unit(decision: Decision) -> Decision:
    """The part of a decision that the panel shows."""
    action, legal, q_values, name = decision
    return Decision(
        int(action[0]),
        None if legal is None else legal[0],
        None if q_values is None else q_values[0],
        name,
    )


def new_orders(games: Minigames, decision: Decision) -> list[Order]:
    """Those of the first game."""
    assert games.units
    commands = games.units.commands([decision.action] * games.num_games)[0]
    orders = []
    for command in commands[commands["ability"] != NO_ABILITY]:
        ability = ABILITIES[command["ability"]]
        goal = None if ability.screen is None else complex(command["x"], command["y"])
        orders.append(Order(int(command["unit"]), ability.name, goal, int(command["target"])))
    return orders


def tally(orders: Sequence[Order]) -> str:
    counts = Counter(plain_words(order.ability) for order in orders).most_common(3)
    return ", ".join(f"{name} ({count})" for name, count in counts) or "carry on"


def paint_order(canvas: Canvas, order: Order, units: Mapping[int, Unit]) -> None:
    """`units` are by tag. An order with no goal gets a ring."""
    if not (unit := units.get(order.unit)):
        return
    start, size, target = canvas.spot(unit.place), size_of(canvas, unit), units.get(order.target)
    is_attack = order.ability == "Smart" and target and target.side == HOSTILE
    colour = order_colour("Attack" if is_attack else order.ability)
    end = start if order.goal is None else canvas.spot(order.goal)
    if abs(end - start) < size + _HEAD:
        canvas.ring(start, size + 2, colour, 1.2)
        return
    way = (end - start) / abs(end - start)
    canvas.line([start + size * way, end - _HEAD * way], faded(colour, 0.8), 1.4)
    canvas.polygon([end, end - _HEAD * way * (1 + 0.5j), end - _HEAD * way * (1 - 0.5j)], colour)
