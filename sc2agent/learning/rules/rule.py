"""What a rule of learning must say. The loop, the actor and the checkpoints know nothing more."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import keras

from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.models.network import Network
from sc2agent.replay.batch import Batch

type Tensor = Any


class Loss(NamedTuple):
    value: Tensor
    errors: Tensor
    """For each trained step, and never negative. Prioritized replay goes by them."""
    metrics: Sequence[Tensor]


class Rule(ABC):
    """A rule is a dataclass of its settings. Their names are those of the flags."""

    reads_outputs: ClassVar[bool] = False
    """Whether `remember` needs the network's outputs at every step."""
    samples_its_policy: ClassVar[bool] = False
    """Whether the outputs are logits to draw from, in tests too, and no Q-values."""
    memory: Any
    """A Replay, or anything with its methods."""
    batch_size: int
    network: Network
    """The one whose weights are trained."""
    metrics_names: Sequence[str]

    # Setting up.

    def with_head(self, model: keras.Model, action_space: Any = None) -> keras.Model:
        """A builder's model, which gives a number for each action, with what the rule adds."""
        return model

    def attach(self, model: keras.Model, metrics: Sequence[Any] = ()) -> None:
        """Takes the model with its head, just before the first update is compiled."""
        self.network = Network(model)

    def after_loading(self) -> None:  # noqa: B027
        """The model has been given other weights."""

    def variables(self) -> dict[str, list[keras.Variable]]:
        """Any besides the model's that an update uses, in named groups. They are saved with it."""
        return {}

    @abstractmethod
    def needs(self, example: Step) -> Needs:
        """The memory that storing such steps will take."""

    # What it samples. `steps` are the numbers of the decisions that the games are making.

    @abstractmethod
    def remember(self, step: Step) -> None: ...

    @abstractmethod
    def updates_earned(self, steps: range) -> int:
        """Asked before the games move, so that updates can overlap them, and again after."""

    @abstractmethod
    def draw(self) -> Batch | None: ...

    @abstractmethod
    def steps_per_update(self, nb_games: int) -> float:
        """On average. A schedule for the learning rate goes by it."""

    def after_steps(self, steps: range) -> None:  # noqa: B027
        """Their updates are done."""

    # What it learns. These three are compiled: write them in `keras.ops`.

    @abstractmethod
    def targets(self, batch: Batch) -> Any:
        """No gradient flows through them."""

    @abstractmethod
    def loss(self, batch: Batch, targets: Any) -> Loss: ...

    def after_update(self) -> None:  # noqa: B027
        """The weights have just moved."""

    # Checkpoints, for anything besides `variables` and the memory.

    def get_config(self) -> dict[str, Any]:
        fields = (each.name for each in dataclasses.fields(self))  # type: ignore[arg-type]
        return {name: v for name in fields if isinstance(v := getattr(self, name), Real | str)}

    def get_state(self) -> dict[str, Any]:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Takes back what `get_state` gave."""


def multiples(period: int, steps: range) -> int:
    """How many multiples of `period` lie among the steps."""
    return max(0, (steps.stop - 1) // period - (steps.start - 1) // period)
