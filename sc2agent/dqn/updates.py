"""The updates that steps earn. They begin before those steps, and run while the games move."""

import warnings
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from sc2agent.replay.slots import Slots

if TYPE_CHECKING:
    from sc2agent.dqn.agent import DQNAgent

_MOST_RUNNING = 8  # Each holds a batch.


class Updates:
    """Whenever `wait` is called, the results are the same: they reach the replay in `finish`."""

    def __init__(self, agent: DQNAgent) -> None:
        self._agent = agent
        self._running: deque[tuple[Slots, Any]] = deque()
        self._done: list[tuple[Slots, NDArray[Any], NDArray[Any]]] = []

    def start(self, nb_steps: int) -> None:
        """Begins what the agent's next steps earn, as far as the replay holds transitions."""
        agent = self._agent
        first = max(agent.step, agent.nb_steps_warmup + 1)
        earned = _multiples(agent.train_interval, first, agent.step + nb_steps)
        for _ in range(earned - len(self._running) - len(self._done)):
            sample = agent.memory.draw(agent.learner.rules.recipe)
            if sample is None:
                return
            windows = agent.replayed_inputs(sample.states)
            self._running.append((sample.slots, agent.learner.start_update(sample, windows)))
            self.wait(leaving=_MOST_RUNNING)

    def wait(self, leaving: int = 0) -> None:
        """After this, anything may look at the weights."""
        while len(self._running) > leaving:
            slots, started = self._running.popleft()
            self._done.append((slots, *self._agent.learner.finish_update(started)))

    def finish(self, nb_steps: int) -> NDArray[Any] | None:
        """Once the steps are stored. Returns the last update's metrics, if there was one."""
        agent, metrics = self._agent, None
        self.start(nb_steps)
        self.wait()
        for slots, metrics, errors in self._done:  # noqa: B007
            agent.memory.learned(slots, errors.reshape(-1, len(slots)))
        self._done.clear()
        if agent.atoms is not None and metrics is not None:
            _check_range(metrics[-1], agent.atoms)
        period = int(agent.target_model_update)
        if period and _multiples(period, agent.step, agent.step + nb_steps):
            agent.update_target_model_hard()
        return metrics

    def abandon(self) -> None:
        """After a failure: lets the running updates end, and forgets them."""
        while self._running:
            with suppress(Exception):
                self.wait()
        self._done.clear()


def _check_range(mean_q: float, atoms: NDArray[Any]) -> None:
    if not 0.02 < (mean_q - atoms[0]) / (atoms[-1] - atoms[0]) < 0.98:
        warnings.warn(
            f"The Q-values press against v_min={atoms[0]:g} or v_max={atoms[-1]:g}, and returns "
            "beyond those are cut off. Widen the range.",
            stacklevel=1,
        )


def _multiples(period: int, start: int, end: int) -> int:
    """How many multiples of `period` lie in [start, end)."""
    return max(0, (end - 1) // period - (start - 1) // period)
