"""Every setting of a run. The defaults suit a small Gymnasium game; recipes change them.

A stored run lacks the settings that came after it, so a new one's default must change nothing.
"""

import math
from dataclasses import dataclass, field
from typing import Any

from sc2agent.starcraft.minigames import REAL_GAME_OPTIONS

POLICIES = ("eps_greedy", "greedy", "boltzmann", "max_boltzmann")
ALGORITHMS = {
    "dqn": "sc2agent.learning.rules.dqn:DQN",
    "pqn": "sc2agent.learning.rules.pqn:PQN",
    "ppo": "sc2agent.learning.rules.ppo:PPO",
}
"""Each is a Rule, whose fields get the settings of the same names."""
MODELS = {
    "dense": "sc2agent.models.builders:dense",
    "cnn": "sc2agent.models.builders:cnn",
    "cnn_lstm": "sc2agent.models.builders:cnn_lstm",
    "fully_conv": "sc2agent.models.fully_conv:fully_conv",
    "pointer": "sc2agent.models.pointer:pointer",
}
MODEL_SIZES = (
    "hidden_units",
    "conv_layers",
    "filters",
    "lstm_units",
    "pooling",
    "dropout",
    "input_l1",
)
LIMITS = ("nb_steps", "max_seconds", "max_episodes", "target_score")
"""Whichever is reached first ends a run."""
ADJUSTABLE = (*LIMITS, "checkpoint_interval", "log_interval", "learning_rate_cycle")
"""What may change when a run continues."""
CODE = ("env", "wrapper", "processor", "model")
"""The settings that can name a module to import. A saved agent needs all but the last."""

Counts = tuple[int, ...]
Convolutions = tuple[tuple[int, int, int], ...]
Options = dict[str, Any]
Names = tuple[str, ...]


