"""One decision as a pure function: from what the game shows to the action that it takes."""

import math
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from sc2agent.core.errors import UsageError
from sc2agent.core.foreign_spaces import ActionList, count_actions
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.processor import Processor, overrides
from sc2agent.core.spaces import action_weights, parts_of
from sc2agent.core.trees import Tree, map_leaves, named_leaves, stack
from sc2agent.experiment.exporting.preprocessing import prepared
from sc2agent.experiment.player_env import PlayerEnv
from sc2agent.learning import policies

_ILLEGAL = -1e30


class Habit(NamedTuple):
    """A test policy. All that settings can name are greedy, but for a share of drawn steps."""

    share: float
    temperature: float = math.inf
    """Of those draws. At infinity they are random play's."""

    @classmethod
    def of(cls, policy: policies.Policy) -> Habit:
        if isinstance(policy, policies.LinearAnnealedPolicy):
            setattr(policy.inner_policy, policy.attr, policy.value_test)
            policy = policy.inner_policy
        if isinstance(policy, policies.BoltzmannQPolicy):
            return cls(getattr(policy, "eps", 1.0) if policy.tau else 0.0, policy.tau)
        return cls(getattr(policy, "eps", 0.0))


class Decision:
    """Every input and output has a row per game. `inputs` gives each one's row and dtype."""

    def __init__(self, agent: Any, env: PlayerEnv) -> None:
        if keras.backend.backend() != "tensorflow":
            raise UsageError(
                "Exporting converts from TensorFlow, and this program has loaded Keras on "
                f"{keras.backend.backend()}. Run `sc2agent export`, which takes a run of either."
            )
        self.agent, self.games, self._space = agent, env.games, env.observation_space
        self.policy = Habit.of(agent.test_policy)
        self._is_team = isinstance(agent.test_policy, policies.TeamPolicy)
        self.takes_windows = self.has_own("process_state_batch")
        """Whether the graph begins at the network, since Python must work on its windows."""
        self._window_length = 1 if self.takes_windows else agent.memory.window_length
        observation, info = env.reset(seed=0)
        frames = agent.task.packing(stack([observation]))
        self._kept = {
            name: (self._window_length - 1, *frame.shape[1:])
            for name, frame in named_leaves(frames).items()
            if self._window_length > 1
        }

        self.inputs = self._observation_inputs()
        self.observation_names = list(self.inputs)
        choices = agent.network.output_shape
        if "action_mask" in info:
            self.inputs["action_mask"] = choices, "bool"
        if size := sum(map(math.prod, self._kept.values())) + agent.network.state_size:
            self.inputs["memory"] = (size,), "float32"
        if self.policy.share:
            self.inputs["random"] = choices[-1:] if self._is_team else choices[:-1], "float32"

    def has_own(self, *hooks: str) -> bool:
        """Whether the user's processor has any of these hooks."""
        return overrides(self.agent.processor, Processor, *hooks)

    def __call__(self, inputs: dict[str, Any]) -> dict[str, Any]:
        network, memory = self.agent.network, inputs.get("memory")
        windows = [inputs[name] for name in self.observation_names]
        remembered: list[Any] = []
        if not self.takes_windows:
            windows, remembered = self._windows(windows, memory)
        state = memory[:, -network.state_size :] if network.state_size else None  # type: ignore[index]
        values, state = network(windows, state)
        remembered += [] if state is None else [state]

        chances = self._chances(values, inputs.get("action_mask"))
        draw = _drawn_as_a_team if self._is_team else _drawn
        index = draw(chances, inputs["random"]) if "random" in inputs else tf.argmax(chances, -1)
        outputs = {"action": self._for_the_game(index), "chances": chances, "values": values}
        return outputs | ({"next_memory": tf.concat(remembered, 1)} if remembered else {})

    def _observation_inputs(self) -> dict[str, tuple[tuple[int, ...], str]]:
        if self.takes_windows:
            windows = self.agent.network.windows
            return {f"window_{each.name}": (each.shape[1:], each.dtype) for each in windows}
        return {
            name: (part.shape, "float32" if part.dtype.kind == "f" else part.dtype.name)
            for name, part in named_leaves(parts_of(self._space), "observation").items()
        }

    def _windows(self, parts: list[Any], memory: Any) -> tuple[list[Any], list[Any]]:
        """The network's inputs, and the frames to remember. The memory begins with the earlier."""
        given = iter(parts)
        observations: Tree = map_leaves(lambda _: next(given), parts_of(self._space))
        frames = prepared(observations, self._space, self.agent.task.packing)
        windows = {
            name: tf.cast(frame, tf.float32)[:, None]
            for name, frame in named_leaves(frames).items()
        }
        remembered, start = [], 0
        for name, shape in self._kept.items():
            size = math.prod(shape)
            earlier = tf.reshape(memory[:, start : start + size], (-1, *shape))
            windows[name] = tf.concat([earlier, windows[name]], axis=1)
            remembered.append(tf.reshape(windows[name][:, 1:], (-1, size)))
            start += size
        arranged = iter(windows.values())
        return self.agent.network.arrange(map_leaves(lambda _: next(arranged), frames)), remembered

    def _chances(self, values: Any, mask: Any) -> Any:
        legal = tf.ones_like(values) if mask is None else tf.cast(mask, tf.float32)
        values = values * legal + _ILLEGAL * (1 - legal)
        greedy = tf.one_hot(tf.argmax(values, -1), values.shape[-1])
        share, temperature = self.policy
        if not share:
            return greedy
        if temperature < math.inf:
            odds = tf.exp((values - tf.reduce_max(values, -1, keepdims=True)) / temperature)
        else:
            weights = action_weights(self.games.action_space)
            odds = legal if weights is None else legal * weights.astype(np.float32)
        return (1 - share) * greedy + share * odds / tf.reduce_sum(odds, -1, keepdims=True)

    def _for_the_game(self, index: Any) -> Any:
        """Its own actions may count from another number, or be several dials."""
        if not isinstance(self.games, SerialGames) or self.has_own("process_action"):
            return index
        numbers = np.arange(count_actions(self.games.action_space))
        table = ActionList(getattr(self.games.envs[0], "action_space", None)).actions(numbers)
        return index if table is numbers else tf.gather(table.astype(np.int64), index)


def _drawn(chances: Any, random: Any) -> Any:
    """The first action whose running total passes `random`. If rounding leaves none, the best."""
    passed = tf.logical_and(tf.cumsum(chances, axis=-1) > random[..., None], chances > 0)
    return tf.argmax(tf.where(passed, 2.0, chances), -1)


def _drawn_as_a_team(chances: Any, random: Any) -> Any:
    """A number for each action, which all units share. It is TeamPolicy's draw, exponentiated."""
    return tf.argmax(chances / -tf.math.log(tf.clip_by_value(random, 1e-9, 1 - 1e-7))[:, None], -1)
