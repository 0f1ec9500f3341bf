"""SBX. Its DQN has two equal layers and a constant rate, so it is given our net and schedule."""

from typing import Any

import flax.linen as nn
import jax
import optax
import torch
from baselines import DEFAULT_HIDDEN_UNITS, BaselinesTrainer, dqn_arguments, final_rate
from plan import Job
from sbx import DQN
from sbx.common.type_aliases import RLTrainState
from sbx.dqn.policies import DQNPolicy


class Dense(nn.Module):
    hidden_units: tuple[int, ...]
    nb_actions: int

    @nn.compact
    def __call__(self, values: Any) -> Any:
        for units in self.hidden_units:
            values = nn.relu(nn.Dense(units)(values))
        return nn.Dense(self.nb_actions)(values)


class DensePolicy(DQNPolicy):
    def __init__(self, *arguments: Any, hidden_units: tuple[int, ...], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.qf = Dense(hidden_units, int(self.action_space.n))

    def build(self, key: Any, lr_schedule: Any) -> Any:
        key, own_key = jax.random.split(key)
        weights = self.qf.init(own_key, self.observation_space.sample()[None])
        optimizer = self.optimizer_class(learning_rate=lr_schedule(1))
        self.qf_state = RLTrainState.create(
            apply_fn=self.qf.apply, params=weights, target_params=weights, tx=optimizer
        )
        return key


class Trainer(BaselinesTrainer):
    def __init__(self, job: Job) -> None:
        settings, is_cnn = job.settings, job.settings.model == "cnn"
        torch.set_num_threads(1)  # It only copies samples, and its threads would fight XLA's.
        hidden_units = settings.hidden_units or DEFAULT_HIDDEN_UNITS
        options: dict[str, Any] = {"net_arch": [512]} if is_cnn else {"hidden_units": hidden_units}
        if updates := settings.learning_rate_steps // settings.train_interval:
            options["optimizer_class"] = lambda learning_rate: optax.adam(
                optax.linear_schedule(learning_rate, final_rate(settings), updates)
            )
        self.model = DQN(
            "CnnPolicy" if is_cnn else DensePolicy,
            learning_rate=settings.learning_rate,
            policy_kwargs=options,
            **dqn_arguments(job),
        )
        weights = jax.tree.leaves(self.model.policy.qf_state.params)
        self.nb_parameters = sum(each.size for each in weights)
