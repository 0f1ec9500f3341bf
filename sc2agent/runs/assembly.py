"""From settings to a model and an agent."""

import inspect
from pathlib import Path
from typing import Any

import keras
import numpy as np

from sc2agent.core.errors import UsageError, check_number, suggestion
from sc2agent.core.from_gymnasium import count_actions
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.processor import Processor
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.dqn import backend, policies
from sc2agent.dqn.agent import DQNAgent
from sc2agent.models.encoding import encode
from sc2agent.models.task import Task
from sc2agent.replay.memory import SequentialMemory
from sc2agent.replay.samplers import PrioritizedSampler
from sc2agent.runs import agent_files
from sc2agent.runs.games import import_named, make_processor, names_a_module
from sc2agent.runs.settings import MODEL_SIZES, MODELS, Settings

_PASSED_ON = (
    "enable_double_dqn", "dueling_type", "gamma", "batch_size", "nb_steps_warmup", "train_interval",
    "memory_interval", "target_model_update", "delta_clip", "n_step", "sequence_length", "burn_in",
    "reward_scale", "seed",
)  # fmt: skip
_ADDING_LAYERS = ("enable_dueling_network", "enable_noisy_network", "nb_atoms", "v_min", "v_max")
"""A saved model has those layers already."""
_COPIES_OF_WEIGHTS = 8  # target, gradient, the optimizer's two, and a checkpoint's four


def new_agent(settings: Settings, games: GameBatch) -> DQNAgent:
    """A compiled agent with fresh weights."""
    processor = make_processor(settings, games)
    keras.utils.set_random_seed(settings.seed)
    model = build_model(settings, _task(settings, games, processor))
    agent = _agent(settings, games, model, processor, _PASSED_ON + _ADDING_LAYERS)
    _check_training_fits(agent)
    agent.compile(_optimizer(settings))
    return agent


def saved_agent(settings: Settings, games: GameBatch, path: Path) -> DQNAgent:
    """An agent to test, from a `.keras` file that may be a stranger's: no code in it is run."""
    note = agent_files.read_note(path)
    try:
        model = keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises many kinds for a file that it will not open.
        cure = "It holds layers that are code, or that this Keras does not know."
        if names_a_module(settings.model):
            cure = f"If you trust that code, add --model={settings.model} to rebuild it."
        raise UsageError(f"{path} cannot be opened safely. {cure}") from error
    agent = _agent(settings, games, model, make_processor(settings, games), _PASSED_ON)
    agent_files.restore_processor(agent, note)
    return agent


def build_model(settings: Settings, task: Task) -> keras.Model:
    name = settings.model
    if name == "auto":
        is_spatial = any(task.spatial_commands.values())
        name = "fully_conv" if is_spatial else "cnn" if encode(task).images else "dense"
    if name not in MODELS and not names_a_module(name):
        raise UsageError(
            f"There is no model {name!r}.{suggestion(name, MODELS)} "
            f"Use {', '.join(MODELS)}, or your own as module:function."
        )
    builder = import_named("model", MODELS.get(name, name))
    sizes = {size: value for size in MODEL_SIZES if (value := getattr(settings, size)) is not None}
    signature = inspect.signature(builder)
    try:
        signature.bind(task, **sizes)
    except TypeError as error:
        unset = " ".join(f"--{size}=" for size in sizes if size not in signature.parameters)
        cure = (
            f"Unset what it does not take: {unset}"
            if unset
            else "Make the task its one required argument."
        )
        raise UsageError(
            f"The model builder {name} cannot be called as builder(task, **sizes): {error}. {cure}"
        ) from error
    try:
        return builder(task, **sizes)
    except backend.OutOfMemory as error:
        raise UsageError(
            f"The weights of the model {name} do not fit in memory. "
            "Use smaller layers, or a smaller observation or window."
        ) from error


def _task(settings: Settings, games: GameBatch, processor: Processor | None) -> Task:
    space = (
        processor.process_space(games.observation_space) if processor else games.observation_space
    )
    return Task(space, count_actions(games), settings.window_length, games.spatial_commands)


def _agent(
    settings: Settings,
    games: GameBatch,
    model: keras.Model,
    processor: Processor | None,
    passed_on: tuple[str, ...],
) -> DQNAgent:
    sampler = None
    if settings.prioritized_replay:
        sampler = PrioritizedSampler(
            settings.priority_alpha, settings.priority_beta, settings.priority_beta_steps
        )
    memory = SequentialMemory(
        settings.memory_limit, window_length=settings.window_length, sampler=sampler
    )
    return DQNAgent(
        model,
        _policy(settings),
        _greedy_test_policy(settings),
        nb_actions=count_actions(games),
        memory=memory,
        processor=processor,
        **{name: getattr(settings, name) for name in passed_on},
    )


def _policy(settings: Settings) -> policies.Policy:
    if settings.policy == "greedy":
        return policies.GreedyQPolicy()
    inner, attr = {
        "eps_greedy": (policies.EpsGreedyQPolicy(max_hold=settings.max_hold), "eps"),
        "boltzmann": (policies.BoltzmannQPolicy(), "tau"),
        "max_boltzmann": (policies.MaxBoltzmannQPolicy(), "eps"),
    }[settings.policy]
    values = settings.value_max, settings.value_min, settings.value_test
    if attr == "eps" and max(values) > 1:
        raise UsageError(
            "Epsilon is a chance: keep --value_max, --value_min and --value_test <= 1."
        )
    if settings.value_min > settings.value_max:
        raise UsageError(
            f"--value_min={settings.value_min} is above --value_max={settings.value_max}. "
            "For a constant value, make them equal."
        )
    return policies.LinearAnnealedPolicy(inner, attr, *values, settings.anneal_steps)


def _greedy_test_policy(settings: Settings) -> policies.Policy | None:
    """Some games need chance in tests, or the agent can wait for ever. Other policies bring it."""
    if settings.policy != "greedy" or not settings.value_test:
        return None
    return policies.EpsGreedyQPolicy(check_number("--value_test", settings.value_test, 0, 1))


def _optimizer(settings: Settings) -> keras.Optimizer:
    rate: Any = settings.learning_rate
    if settings.learning_rate_steps:
        updates = max(1, settings.learning_rate_steps // settings.train_interval)
        rate = keras.optimizers.schedules.PolynomialDecay(
            rate, updates, min(rate, settings.learning_rate_final)
        )
    config = {
        "learning_rate": rate,
        "global_clipnorm": settings.clipnorm or None,
        "weight_decay": settings.weight_decay or None,
    }
    return type(keras.optimizers.get(settings.optimizer))(**config)


def _check_training_fits(agent: DQNAgent) -> None:
    check_fits_in_memory(
        f"Training a model of {agent.model.count_params():,} weights",
        4.0 * _COPIES_OF_WEIGHTS * agent.model.count_params(),
        "Use a smaller model or observation.",
    )
    tensors = keras.tree.flatten([layer.output for layer in agent.model.layers])
    floats = sum(int(np.prod([side or 1 for side in tensor.shape])) for tensor in tensors)
    check_fits_in_memory(
        f"An update on a batch of {agent.batch_size:,}",
        4.0 * floats * agent.batch_size,
        "Lower --batch_size, or use a smaller model or observation.",
    )