def _setting(default: Any, text: str, low: float = 0, high: float = math.inf, **more: Any) -> Any:
    metadata = {"help": text, "low": low, "high": high} | more
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    # The game.
    env: str = _setting("", "A name from `sc2agent list`, a Gymnasium id, or module:callable.")
    env_option: Options = _setting({}, "KEY=VALUE for the game. Repeat it for more.")
    engine: str = _setting(
        "sim", "What plays a minigame: the simulator or the real game.", choices=("sim", "pysc2")
    )
    wrapper: Names = _setting((), "A Gymnasium wrapper, as module:callable. Repeat it for more.")
    num_envs: int = _setting(8, "Games played side by side.", 1, 1 << 20)
    action_repetition: int = _setting(1, "Game steps per decision.", 1)
    nb_max_episode_steps: int = _setting(10_000, "Cut episodes short here; 0 for never.")
    nb_max_start_steps: int = _setting(0, "Begin episodes with fewer random steps than this.")

    # Observations.
    window_length: int = _setting(1, "Frames that the network sees at once.", 1, 1000)
    frame_size: int = _setting(84, "Shrink larger pictures to this many pixels; 0 for never.")
    grey: bool = _setting(False, "Make pictures grey.")
    processor: str = _setting("", "Your own Processor, as module:callable.")

    # The model.
    model: str = _setting("auto", f"auto, {', '.join(MODELS)}, or module:function.")
    hidden_units: Counts | None = _setting(
        None, "Sizes of the dense layers, such as 128,128.", 1, 1 << 14
    )
    conv_layers: Convolutions | None = _setting(
        None, "Convolutions as FILTERSxKERNEL/STRIDE, such as 32x8/4,64x4/2."
    )
    filters: int | None = _setting(None, "The first width of fully_conv or pointer.", 1, 1 << 10)
    lstm_units: int | None = _setting(None, "Size of the LSTM.", 1, 1 << 13)
    pooling: bool | None = _setting(None, "2x2 max pooling after each convolution.")
    dropout: float | None = _setting(None, "After each convolution, or layer of dense.", 0, 0.99)
    input_l1: float | None = _setting(None, "L1 penalty on the first layer of dense.")
    layer_norm: bool = _setting(False, "Normalize each hidden layer, of any model.")
    initial_weights: str = _setting(
        "", "Start from a run's best agent, a weights file, or `pretrained`."
    )

    # Learning.
    algorithm: str = _setting("dqn", "The rule of learning.", choices=tuple(ALGORITHMS))
    enable_double_dqn: bool = _setting(True, "The online network picks the action to bootstrap on.")
    enable_dueling_network: bool = _setting(True, "Learn a state value and advantages apart.")
    dueling_type: str = _setting("avg", "What is taken off.", choices=("avg", "max", "naive"))
    enable_noisy_network: bool = _setting(False, "Explore by learned noise on the dense layers.")
    nb_atoms: int = _setting(0, "Learn a distribution over this many returns; 0 for none.", 0, 1000)
    v_min: float = _setting(-10.0, "The lowest of them. The range widens if it must.", -math.inf)
    v_max: float = _setting(10.0, "The highest of those returns.", -math.inf)
    gamma: float = _setting(0.99, "Discount per decision.", 0, 1)
    reward_scale: float = _setting(1.0, "Scales what is learned from, and so the Q-values.", 1e-9)
    n_step: int = _setting(3, "Rewards summed before bootstrapping.", 1)
    batch_size: int = _setting(128, "Transitions per update.", 1)
    nb_steps_warmup: int = _setting(1000, "Steps before the first update.")
    train_interval: int = _setting(8, "Steps per update, counted over all games.", 1)
    target_model_update: float = _setting(
        0.01, "Below 1, the target's share of the way per update; else steps between copies.", 1e-9
    )
    delta_clip: float = _setting(math.inf, "Huber threshold of the loss.", 1e-9)
    sequence_length: int = _setting(
        8, "Trained steps per replayed sequence, with an LSTM.", 1, 1000
    )
    burn_in: int = _setting(4, "Steps that refresh the LSTM's state before each sequence.", 0, 1000)
    optimizer: str = _setting("adam", "Keras optimizer.", choices=("adam", "rmsprop", "sgd"))
    learning_rate: float = _setting(1e-3, "At the start.")
    learning_rate_final: float = _setting(1e-4, "The rate falls to it over learning_rate_steps.")
    learning_rate_steps: int = _setting(0, "Steps over which the rate moves; 0 keeps it constant.")
    learning_rate_cycle: bool = _setting(
        False, "After those steps the rate rises again, and falls over as many more."
    )
    beta_2: float = _setting(0.999, "How slowly Adam forgets the gradients' size.", 0, 0.99999)
    weight_decay: float = _setting(0.0, "Decoupled from the gradient, as in AdamW.")
    clipnorm: float = _setting(10.0, "Largest global norm of the gradient; 0 for none.")

    # Replay.
    memory_limit: int = _setting(100_000, "Frames in replay.", 3)
    memory_interval: int = _setting(1, "Learn from every this-many-th step.", 1)
    prioritized_replay: bool = _setting(False, "Replay large errors more often.")
    priority_alpha: float = _setting(0.6, "How strongly errors count.", 0, 1)
    priority_beta: float = _setting(0.4, "How far the bias is corrected, at the start.", 0, 1)
    priority_beta_steps: int = _setting(0, "Steps over which beta rises to 1; 0 keeps it constant.")

    # Rollouts.
    rollout_length: int = _setting(32, "Steps of each game between two rounds of updates.", 1)
    nb_epochs: int = _setting(2, "Passes over each rollout.", 1, 1000)
    trace_decay: float = _setting(0.8, "Lambda: how far a return trusts later rewards.", 0, 1)
    clip_ratio: float = _setting(0.2, "How far one rollout may move an action's chance.", 1e-9)
    entropy_bonus: float = _setting(0.01, "Rewards a policy for keeping its options open.")
    value_weight: float = _setting(0.5, "Of the value's loss, beside the policy's.")
    carry_on_bias: float = _setting(
        0.0, "With orders by unit, the untrained policy's extra logit for carrying on.", high=20
    )
    shared_draws: float = _setting(
        0.0, "The share of steps on which a game's units have the same luck in their draws.", 0, 1
    )

    # Exploration.
    policy: str = _setting("eps_greedy", "How actions are picked.", choices=POLICIES)
    value_max: float = _setting(1.0, "Epsilon at the start (for boltzmann, the temperature).")
    value_min: float = _setting(0.02, "Its value after anneal_steps.")
    value_test: float = _setting(0.0, "Its value in evaluations and tests; for greedy, an epsilon.")
    anneal_steps: int = _setting(20_000, "Steps from value_max to value_min.", 1)
    max_hold: int = _setting(1, "Most steps that eps_greedy keeps a random action.", 1, 10_000)

    # The run.
    nb_steps: int = _setting(200_000, "Decisions to train for, counted over all games.", 1)
    max_seconds: float = _setting(0.0, "End this long after the process began; 0 for never.")
    max_episodes: int = _setting(0, "End after this many training episodes; 0 for never.")
    target_score: float | None = _setting(None, "End once an evaluation reaches it.", -math.inf)
    seed: int = _setting(0, "One seed gives one run.", 0, 2**32 - 1)
    eval_interval: int = _setting(10_000, "Steps between evaluations; 0 for one at the end.")
    eval_episodes: int = _setting(20, "Episodes per evaluation.", 1)
    checkpoint_interval: int = _setting(0, "Steps between checkpoints; 0 for about one a minute.")
    log_interval: int = _setting(1000, "Steps between points on the curves.", 1)

    @property
    def rule_options(self) -> Options:
        """The game's options, less those that only say how the real game is run."""
        dropped = REAL_GAME_OPTIONS if self.engine == "pysc2" else ()
        return {key: value for key, value in self.env_option.items() if key not in dropped}


