"""keras-rl's policies, choosing for all games at once and only among legal actions.

For one of your own, subclass Policy and define `select_action(self, q_values)`. Illegal actions are
worth minus infinity, and a pick of one is replaced by a random legal action. Draw from
`self.agent.rng` to keep runs repeatable.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, check_count, check_number
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.processor import overrides


@dataclass
class Choice:
    """What a policy chooses from, a row per game."""

    shape: tuple[int, int]
    rng: np.random.Generator
    legal: Flags | None = None
    weights: NDArray[Any] | None = None
    """How often random play picks each action, if not all alike."""
    first: Flags | None = None
    """The games whose episode has just begun."""
    notes: dict[str, NDArray[Any]] = field(default_factory=dict)
    """What a policy keeps per game from one step to the next."""
    evaluate: Callable[[], NDArray[Any]] | None = None
    """Runs the network. A choice that is wholly random never calls it."""
    team: int = 1
    """With an order for each unit, this many rows in a row belong to one game."""

    @cached_property
    def q_values(self) -> NDArray[Any]:
        """Minus infinity for illegal actions."""
        assert self.evaluate
        q_values = self.evaluate()
        return q_values if self.legal is None else np.where(self.legal, q_values, -np.inf)

    def random_actions(self, rows: NDArray[np.intp]) -> Actions:
        if self.legal is None and self.weights is None:
            return self.rng.integers(self.shape[1], size=len(rows))
        chances = np.ones((len(rows), self.shape[1])) if self.legal is None else self.legal[rows]
        return self.draw(chances if self.weights is None else chances * self.weights)

    def draw(self, chances: NDArray[Any]) -> Actions:
        """One column per row, in proportion to the row's entries."""
        totals = chances.cumsum(axis=1, dtype=np.float64)
        return (totals > self.rng.random((len(totals), 1)) * totals[:, -1:]).argmax(axis=1)

    def allows(self, actions: Actions) -> Flags:
        if self.legal is None:
            return np.ones(len(actions), bool)
        return self.legal[np.arange(len(actions)), actions]


class Policy:
    """Override `select_action` for one game at a time, or `select_actions` for all at once."""

    agent: Any = None

    def _set_agent(self, agent: Any) -> None:
        self.agent = agent

    def select_action(self, q_values: NDArray[Any]) -> int:
        rng = self.agent.rng if self.agent else np.random.default_rng()
        row = np.asarray(q_values)[None]
        choice = Choice((1, row.shape[1]), rng, legal=row > -np.inf, evaluate=lambda: row)
        return int(self.select_actions(choice)[0])

    def select_actions(self, choice: Choice) -> Actions:
        raise NotImplementedError("A policy must define select_action or select_actions.")

    @property
    def metrics_names(self) -> list[str]:
        return []

    @property
    def metrics(self) -> list[float]:
        return []

    def get_config(self) -> dict[str, Any]:
        return {}

    def get_state(self) -> dict[str, Any]:
        """What the policy has learned, as arrays and numbers, for checkpoints."""
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Takes back what `get_state` gave."""


def choose(policy: Policy, choice: Choice) -> Actions:
    """Asks any policy, and replaces an illegal pick of a user's policy with a random legal one."""
    base = LinearAnnealedPolicy if isinstance(policy, LinearAnnealedPolicy) else Policy
    if not overrides(policy, base, "select_action"):
        return policy.select_actions(choice)
    actions = np.array([policy.select_action(q_values=row) for row in choice.q_values], np.int64)
    if actions.min() < 0 or actions.max() >= choice.shape[1]:
        raise UsageError(
            f"{type(policy).__name__} chose {actions.tolist()}. select_action must return "
            f"an index from 0 to {choice.shape[1] - 1}."
        )
    illegal = np.flatnonzero(~choice.allows(actions))
    actions[illegal] = choice.random_actions(illegal)
    return actions


class GreedyQPolicy(Policy):
    def select_actions(self, choice: Choice) -> Actions:
        return choice.q_values.argmax(axis=1)


class EpsGreedyQPolicy(Policy):
    """Random with probability `eps`, and otherwise greedy.

    With `max_hold` above 1, a random action is kept for a run of up to that many steps, short
    runs being the likelier, so that a unit gets somewhere. `eps` stays the share of random steps.
    """

    max_hold = 1

    def __init__(self, eps: float = 0.1, max_hold: int = 1) -> None:
        self.eps = check_number("eps", eps, 0, 1)
        self.max_hold = check_count("max_hold", max_hold)

    def select_actions(self, choice: Choice) -> Actions:
        if self.max_hold > 1:
            return self._select_holding(choice)
        games = choice.shape[0]
        (random,) = (choice.rng.random(games) < self.eps).nonzero()
        if len(random) == games:
            return choice.random_actions(random)
        actions = choice.q_values.argmax(axis=1)
        if len(random):
            actions[random] = choice.random_actions(random)
        return actions

    def _select_holding(self, choice: Choice) -> Actions:
        games = choice.shape[0]
        held = choice.notes.setdefault("held_action", np.zeros(games, np.int64))
        left = choice.notes.setdefault("held_steps", np.zeros(games, np.int64))
        left *= choice.allows(held)
        if choice.first is not None:
            left[choice.first] = 0
        chances = 1 / np.arange(1, self.max_hold + 1)
        mean_hold = self.max_hold / chances.sum()
        start_chance = self.eps / (self.eps + mean_hold * (1 - self.eps))
        (starting,) = ((left == 0) & (choice.rng.random(games) < start_chance)).nonzero()
        held[starting] = choice.random_actions(starting)
        left[starting] = 1 + choice.draw(np.broadcast_to(chances, (len(starting), len(chances))))
        holding = left > 0
        left -= holding
        return held.copy() if holding.all() else np.where(holding, held, choice.q_values.argmax(1))

    def get_config(self) -> dict[str, Any]:
        return {"eps": self.eps, "max_hold": self.max_hold}


