"""The record that an update learns from."""

from dataclasses import dataclass, field
from typing import Any

from sc2agent.core.trees import Tree

type Array = Any
"""A NumPy array when it is drawn, and a tensor inside the compiled update."""


@dataclass(slots=True)
class Batch:
    """Every array has time as its first axis, and the drawn transitions or sequences as its second.

    Without recurrence one step is trained, and there are two times: its start, and its bootstrap.
    With recurrence the times run on through the burn-in, the trained steps, and their bootstraps.
    """

    # For each time.
    windows: Tree
    illegal_bits: Array | None
    """Action masks, eight to a byte."""

    # For each trained step.
    actions: Array
    returns: Array
    """The discounted sum of the rewards up to the bootstrap."""
    discounts: Array
    """On the bootstrap. It is 0 where the game terminated."""
    weights: Array
    """On the loss. It is 0 where a sequence passes a final observation."""

    # For a recurrent network.
    spans: Array | None = None
    """How many steps after each trained one its bootstrap comes."""
    continues: Array | None = None
    """False at each time when an episode begins."""
    recurrent_state: Array | None = None
    """At the first time, and so without that axis."""
    burn_in: int = 0

    extras: dict[str, Array] = field(default_factory=dict)
    """Whatever else the rule needs."""
    slots: Any = None
    """Where the replay found it. It stays outside the update."""
