"""Programs that run unchanged on stock keras-rl2 and on our agent, and report what they saw.

`rl` is a namespace with keras-rl's names, `keras`, and `make_repeatable(agent, batches)`.
"""

import numpy as np

NB_ACTIONS, WINDOW, FEATURES, HIDDEN = 3, 2, 4, 8
EPISODE, SHORT_EPISODES = 5, 4
CASES = {
    "plain": {},
    "double, with Adam": {"enable_double_dqn": True, "optimizer": "Adam"},
    "dueling avg": {"enable_dueling_network": True},
    "dueling max": {"enable_dueling_network": True, "dueling_type": "max"},
    "dueling naive": {"enable_dueling_network": True, "dueling_type": "naive"},
    "delta_clip": {"delta_clip": 0.3},
    "soft target": {"target_model_update": 0.25},
}


class Tape:
    """Random observations and rewards. Four short episodes are followed by an endless one."""

    def __init__(self):
        self.rng, self.steps = np.random.default_rng(0), 0

    def reset(self):
        return self.rng.normal(size=FEATURES)

    def step(self, action):
        self.steps += 1
        done = self.steps % EPISODE == 0 and self.steps <= EPISODE * SHORT_EPISODES
        return self.reset(), self.rng.normal() + action, done, {"fuel": 2, "name": "tape"}


def batches():
    """Entries at which transitions start. Each episode's final observation starts none."""
    rng = np.random.default_rng(1)
    entries = np.arange(WINDOW, (EPISODE + 1) * SHORT_EPISODES)
    while True:
        yield rng.choice(entries[entries % (EPISODE + 1) != EPISODE], 8, replace=False)


def build(rl, optimizer="SGD", kind=None, memory=None, **settings):
    layers = rl.keras.layers
    stack = [layers.Flatten(), layers.Dense(HIDDEN, "tanh"), layers.Dense(NB_ACTIONS)]
    model = rl.keras.Sequential([rl.keras.Input((WINDOW, FEATURES)), *stack])
    defaults = {"nb_steps_warmup": 1000, "target_model_update": 4, "batch_size": 8, "gamma": 0.9}
    memory = memory or rl.SequentialMemory(100, window_length=WINDOW)
    agent = (kind or rl.DQNAgent)(
        model, nb_actions=NB_ACTIONS, memory=memory, **defaults | settings
    )

    rng = np.random.default_rng(2)
    units = NB_ACTIONS + agent.enable_dueling_network
    shapes = [(WINDOW * FEATURES, HIDDEN), HIDDEN, (HIDDEN, units), units]
    weights = [rng.normal(0, 0.5, shape) for shape in shapes]
    if len(agent.model.weights) > len(weights):  # Our value unit is a layer of its own.
        agent.model.get_layer("state_value").set_weights([w[..., :1] for w in weights[2:]])
        model.set_weights(weights[:2] + [w[..., 1:] for w in weights[2:]])
    else:
        agent.model.set_weights(weights)
    agent.compile(getattr(rl.keras.optimizers, optimizer)(learning_rate=0.05))
    return agent


def weights_of(model):
    """As one vector, laid out as in keras-rl2, where the value is unit 0 of the last layer."""
    by_layer = {layer.name: layer.get_weights() for layer in model.layers if layer.weights}
    value = by_layer.pop("state_value", None)
    hidden, head = by_layer.values()
    if value:
        head = [np.concatenate(pair, axis=-1) for pair in zip(value, head, strict=True)]
    return np.concatenate([weight.ravel() for weight in hidden + head]).tolist()


def step_logs(rl, agent, nb_steps):
    seen = []

    class Recorder(rl.Callback):
        def on_step_end(self, step, logs):
            seen.append(dict(logs))

    agent.fit(Tape(), nb_steps, callbacks=[Recorder()], verbose=0)
    return seen


def learning(rl, case):
    """Eleven updates. They come after the episode ends, at which keras-rl2 makes extra ones."""
    agent = build(rl, nb_steps_warmup=22, policy=rl.GreedyQPolicy(), **CASES[case])
    rl.make_repeatable(agent, batches())
    probes = np.random.default_rng(3).normal(size=(5, WINDOW, FEATURES))
    q_before = agent.compute_batch_q_values(probes).tolist()
    seen = step_logs(rl, agent, 34)
    loss, mean_q = np.array([logs["metrics"] for logs in seen], float).T.tolist()
    return {
        "q_before": q_before,
        "actions": [int(logs["action"]) for logs in seen],
        "loss": loss,
        "mean_q": mean_q,
        "weights": weights_of(agent.model),
        "target_weights": weights_of(agent.target_model),
        "q_after": agent.compute_batch_q_values(probes).tolist(),
    }


def epsilons(rl):
    seen = []

    class Spy(rl.EpsGreedyQPolicy):
        def select_action(self, q_values):
            seen.append(float(self.eps))
            return super().select_action(q_values=q_values)

    policy = rl.LinearAnnealedPolicy(Spy(), "eps", 1.0, 0.1, 0.05, nb_steps=12)
    agent, game = build(rl, policy=policy, test_policy=policy), Tape()
    game.steps = 1000
    agent.fit(game, 16, verbose=0)
    return seen


