"""Plays real episodes, and holds ONNX Runtime to what the agent computes at each step.

The two share only the game: each does its own preprocessing, and carries its own memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnxruntime
import tensorflow as tf

from sc2agent.core.errors import RunError
from sc2agent.core.seeds import Purpose, derive
from sc2agent.core.step import Step
from sc2agent.core.trees import named_leaves, stack
from sc2agent.experiment.exporting.converting import cannot_convert
from sc2agent.experiment.exporting.graph import Decision
from sc2agent.experiment.player_env import PlayerEnv
from sc2agent.learning.actor import RandomActor
from sc2agent.learning.predictor import Feed

_LEAST_EPISODES = 4
_RELATIVE, _ABSOLUTE = 1e-4, 1e-6  # Room for float32 sums in another order.
_GAMES = 2  # Each row is given twice, which shows that the file takes a batch.
_FATAL_ONLY = 4


def compare(data: bytes, decision: Decision, env: PlayerEnv, nb_steps: int) -> str:
    """Raises RunError at the first difference. Returns most of a sentence on the agreement."""
    session, rng = _open(data), np.random.default_rng(0)
    names = [each.name for each in session.get_outputs()]
    largest, nb_episodes = 0.0, 0
    outputs: dict[str, Any] = {}
    with _in_full_precision():
        for count, (step, parts) in enumerate(_play(decision, env, nb_steps, rng), 1):
            given = dict(zip(decision.observation_names, parts, strict=True))
            given["action_mask"] = step.masks
            if "random" in decision.inputs:
                given["random"] = rng.random(decision.inputs["random"][0])
            if "memory" in decision.inputs:
                blank = np.zeros(decision.inputs["memory"][0])
                given["memory"] = outputs["next_memory"][-1] if step.ages[0] else blank
            feeds = {
                name: np.reshape(given[name], (1, *shape)).astype(dtype).repeat(_GAMES, axis=0)
                for name, (shape, dtype) in decision.inputs.items()
            }
            outputs = dict(zip(names, session.run(None, feeds), strict=True))
            largest = max(largest, _difference(outputs, step, count))
            nb_episodes += not step.ages[0]
    return (
        f"ONNX Runtime agrees with Keras, to within {largest:.0e}, on {nb_steps:,} steps in "
        f"{nb_episodes:,} episodes"
    )


def _open(data: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ONLY
    try:
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base.
        raise cannot_convert(error) from error


@contextmanager
def _in_full_precision() -> Iterator[None]:
    """A GPU would otherwise multiply with 10 bits of each number."""
    was_on = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(was_on)


def _play(
    decision: Decision, env: PlayerEnv, nb_steps: int, rng: np.random.Generator
) -> Iterator[tuple[Step, list[Any]]]:
    """Each step with the agent's outputs, and the arrays that a caller would give the file.

    Every other episode is played at random, which reaches states that the agent avoids.
    """
    agent = decision.agent
    actor, explorer = agent.new_actor(env.games), RandomActor(env.games, rng)
    feed, age, episode = Feed(agent.network), 0, 0
    feed.hook = agent.processor.process_state_batch if decision.takes_windows else None
    for _ in range(nb_steps):
        if not age:
            episode += 1
            observation, info = env.reset(seed=derive(0, Purpose.TESTING, episode))
        shown, mask = stack([observation]), info.get("action_mask")
        masks = None if mask is None else mask[None]
        step = Step(agent.task.packing(shown), masks, np.array([age]), np.ones(1, bool))
        actor.act(step)
        if step.outputs is None:  # A wholly random choice skips the network.
            step.outputs, _ = agent.run_network(actor.windows.frames)
        if episode % 2 == 0:
            explorer.act(step)
        yield step, feed(actor.windows.frames) if feed.hook else [*named_leaves(shown).values()]
        observation, _, terminated, truncated, info = env.step(step.actions[0])
        age = 0 if terminated or truncated or age + 1 >= nb_steps / _LEAST_EPISODES else age + 1


def _difference(outputs: dict[str, Any], step: Step, count: int) -> float:
    """Where two actions are as good as each other, either may be the file's favourite."""
    assert step.outputs is not None
    allowed = _ABSOLUTE + _RELATIVE * float(np.abs(step.outputs).max())
    difference = float(np.abs(outputs["values"] - step.outputs).max())
    legal = np.broadcast_to(True if step.masks is None else step.masks, outputs["chances"].shape)
    values = np.where(legal, step.outputs, -np.inf)
    is_best = values >= values.max(axis=-1, keepdims=True) - 2 * allowed
    if not difference <= allowed:
        fault = f"its values differ by {difference:.2g}, where rounding explains {allowed:.0e}"
    elif outputs["chances"][~legal].any():
        fault = "it gives an illegal action a chance"
    elif not (outputs["chances"] * is_best).any(axis=-1).all():
        fault = "it gives the best action no chance"
    else:
        return difference
    raise RunError(
        f"ONNX Runtime does not play as Keras does, so nothing was written. On step {count:,} "
        f"{fault}. Look for a layer that is random in tests too, or that converts wrongly."
    )
