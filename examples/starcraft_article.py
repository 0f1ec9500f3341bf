"""The StarCraft article's CNN-LSTM agent on HallucinIce, in the simulator.

Unlike the article's, it plays the action that its network chose, only when that is available;
its Q-values are linear; and its LSTM is trained on sequences. At full size it wants a GPU.

python examples/starcraft_article.py [--nb_steps=N] [--small] [--engine=pysc2]
"""

import argparse

import gymnasium
import keras

from sc2agent import (
    DQNAgent,
    EpsGreedyQPolicy,
    FeatureLayerProcessor,
    LinearAnnealedPolicy,
    SequentialMemory,
    Task,
    TensorBoardLogger,
    cnn_lstm,
)

ARTICLE_SIZES = {
    "conv_layers": [(64, 5, 1), (128, 3, 1), (256, 3, 1)],
    "pooling": True,
    "dropout": 0.3,
    "hidden_units": [256],
    "lstm_units": 256,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nb_steps", type=float, default=1e7)
parser.add_argument("--small", action="store_true", help="sizes that suit a CPU")
parser.add_argument("--engine", default="sim", choices=["sim", "pysc2"])
options = parser.parse_args()

env = gymnasium.make(
    "sc2/HallucinIce-v0",
    engine=options.engine,
    screen=16 if options.small else 64,
    layers=["player_relative"],
    actions="article",
)
games = env.unwrapped.games
processor = FeatureLayerProcessor(games.feature_layers)
task = Task(processor.process_space(env.observation_space), env.action_space.n)

agent = DQNAgent(
    model=cnn_lstm(task) if options.small else cnn_lstm(task, **ARTICLE_SIZES),
    nb_actions=task.nb_actions,
    memory=SequentialMemory(limit=5000, window_length=1),
    policy=LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1.0, 0.2, 0.0, nb_steps=1e6),
    processor=processor,
    enable_double_dqn=True,
    enable_dueling_network=True,
    nb_steps_warmup=500,
    target_model_update=1e-2,
    batch_size=32 if options.small else 150,
    delta_clip=1.0,
)
agent.compile(keras.optimizers.Adam(learning_rate=1e-3))

print(f"HallucinIce ({games.engine_label})")
curves = TensorBoardLogger("hallucinice/tensorboard", engine=options.engine)
agent.fit(env, options.nb_steps, callbacks=[curves], log_interval=1000)
agent.save_weights("hallucinice/agent.weights.h5", overwrite=True)
history = agent.test(env, nb_episodes=2, visualize=False)
env.close()
