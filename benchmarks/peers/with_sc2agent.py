"""Us: the command line's agent for a race, and the Python API's for the same work."""

from collections.abc import Callable
from typing import Any

import gymnasium
from plan import ENDLESS, Job

import sc2agent
from sc2agent.experiment import framework
from sc2agent.experiment.environments import BUILT_IN_IDS, make_games
from sc2agent.experiment.scoring import play_flags
from sc2agent.experiment.settings import Settings


class Ticking(sc2agent.Callback):
    def __init__(self, tick: Callable[[], None]) -> None:
        self._tick = tick

    def on_progress(self) -> None:
        self._tick()


def _from_flags(settings: Settings) -> tuple[Any, Any]:
    games = make_games(settings, settings.num_envs)
    framework.load_quietly()
    from sc2agent.experiment.build import agent_to_train

    return games, agent_to_train(settings, games)


def _from_python(settings: Settings) -> tuple[Any, Any]:
    import keras

    env_id, options = BUILT_IN_IDS[settings.env], settings.env_option
    env: Any = gymnasium.make(env_id, **options)
    task = sc2agent.Task(env.observation_space, int(env.action_space.n), settings.window_length)
    if settings.num_envs > 1:
        env = gymnasium.make_vec(env_id, settings.num_envs, **options)
    agent = sc2agent.DQNAgent(
        getattr(sc2agent, settings.model)(task, hidden_units=settings.hidden_units),
        sc2agent.EpsGreedyQPolicy(settings.value_min),
        nb_actions=task.nb_actions,
        memory=sc2agent.SequentialMemory(settings.memory_limit, window_length=task.window_length),
        gamma=settings.gamma,
        batch_size=settings.batch_size,
        nb_steps_warmup=settings.nb_steps_warmup,
        train_interval=settings.train_interval,
        target_model_update=settings.target_model_update,
        delta_clip=settings.delta_clip,
        seed=settings.seed,
    )
    agent.compile(keras.optimizers.Adam(settings.learning_rate, global_clipnorm=settings.clipnorm))
    return env, agent


class Trainer:
    def __init__(self, job: Job) -> None:
        self._settings = settings = job.settings
        built = _from_flags(settings) if job.is_race else _from_python(settings)
        self._env, self._agent = built
        self.nb_parameters = self._agent.model.count_params()

    def train(self, tick: Callable[[], None]) -> None:
        self._agent.fit(
            self._env, ENDLESS, callbacks=[Ticking(tick)], verbose=0, keep_history=False,
            **play_flags(self._settings),
        )  # fmt: skip

    def counts(self) -> tuple[int, int]:
        return self._agent.step, self._agent.learner.nb_updates

    def act(self, observations: Any) -> Any:
        self._agent.training = False
        q_values, _ = self._agent.run_network(observations[:, None])
        self._agent.training = True
        return q_values.argmax(axis=1)