class BoltzmannQPolicy(Policy):
    """In proportion to exp(Q / tau). `clip` bounds the exponent, taken relative to the best."""

    def __init__(self, tau: float = 1.0, clip: tuple[float, float] = (-500.0, 500.0)) -> None:
        self.tau = check_number("tau", tau, 0)
        self.clip = clip

    def select_actions(self, choice: Choice) -> Actions:
        q_values = choice.q_values
        if not self.tau:
            return q_values.argmax(axis=1)
        exponents = (q_values - q_values.max(axis=1, keepdims=True)) / self.tau
        chances = np.exp(np.maximum(exponents, self.clip[0]))
        return choice.draw(chances if choice.legal is None else chances * choice.legal)

    def get_config(self) -> dict[str, Any]:
        return {"tau": self.tau, "clip": self.clip}


class TeamPolicy(BoltzmannQPolicy):
    """Each unit draws by the softmax of its outputs. On a `share` of steps, a game's units all
    have the same luck: those with like chances make like choices, and so try a plan as a whole."""

    def __init__(self, share: float = 1.0) -> None:
        super().__init__()
        self.share = share

    def select_actions(self, choice: Choice) -> Actions:
        logits = choice.q_values.reshape(-1, choice.team, choice.shape[1])
        luck = choice.rng.gumbel(size=(len(logits), 1, choice.shape[1])).astype(np.float32)
        together = (logits + luck).argmax(axis=-1).ravel()
        if self.share == 1:
            return together
        is_shared = (choice.rng.random(len(logits)) < self.share).repeat(choice.team)
        return np.where(is_shared, together, super().select_actions(choice))


class MaxBoltzmannQPolicy(BoltzmannQPolicy):
    """Boltzmann with probability `eps`, and otherwise greedy."""

    def __init__(
        self, eps: float = 0.1, tau: float = 1.0, clip: tuple[float, float] = (-500.0, 500.0)
    ) -> None:
        super().__init__(tau, clip)
        self.eps = check_number("eps", eps, 0, 1)

    def select_actions(self, choice: Choice) -> Actions:
        exploring = choice.rng.random(choice.shape[0]) < self.eps
        return np.where(exploring, super().select_actions(choice), choice.q_values.argmax(axis=1))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"eps": self.eps}


class BoltzmannGumbelQPolicy(Policy):
    """The highest Q plus Gumbel noise, which shrinks as an action is tried. Greedy in tests."""

    action_counts: NDArray[np.float64] | None = None

    def __init__(self, C: float = 1.0) -> None:
        self.C = check_number("C", C, 0)

    def select_actions(self, choice: Choice) -> Actions:
        if self.agent and not self.agent.training:
            return choice.q_values.argmax(axis=1)
        if self.action_counts is None:
            self.action_counts = np.ones(choice.shape[1])
        noise = self.C / np.sqrt(self.action_counts) * choice.rng.gumbel(size=choice.shape)
        actions = (choice.q_values + noise).argmax(axis=1)
        np.add.at(self.action_counts, actions, 1)
        return actions

    def get_config(self) -> dict[str, Any]:
        return {"C": self.C}

    def get_state(self) -> dict[str, Any]:
        return {"action_counts": self.action_counts}

    def set_state(self, state: dict[str, Any]) -> None:
        self.action_counts = state["action_counts"]


class LinearAnnealedPolicy(Policy):
    """Moves an attribute of another policy from `value_max` to `value_min` over `nb_steps`."""

    def __init__(
        self,
        inner_policy: Policy,
        attr: str,
        value_max: float,
        value_min: float,
        value_test: float,
        nb_steps: float,
    ) -> None:
        if not hasattr(inner_policy, attr):
            raise UsageError(
                f"{type(inner_policy).__name__} has no attribute {attr!r} to anneal. "
                f"Pick one of: {', '.join(vars(inner_policy))}."
            )
        self.inner_policy, self.attr = inner_policy, attr
        self.value_max, self.value_min, self.value_test = value_max, value_min, value_test
        self.nb_steps = check_number("nb_steps", nb_steps, 1)

    def _set_agent(self, agent: Any) -> None:
        super()._set_agent(agent)
        self.inner_policy._set_agent(agent)

    def get_current_value(self) -> float:
        if not self.agent.training:
            return self.value_test
        fall = (self.value_max - self.value_min) * self.agent.step / self.nb_steps
        return max(self.value_min, self.value_max - fall)

    def select_action(self, *given: Any, **named: Any) -> int:
        """A user's `forward` may have more to tell the inner policy than the Q-values."""
        setattr(self.inner_policy, self.attr, self.get_current_value())
        return self.inner_policy.select_action(*given, **named)

    def select_actions(self, choice: Choice) -> Actions:
        setattr(self.inner_policy, self.attr, self.get_current_value())
        return choose(self.inner_policy, choice)

    @property
    def metrics_names(self) -> list[str]:
        return [f"mean_{self.attr}"]

    @property
    def metrics(self) -> list[float]:
        return [self.get_current_value()]

    def get_config(self) -> dict[str, Any]:
        inner = describe(self.inner_policy)
        inner.pop(self.attr, None)
        names = ("attr", "value_max", "value_min", "value_test", "nb_steps")
        return {name: getattr(self, name) for name in names} | {"inner_policy": inner}

    def get_state(self) -> dict[str, Any]:
        return self.inner_policy.get_state()

    def set_state(self, state: dict[str, Any]) -> None:
        self.inner_policy.set_state(state)


def describe(policy: Policy) -> dict[str, Any]:
    return {"class_name": type(policy).__name__} | policy.get_config()
