"""From settings to a model and an agent."""

import dataclasses
import inspect
import math
import pkgutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import keras
import numpy as np
from gymnasium import spaces

from sc2agent.agent.agent import Agent
from sc2agent.agent.hooks import open_port
from sc2agent.agent.memory import SequentialMemory
from sc2agent.core.errors import UsageError, check_number, suggestion
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.seeds import Purpose, streams_for_testing
from sc2agent.core.spaces import parts_of
from sc2agent.core.trees import Tree, map_leaves, named_leaves
from sc2agent.experiment import agent_files
from sc2agent.experiment.environments import make_processor, task_for
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.imports import import_named, names_a_module
from sc2agent.experiment.scoring import play_options
from sc2agent.experiment.settings import ALGORITHMS, MODEL_SIZES, MODELS, Settings
from sc2agent.learning import backend, policies
from sc2agent.learning.actor import RandomActor
from sc2agent.learning.driver import Driver
from sc2agent.learning.loop import Loop
from sc2agent.learning.rules.rule import Rule
from sc2agent.models import heads
from sc2agent.models.encoding import encode
from sc2agent.models.normalizing import with_layer_norm
from sc2agent.models.task import Task
from sc2agent.replay.samplers import PrioritizedSampler

_SAMPLES, _MOST_SAMPLED_NUMBERS, _MOST_SAMPLING_SECONDS = 256, 1e7, 2


def agent_to_train(
    settings: Settings,
    games: GameBatch,
    folder: RunFolder | None = None,
    shipped: Path | None = None,
) -> Agent:
    """A compiled agent. One that continues, or starts from a `shipped` file, has the stored layers,
    whatever the builders become."""
    agent = stored_agent(settings, games, shipped, may_rebuild=False) if shipped else None
    is_new = not folder or folder.saved_step() is None
    for path in (folder.latest, folder.best) if folder and not is_new else ():
        with suppress(UsageError):
            agent = agent or stored_agent(settings, games, path, may_rebuild=True)
    source = shipped or (_initial_weights(settings) if is_new else None)
    has_note = source is not None and source.suffix == ".keras"
    agent = agent or new_agent(settings, games, source if has_note else None)
    agent.step = 0  # The checkpoint has the step that counts.
    agent.compile(_optimizer(settings, agent.rule))
    if source and has_note:
        agent_files.load_into(agent, source)
    elif source:
        agent.load_weights(source)
    return agent


def _initial_weights(settings: Settings) -> Path | None:
    if not settings.initial_weights:
        return None
    source = Path(settings.initial_weights).expanduser()
    return RunFolder(source).agent_file() if source.is_dir() else source


def new_agent(settings: Settings, games: GameBatch, weights_from: Path | None = None) -> Agent:
    """If it is to take the weights of a `.keras` file, it sees the game as that agent did."""
    if weights_from:
        task = _stored_task(settings, games, weights_from)
    else:
        task = task_for(settings, games, _samples(settings, games))
    rule = _rule(settings)
    keras.utils.set_random_seed(settings.seed)
    model = _checked(build_model(settings, task), task)
    is_strict = hasattr(model.inputs[0], "task")
    model = with_layer_norm(model) if settings.layer_norm else model
    model = rule.with_head(model, games.action_space)
    return _agent(settings, model, rule, task, is_strict)


def stored_agent(
    settings: Settings, games: GameBatch, path: Path, may_rebuild: bool = True
) -> Agent:
    """From a `.keras` file that may be a stranger's: no code in it is run.

    If it holds any, and we `may_rebuild`, the user's builder makes the layers for its weights.
    """
    note = agent_files.read_note(path)
    try:
        model = keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras raises many kinds for a file that it will not open.
        if not may_rebuild:
            cure = "It holds layers that are code, or that this Keras does not know."
            if names_a_module(settings.model):
                cure = f"If you trust that code, add --model={settings.model} to rebuild it."
            raise UsageError(f"{path} cannot be opened safely. {cure}") from error
        agent = new_agent(settings, games, path)
        agent.load_weights(path)
    else:
        task, is_ours = _stored_task(settings, games, path), not names_a_module(settings.model)
        agent = _agent(settings, _checked(model, task), _rule(settings), task, is_ours)
    agent.step = note.step
    agent_files.restore_processor(agent, note)
    return agent


