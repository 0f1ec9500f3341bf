"""Stable-Baselines3, with PyTorch's fused Adam and without slow denormal numbers."""

import torch
from baselines import DEFAULT_HIDDEN_UNITS, BaselinesTrainer, dqn_arguments, final_rate
from plan import ENDLESS, Job
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule


class Trainer(BaselinesTrainer):
    def __init__(self, job: Job) -> None:
        settings, is_cnn = job.settings, job.settings.model == "cnn"
        torch.set_flush_denormal(True)
        torch.set_num_threads(job.torch_threads)
        share = max(1, settings.learning_rate_steps) / ENDLESS
        self.model = DQN(
            "CnnPolicy" if is_cnn else "MlpPolicy",
            learning_rate=LinearSchedule(settings.learning_rate, final_rate(settings), share),
            max_grad_norm=settings.clipnorm or float("inf"),
            policy_kwargs={
                "net_arch": [] if is_cnn else list(settings.hidden_units or DEFAULT_HIDDEN_UNITS),
                "optimizer_kwargs": {"fused": True},
            },
            **dqn_arguments(job),
        )
        self.nb_parameters = sum(each.numel() for each in self.model.q_net.parameters())
