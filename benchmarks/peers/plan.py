"""Who runs what: the contenders, the workloads, the games, and the job that a process is given."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sc2agent.experiment.settings import Settings


class Contender(NamedTuple):
    label: str
    module: str
    """Its `Trainer` takes a Job."""
    packages: tuple[str, ...]
    """Those whose versions are recorded."""
    absent: tuple[str, ...]
    """Installed only for others. Hidden, since libraries load these when they find them."""
    backend: str = ""
    """KERAS_BACKEND. Only our contenders have one."""


_NOT_TENSORFLOW = ("tensorflow", "tensorboard")
CONTENDERS = {
    "tensorflow": Contender(
        "sc2agent, TensorFlow",
        "with_sc2agent",
        ("keras", "tensorflow"),
        ("jax", "torch"),
        "tensorflow",
    ),
    "jax": Contender("sc2agent, JAX", "with_sc2agent", ("jax",), ("torch",), "jax"),
    "keras-rl2": Contender("keras-rl2", "with_keras_rl2", ("keras-rl2",), ("jax", "torch")),
    "sb3": Contender(
        "Stable-Baselines3", "with_sb3", ("stable-baselines3", "torch"), (*_NOT_TENSORFLOW, "jax")
    ),
    "sbx": Contender("SBX", "with_sbx", ("sbx-rl",), _NOT_TENSORFLOW),
}
MODERN_PEERS = ("sb3", "sbx")
"""Those that take vector environments, and race to a score."""


class Workload(NamedTuple):
    label: str
    settings: Settings


def _same_work(env: str, num_envs: int = 1, **more: Any) -> Settings:
    """Plain DQN, with one update each time that all games have moved."""
    return Settings(
        env=env, env_option={"obs": "classic"}, num_envs=num_envs, train_interval=num_envs,
        enable_double_dqn=False, enable_dueling_network=False, n_step=1, delta_clip=1.0,
        learning_rate=1e-4, target_model_update=1000 * num_envs, nb_steps_warmup=200 * num_envs,
        value_max=0.1, value_min=0.1, nb_max_episode_steps=0, **more,
    )  # fmt: skip


_DENSE = {"model": "dense", "hidden_units": (120, 120, 120), "batch_size": 150}
WORKLOADS = {
    "dense": Workload("Dense 3x120", _same_work("Snake", **_DENSE)),
    "cnn": Workload(
        "Nature CNN",
        _same_work("FlappyBird", model="cnn", window_length=4, batch_size=32, memory_limit=10_000),
    ),
    "vector": Workload("Dense 3x120, 128 games", _same_work("Snake", 128, **_DENSE)),
}


class Game(NamedTuple):
    target: float
    highest: float
    """No episode scores more."""
    changes: dict[str, Any] = {}  # noqa: RUF012
    """On top of `sc2agent train --env=GAME`. The peers get them too, as far as they can."""


GAMES = {
    "Snake": Game(200, 399),
    "FlappyBird": Game(500, 1000),
    "Jet": Game(1100, 10_000),
    "CartPole-v1": Game(475, 500, {"hidden_units": (64, 64)}),
    "LunarLander-v3": Game(200, float("inf")),
}

# RL Baselines3 Zoo's tuned DQN settings, as Settings. `train_freq` is how many steps pass between
# bursts of updates.
_ZOO = {"num_envs": 1, "n_step": 1, "hidden_units": (256, 256), "nb_max_episode_steps": 0}
ZOO = {
    "CartPole-v1": (
        Settings(
            env="CartPole-v1", learning_rate=2.3e-3, batch_size=64, memory_limit=100_000,
            nb_steps_warmup=1000, gamma=0.99, target_model_update=10, train_interval=2,
            anneal_steps=8000, value_max=1.0, value_min=0.04, **_ZOO,
        ),
        256,
    ),
    "LunarLander-v3": (
        Settings(
            env="LunarLander-v3", learning_rate=6.3e-4, batch_size=128, memory_limit=50_000,
            nb_steps_warmup=0, gamma=0.99, target_model_update=250, train_interval=1,
            anneal_steps=12_000, value_max=1.0, value_min=0.1, **_ZOO,
        ),
        4,
    ),
}  # fmt: skip
ENDLESS = 10**9
"""Steps. The clock ends every run, and schedules rest at their last values until it does."""


@dataclass
class Job:
    contender: str
    settings: Settings
    seconds: float
    """The length of a stretch, or the limit of a race."""
    clock: str
    is_race: bool
    train_freq: int = 0
    """For a peer. 0 is as often as the settings allow."""
    torch_threads: int = 1
    launched: float = field(init=False, default=0.0)