def _stored_task(settings: Settings, games: GameBatch, path: Path) -> Task:
    samples = agent_files.read_note(path).samples
    task = task_for(settings, games, None, agent_files.input_shapes(path))
    return dataclasses.replace(task, samples=samples)


def build_model(settings: Settings, task: Task) -> keras.Model:
    name = settings.model
    if name == "auto" and task.orders:
        name = "pointer"
    elif name == "auto":
        is_spatial = any(task.spatial_commands.values())
        name = "fully_conv" if is_spatial else "cnn" if encode(task).images else "dense"
    if name not in MODELS and not names_a_module(name):
        raise UsageError(
            f"There is no model {name!r}.{suggestion(name, MODELS)} "
            f"Use {', '.join(MODELS)}, or your own as module:function."
        )
    builder = pkgutil.resolve_name(MODELS[name]) if name in MODELS else import_named("model", name)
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


def _checked(model: Any, task: Task) -> keras.Model:
    return heads.checked(model, task.nb_actions, task.orders.nb_units if task.orders else 0)


def _samples(settings: Settings, games: GameBatch) -> Tree:
    """The extremes that random play sees in someone else's game, whose bounds may be untrue."""
    parts = named_leaves(parts_of(games.observation_space)).values()
    if games.engine_name != "gymnasium" or not any(isinstance(p, spaces.Box) for p in parts):
        return None
    rng, seed_of = streams_for_testing(0, Purpose.SAMPLING)  # Runs of any seed can share weights.
    port = open_port(games, make_processor(settings))
    driver = Driver(port, play_options("random", games, settings), rng, seed_of)
    loop, until = Loop(driver, RandomActor(games, rng)), time.monotonic() + _MOST_SAMPLING_SECONDS
    size = sum(math.prod(part.shape or ()) for part in parts)
    wanted = min(_SAMPLES, _MOST_SAMPLED_NUMBERS / size) / games.num_games
    seen = [loop.tick().observations]
    while len(seen) < wanted and time.monotonic() < until:
        seen.append(loop.tick().observations)
    with suppress(ValueError):  # Observations of unlike shapes, which training will name.
        return map_leaves(_extremes, *seen)
    return None


def _extremes(*batches: Any) -> Any:
    rows = np.concatenate(batches)
    return np.stack([rows.min(axis=0), rows.max(axis=0)])


def _rule(settings: Settings) -> Rule:
    sampler = None
    if settings.prioritized_replay:
        sampler = PrioritizedSampler(
            settings.priority_alpha, settings.priority_beta, settings.priority_beta_steps
        )
    memory = SequentialMemory(settings.memory_limit, settings.window_length, sampler=sampler)
    kind, offered = pkgutil.resolve_name(ALGORITHMS[settings.algorithm]), vars(settings)
    offered = offered | {"memory": memory}
    return kind(**{f.name: offered[f.name] for f in dataclasses.fields(kind) if f.name in offered})


def _agent(
    settings: Settings, model: keras.Model, rule: Rule, task: Task, is_strict: bool
) -> Agent:
    """A model that `encode` did not begin may take values outside the declared space."""
    if not is_strict:
        task = dataclasses.replace(task, observation_space=spaces.Dict())
    policy = policies.BoltzmannQPolicy() if rule.samples_its_policy else _policy(settings)
    test_policy = _greedy_test_policy(settings) or policy
    if settings.shared_draws:
        policy, test_policy = policies.TeamPolicy(settings.shared_draws), policies.TeamPolicy()
    return Agent(model, rule, policy, test_policy, make_processor(settings), settings.seed, task)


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


def _optimizer(settings: Settings, rule: Rule) -> keras.Optimizer:
    rate: Any = settings.learning_rate
    if settings.learning_rate_steps:
        nb_games = settings.num_envs
        updates = max(1, int(settings.learning_rate_steps // rule.steps_per_update(nb_games)))
        rate = keras.optimizers.schedules.PolynomialDecay(
            rate,
            updates,
            min(rate, settings.learning_rate_final),
            cycle=settings.learning_rate_cycle,
        )
    config = {
        "learning_rate": rate,
        "global_clipnorm": settings.clipnorm or None,
        "weight_decay": settings.weight_decay or None,
    }
    config |= {"beta_2": settings.beta_2} if settings.optimizer == "adam" else {}
    return type(keras.optimizers.get(settings.optimizer))(**config)
