"""What rules share that learn from the latest rollout alone."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.learning.rules.rule import Rule, Tensor
from sc2agent.replay.batch import Batch
from sc2agent.replay.replay import Request
from sc2agent.replay.rollout import Rollout


@dataclass(eq=False, kw_only=True)
class OnPolicyRule(Rule):
    """Every `rollout_length` steps it makes `nb_epochs` passes over them, in shuffled batches."""

    reads_outputs = True

    gamma: float
    trace_decay: float
    rollout_length: int
    nb_epochs: int
    batch_size: int
    sequence_length: int
    window_length: int
    reward_scale: float

    def __post_init__(self) -> None:
        self.memory, self._earned = Rollout(self.rollout_length, self.window_length), 0

    @abstractmethod
    def notes(self, step: Step) -> dict[str, NDArray[Any]]:
        """What to keep of the network's outputs: "values" to bootstrap from, and any more."""

    def scale_of_rewards(self, step: Step) -> float:
        return self.reward_scale

    def remember(self, step: Step) -> None:
        if self.memory.note(step, self.scale_of_rewards(step), **self.notes(step)):
            self._earned = self.memory.deal(self._request(), self.trace_decay, self.nb_epochs)

    def updates_earned(self, steps: range) -> int:
        return self._earned

    def draw(self) -> Batch | None:
        return self.memory.draw_batch(self._request())

    def after_steps(self, steps: range) -> None:
        self._earned = 0

    def targets(self, batch: Batch) -> Tensor:
        return batch.returns

    def needs(self, example: Step) -> Needs:
        return self.memory.needs(example, self._request())

    def steps_per_update(self, nb_games: int) -> float:
        rollout = nb_games * self.rollout_length
        return rollout / (math.ceil(rollout / self.batch_size) * self.nb_epochs)

    def _request(self) -> Request:
        if not self.network.state_size:
            return Request(self.batch_size, self.gamma)
        length = min(self.sequence_length, self.rollout_length)
        return Request(math.ceil(self.batch_size / length), self.gamma, sequence_length=length)