def windows(rl, length, ignore_episode_boundaries):
    """The windows for acting after each entry, and those of every transition in replay."""
    memory = rl.SequentialMemory(
        100, window_length=length, ignore_episode_boundaries=ignore_episode_boundaries
    )
    terminals, acting = {5, 7, 11}, []
    for entry in range(18):
        acting.append(np.array(memory.get_recent_state(np.array([entry + 1.0]))).tolist())
        memory.append(np.array([entry + 1.0]), entry % 3, entry / 2, entry in terminals)
    starts = [entry for entry in range(length, 17) if entry - 1 not in terminals]
    replayed = [
        [np.array(field).tolist() for field in experience]
        for experience in memory.sample(len(starts), starts)
    ]
    return {"acting": acting, "replayed": replayed}


def hooks(rl):
    """Every hook that is called in an episode and a half, with what the callbacks are told."""
    calls = []

    def processor_hook(name):
        def hook(self, *arguments):
            calls.append(name)
            return getattr(rl.Processor, name)(self, *arguments)

        return hook

    def callback_hook(name):
        def hook(self, *arguments, logs=None):
            arguments = [each for each in (*arguments, logs) if each is not None]
            numbers = [int(each) for each in arguments if not isinstance(each, dict)]
            keys = [key for each in arguments if isinstance(each, dict) for key in sorted(each)]
            calls.append([name, *numbers, *keys])

        return hook

    parts = ("step", "observation", "reward", "info", "action", "state_batch")
    events = [
        f"on_{a}_{b}" for a in ("train", "episode", "step", "action") for b in ("begin", "end")
    ]
    spy = type(
        "Spy", (rl.Processor,), {f"process_{p}": processor_hook(f"process_{p}") for p in parts}
    )
    listener = type("Listener", (rl.Callback,), {name: callback_hook(name) for name in events})
    agent = build(rl, processor=spy(), policy=rl.GreedyQPolicy())
    history = agent.fit(Tape(), 5, action_repetition=2, callbacks=[listener()], verbose=0)
    tested = agent.test(Tape(), 2, visualize=False, verbose=0)
    return {
        "calls": calls[: calls.index(["on_train_end", "did_abort"]) + 1],
        "fit": {key: np.array(each, float).tolist() for key, each in history.history.items()},
        "test": {key: np.array(each, float).tolist() for key, each in tested.history.items()},
    }


SUBCLASSES = ("agent", "own forward", "memory", "own memory", "loggers")


def subclassed(rl, case):
    """What a subclass's methods are told, through two episodes and a half with no update."""
    told = []

    def tell(*values):
        told.append([np.round(np.array(each, float), 3).tolist() for each in values])

    class Agent(rl.DQNAgent):
        def forward(self, observation):
            action = super().forward(observation)
            tell(observation, self.recent_observation, self.step)
            return action

        def backward(self, reward, terminal):
            tell(reward, terminal)
            return super().backward(reward, terminal)

    class OwnForward(rl.DQNAgent):
        def forward(self, observation):
            state = self.memory.get_recent_state(observation)
            self.recent_observation = observation
            self.recent_action = int(np.argmin(self.compute_q_values(state)))
            tell(state, self.recent_action, self.memory.nb_entries)
            return self.recent_action

    class Doubling(rl.SequentialMemory):
        def append(self, observation, action, reward, terminal, training=True):
            super().append(observation, action, 2 * reward, terminal, training=training)
            if not self.terminals[-2 % len(self.terminals)]:
                tell(self.observations[-1], self.actions[-1], self.rewards[-1], self.terminals[-1])

    class Own(rl.Memory):
        def append(self, observation, action, reward, terminal, training=True):
            super().append(observation, action, reward, terminal, training=training)
            tell(observation, reward, terminal, training)

    class Episodes(rl.TrainEpisodeLogger):
        def on_episode_end(self, episode, logs):
            tell(
                self.rewards[episode], self.actions[episode], self.observations[episode], self.step
            )
            super().on_episode_end(episode, logs)

    class Intervals(rl.TrainIntervalLogger):
        def on_step_begin(self, step, logs):
            tell(self.step, self.episode_rewards, len(self.metrics))
            super().on_step_begin(step, logs)

    parts = {
        "agent": {"kind": Agent},
        "own forward": {"kind": OwnForward},
        "memory": {"memory": Doubling(100, window_length=WINDOW)},
        "own memory": {"memory": Own(WINDOW)},
    }
    agent = build(rl, policy=rl.GreedyQPolicy(), **parts.get(case, {}))
    game = Tape()
    game.step = lambda action, step=game.step: (*step(action)[:3], {})
    agent.fit(game, 13, callbacks=[Episodes(), Intervals(6)] * (case == "loggers"), verbose=0)
    return told
