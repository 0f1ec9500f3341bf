"""Stock keras-rl2, with only the repairs that let it import and count past 32,767."""

from collections.abc import Callable
from typing import Any

import gymnasium
from plan import ENDLESS, Job

from sc2agent import keras_rl2
from sc2agent.experiment.environments import BUILT_IN_IDS
from sc2agent.experiment.settings import Settings

keras_rl2.enable()

from rl.agents import DQNAgent  # noqa: E402
from rl.callbacks import Callback  # noqa: E402
from rl.memory import SequentialMemory  # noqa: E402
from rl.policy import EpsGreedyQPolicy  # noqa: E402
from tensorflow import keras  # noqa: E402


def _model(settings: Settings, shape: tuple[int, ...], nb_actions: int) -> Any:
    layers, front = keras.layers, []
    if settings.model == "cnn":
        front = [layers.Reshape(shape[:3]), layers.Permute((2, 3, 1)), layers.Rescaling(1 / 255)]
        for sizes in ((32, 8, 4), (64, 4, 2), (64, 3, 1)):
            front.append(layers.Conv2D(*sizes, activation="relu"))
    hidden = [layers.Dense(units, activation="relu") for units in settings.hidden_units or (512,)]
    return keras.Sequential(
        [keras.Input(shape), *front, layers.Flatten(), *hidden, layers.Dense(nb_actions)]
    )


class Trainer:
    def __init__(self, job: Job) -> None:
        settings = job.settings
        game = gymnasium.make(BUILT_IN_IDS[settings.env], **settings.env_option)
        self._env = keras_rl2.KerasRLEnv(game, seed=settings.seed)
        (shape,) = self._env.input_shapes(settings.window_length).values()
        nb_actions = int(self._env.action_space.n)
        self._agent = DQNAgent(
            _model(settings, shape, nb_actions),
            EpsGreedyQPolicy(settings.value_min),
            enable_double_dqn=False,
            nb_actions=nb_actions,
            memory=SequentialMemory(settings.memory_limit, window_length=settings.window_length),
            gamma=settings.gamma,
            batch_size=settings.batch_size,
            nb_steps_warmup=settings.nb_steps_warmup,
            train_interval=settings.train_interval,
            target_model_update=settings.target_model_update,
            delta_clip=settings.delta_clip,
        )
        self._agent.compile(keras.optimizers.Adam(learning_rate=settings.learning_rate))
        self.nb_parameters = self._agent.model.count_params()
        self._nb_updates, update = 0, self._agent.trainable_model.train_on_batch

        def counted_update(*batch: Any) -> Any:
            self._nb_updates += 1
            return update(*batch)

        self._agent.trainable_model.train_on_batch = counted_update

    def train(self, tick: Callable[[], None]) -> None:
        callback = Callback()
        callback.on_step_end = lambda step, logs: tick()
        self._agent.fit(self._env, ENDLESS, callbacks=[callback], verbose=0)

    def counts(self) -> tuple[int, int]:
        return int(self._agent.step), self._nb_updates