_ONLY_FOR = {
    ("dqn",): "enable_double_dqn enable_noisy_network nb_atoms v_min v_max n_step nb_steps_warmup "
    "train_interval target_model_update burn_in memory_limit memory_interval prioritized_replay "
    "priority_alpha priority_beta priority_beta_steps",
    ("dqn", "pqn"): "enable_dueling_network dueling_type delta_clip policy value_max value_min "
    "value_test anneal_steps max_hold",
    ("pqn", "ppo"): "rollout_length nb_epochs trace_decay",
    ("ppo",): "clip_ratio entropy_bonus value_weight carry_on_bias shared_draws",
}
USED_BY = {name: users for users, names in _ONLY_FOR.items() for name in names.split()}
"""The algorithms that use a setting, if not all do."""


def is_used(name: str, algorithm: str) -> bool:
    return algorithm in USED_BY.get(name, ALGORITHMS)


def idle_settings(settings: Settings) -> dict[str, str]:
    """The settings that others have switched off, each with what would switch it on."""
    has_no_memory = settings.model in ("auto", "dense", "cnn", "fully_conv", "pointer")
    switches = [
        (
            not settings.prioritized_replay,
            "--prioritized_replay",
            "priority_alpha priority_beta priority_beta_steps",
        ),
        (not settings.enable_dueling_network, "--enable_dueling_network", "dueling_type"),
        (settings.optimizer != "adam", "--optimizer=adam", "beta_2"),
        (not settings.nb_atoms, "--nb_atoms", "v_min v_max"),
        (bool(settings.nb_atoms), "--nb_atoms=0", "delta_clip"),
        (
            not settings.learning_rate_steps,
            "--learning_rate_steps",
            "learning_rate_final learning_rate_cycle",
        ),
        (has_no_memory, "a recurrent --model", "sequence_length burn_in"),
        (settings.policy != "eps_greedy", "--policy=eps_greedy", "max_hold"),
        (
            settings.policy == "greedy",
            "a --policy that explores",
            "value_max value_min anneal_steps",
        ),
    ]
    return {name: needs for is_off, needs, names in switches if is_off for name in names.split()}
