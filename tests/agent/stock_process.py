"""Runs on stock keras-rl2, in a process of its own, and writes stock.json in the working folder."""

import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import shared_programs as programs

from processors import WhiteningNormalizerProcessor
from sc2agent import keras_rl2

keras_rl2.enable()

from rl import agents, callbacks, core, memory, policy  # noqa: E402
from tensorflow import keras  # noqa: E402


def make_repeatable(agent, batches):
    sample = agent.memory.sample
    agent.memory.sample = lambda batch_size: sample(batch_size, next(batches))
    if agent.target_model_update >= 1:
        return
    # The soft update races with the gradient step, weight by weight. Here it comes second.
    trainable = agent.trainable_model
    train, updates = trainable.train_on_batch, trainable.optimizer.additional_updates
    trainable.optimizer.additional_updates = []
    move_target = keras.backend.function([], [keras.backend.constant(0)], updates=updates)

    def train_then_move(*arguments):
        metrics = train(*arguments)
        move_target([])
        return metrics

    trainable.train_on_batch = train_then_move


def count_past_16_bits():
    """The counters belong to `fit`, so an agent with no network will do."""

    class Idle(core.Agent):
        compiled = True

        def forward(self, observation):
            return 0

        def backward(self, reward, terminal):
            assert self.step >= 0
            return []

    agent = Idle()
    agent.fit(programs.Tape(), 33_000, verbose=0)
    return int(agent.step)


def train_wrapped(game, processor):
    """Trains on windows of three, with a string for an optimizer and the progress bar on."""
    env = keras_rl2.KerasRLEnv(game, processor, seed=0)
    inputs = [keras.Input(shape) for shape in env.input_shapes(3).values()]
    heads = [keras.layers.Dense(env.action_space.n)(keras.layers.Flatten()(i)) for i in inputs]
    model = keras.Model(inputs, sum(heads[1:], heads[0]))
    agent = agents.DQNAgent(
        model,
        policy.EpsGreedyQPolicy(1.0),
        nb_actions=env.action_space.n,
        memory=memory.SequentialMemory(100, window_length=3),
        processor=env.processor,
        batch_size=4,
        nb_steps_warmup=10,
        target_model_update=0.01,
    )
    agent.compile("adam")
    before = model.get_weights()[-1]
    agent.fit(env, 20, log_interval=10, visualize=True)
    return float(np.abs(model.get_weights()[-1] - before).max())


modules = (agents, callbacks, memory, policy, core)
names = {name: value for module in modules for name, value in vars(module).items()}
rl = SimpleNamespace(**names | {"keras": keras, "make_repeatable": make_repeatable})
results = {
    "learning": {case: programs.learning(rl, case) for case in programs.CASES},
    "epsilons": programs.epsilons(rl),
    "windows": {
        f"{length} {ignore}": programs.windows(rl, length, ignore)
        for length in (1, 2, 4)
        for ignore in (False, True)
    },
    "hooks": programs.hooks(rl),
    "subclassed": {case: programs.subclassed(rl, case) for case in programs.SUBCLASSES},
    "last_step": count_past_16_bits(),
}
for dueling in (False, True):
    for name in ("stock.h5", "stock.h5f"):
        programs.build(rl, enable_dueling_network=dueling).save_weights(f"{dueling}-{name}")

sys.argv[1:] = ["--nb_steps=120"]
example = runpy.run_path(str(Path(__file__).parents[2] / "examples/stock_keras_rl2.py"))
results["example"] = {game: len(example[game].history["nb_steps"]) for game in ("snake", "beacon")}
results["weight_changes"] = [
    train_wrapped(gymnasium.make("sc2/MoveToBeacon-v0", screen=8), None),
    train_wrapped(gymnasium.make("CartPole-v1"), WhiteningNormalizerProcessor()),
]
results["modules"] = list(sys.modules)
Path("stock.json").write_text(json.dumps(results))
