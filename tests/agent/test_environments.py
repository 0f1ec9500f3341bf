"""Games of every convention and shape, one or many."""

import warnings

import gymnasium
import keras
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper
from gymnasium.wrappers import TimeLimit, TransformObservation

import sc2agent
from sc2agent import Checkpointer, EpsGreedyQPolicy, Processor, Task, UsageError, dense
from tests.agent.support import Counter, Hooks, OldStyle, linear, make_agent, transitions


def showing(function, space=None):
    """A Counter whose observation is a function of its count."""
    return TransformObservation(Counter(), lambda count: function(int(count[0])), space)


def test_both_conventions_train_identically():
    results = []
    for convention in (gymnasium.Wrapper, OldStyle):
        agent = make_agent(linear((1, 4)), nb_steps_warmup=10)
        env = convention(gymnasium.make("CartPole-v1", max_episode_steps=9))
        results.append([agent.fit(env, 60, verbose=0).history, agent.model.get_weights()])
    np.testing.assert_equal(*results)


def test_a_seed_reaches_the_game_through_a_wrapper_that_takes_keywords():
    class Passing(gymnasium.Wrapper):
        def reset(self, **options):
            seeds.append(options.get("seed"))
            return self.env.reset(**options)

    seeds = []
    make_agent().fit(Passing(Counter()), 1, verbose=0)
    assert seeds[0] is not None


@pytest.mark.parametrize(
    ("pair", "space"),
    [
        ((3, 5), None),
        ((np.array([3]), np.array([5])), None),
        ((3, {"b": 5}), spaces.Tuple([spaces.Discrete(9), spaces.Dict(b=spaces.Discrete(9))])),
    ],
)
def test_an_old_style_observation_may_be_a_pair(pair, space):
    env = OldStyle(showing(lambda _: pair))
    env.observation_space = space
    inputs = [keras.Input((1,)), keras.Input((1,))]
    parts = keras.Model(inputs, keras.layers.Concatenate()(inputs))
    agent = make_agent(linear((1, 2)) if isinstance(pair[1], int) else parts)
    agent.fit(env, 1, verbose=0)
    assert np.ravel(keras.tree.flatten(agent.recent_observation)).tolist() == [3, 5]


@pytest.mark.parametrize(
    ("env", "limit", "terminal"),
    [
        (lambda: TimeLimit(Counter(), 2), None, False),
        (lambda: OldStyle(TimeLimit(Counter(), 2)), None, False),
        (lambda: Counter(), 2, False),
        (lambda: TimeLimit(Counter(2), 2), 2, True),
        (lambda: OldStyle(TimeLimit(Counter(2), 2)), 2, True),
    ],
)
def test_a_timeout_is_terminal_only_if_the_game_ended_too(env, limit, terminal):
    agent = make_agent()
    agent.fit(env(), 3, nb_max_episode_steps=limit, verbose=0)
    assert transitions(agent) == {(10, 11, False), (11, 12, terminal)}


class Turns(Counter):
    """Actions are legal by turns, and none is at the end. `info` is full of oddities."""

    def info(self):
        mask = np.arange(2) == (self.time + 1) % 2
        info = {"action_mask": mask, "word": "a", "none": None, "deep": {"a": [1]}, "fuel": 2}
        return info | {"action_mask": [0, 0], "won": 1} if self.time == self.length else info


def test_a_mask_in_info_is_obeyed_and_the_rest_passes_through():
    env, steps = Turns(), []
    agent = make_agent(policy=EpsGreedyQPolicy(1), nb_steps_warmup=8, enable_double_dqn=True)
    recorder = Hooks(on_step_end=lambda _, step, logs: steps.append(logs))
    agent.fit(env, 24, action_repetition=2, callbacks=[recorder], log_interval=5)
    agent.test(env, visualize=False)
    assert env.actions == [1, 0] * 14  # An action that has become illegal is not repeated.
    assert np.isfinite(steps[-1]["metrics"]).all()
    del steps[3]["info"]["action_mask"]
    assert steps[3]["info"] == {"word": "a", "none": None, "deep": {"a": [1]}, "fuel": 2, "won": 1}


def test_numbers_in_info_are_summed_over_repeats():
    env, infos = Counter(), []
    env.info = lambda: {"fuel": 2, "time": [env.time]}
    recorder = Hooks(on_step_end=lambda _, step, logs: infos.append(logs["info"]))
    make_agent().fit(env, 2, action_repetition=3, callbacks=[recorder], verbose=0)
    assert infos == [{"fuel": 6, "time": [3]}, {"fuel": 2, "time": [4]}]


@pytest.mark.parametrize("shape", [(6, 5, 3), (1, 6, 5, 3)])
def test_a_window_of_one_needs_no_axis(shape):
    agent = make_agent(linear(shape), nb_steps_warmup=2)
    agent.fit(showing(lambda count: np.full((6, 5, 3), count, np.uint8)), 5, verbose=0)
    assert agent.learner.nb_updates == 2


def test_a_model_made_for_another_window_is_refused_before_any_step():
    env = showing(lambda _: np.zeros((6, 5, 3)))
    wanted = r"shape \(6, 5, 3\) with window_length=4 .* keras.Input\(shape=\(4, 6, 5, 3\)\)"
    with pytest.raises(UsageError, match=wanted):
        make_agent(linear((1, 6, 5, 3)), window=4).fit(env, 5, verbose=0)
    assert not env.unwrapped.actions


def test_a_discrete_observation_is_one_hot_encoded_by_the_builder():
    env = showing(lambda count: count % 4, spaces.Discrete(4))
    model = dense(Task(env.observation_space, 2), hidden_units=())
    table = np.arange(8).reshape(4, 2)
    model.set_weights([table, np.zeros(2)])
    agent = make_agent(model)
    agent.fit(env, 5, verbose=0)
    np.testing.assert_equal(agent.compute_batch_q_values([[0], [1], [2], [3]]), table)


def test_a_dict_observation_trains_logs_and_resumes_with_no_processor(tmp_path):
    space = spaces.Dict(
        screen=spaces.Box(0, 255, (8, 8), np.uint8),
        minimap=spaces.Box(0, 255, (4, 4), np.uint8),
        vector=spaces.Box(-1, 1, (3,)),
        scalar=spaces.Box(0, 1, ()),
    )

    def shuffled(count):
        return dict(list(space.sample().items())[:: 1 if count % 2 else -1])

    for nb_steps in (12, 20):
        agent = make_agent(dense(Task(space, 2, 4), (4,)), window=4, nb_steps_warmup=5)
        agent.fit(showing(shuffled, space), nb_steps, callbacks=[Checkpointer(tmp_path)], verbose=2)
    assert (agent.step, agent.learner.nb_updates) == (20, 14)
    window = agent.memory.sample(1)[0].state0
    assert [{name: (p.dtype, p.shape) for name, p in frame.items()} for frame in window] == [
        {name: (part.dtype, part.shape) for name, part in space.items()}
    ] * 4


def test_a_game_that_reuses_its_array_is_stored_right():
    board, agent = np.zeros(1), make_agent()
    agent.fit(showing(lambda count: np.add(count, 0, out=board)), 3, verbose=0)
    assert transitions(agent) == {(10, 11, False), (11, 12, False)}


@pytest.mark.parametrize(
    ("render", "notes"),
    [
        (lambda self, mode: self.shown.append(mode), 0),
        (lambda self: self.shown.append(1), 0),
        (None, 1),
    ],
)
def test_any_render_will_do(render, notes):
    env = type("Game", (OldStyle,), {"shown": []} | ({"render": render} if render else {}))(
        Counter()
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert make_agent().test(env, 2).history["nb_steps"] == [4, 4]
    assert sum("cannot be shown" in str(each.message) for each in caught) == notes
    assert len(env.shown) == (0 if notes else 8)


def test_random_starts_are_neither_stored_nor_scored():
    env, agent = Counter(8), make_agent()
    agent.policy = sc2agent.Policy()
    agent.policy.select_action = lambda q_values: 0
    history = agent.fit(env, 200, nb_max_start_steps=4, start_step_policy=lambda _: 1, verbose=0)
    assert set(history.history["nb_episode_steps"]) == {5, 6, 7, 8}
    assert set(history.history["episode_reward"]) == {0}
    assert {each.action for each in agent.memory.sample(500)} == {0}


def test_the_game_gets_the_processed_action_and_replay_the_index():
    class Torque(Processor):
        def process_action(self, action):
            return action + 0.5

    env, agent = Counter(), make_agent(policy=EpsGreedyQPolicy(1))
    env.action_space, agent.processor = spaces.Box(0, 2, ()), Torque()
    agent.fit(env, 20, verbose=0)
    assert {(each.action, each.reward) for each in agent.memory.sample(99)} == {(0, 0.5), (1, 1.5)}


def sync(**options):
    return SyncVectorEnv([lambda: Turns(2), lambda: Turns(3)], **options)


@pytest.mark.parametrize(
    "envs",
    [
        lambda: [Turns(2), Turns(3)],
        lambda: sync(autoreset_mode=AutoresetMode.SAME_STEP),
        lambda: VectorWrapper(sync()),
    ],
)
def test_many_games_give_only_true_transitions(envs):
    agent = make_agent(policy=EpsGreedyQPolicy(1))
    history = agent.fit(envs(), 30, verbose=0).history
    assert agent.step in (30, 31)
    assert set(zip(history["nb_episode_steps"], history["episode_reward"], strict=True)) == {
        (2, 1),
        (3, 2),
    }
    assert all(after == before + 1 for before, after, _ in transitions(agent))
    assert len(agent.test(envs(), 5, visualize=False, verbose=0).episodes) == 5


def altered(**attributes):
    env = Counter()
    vars(env).update(attributes)
    return env


@pytest.mark.parametrize(
    ("env", "cure"),
    [
        ("CartPole-v1", "gymnasium.make"),
        (altered(action_space=spaces.Box(0, 1)), "Discrete actions"),
        (altered(action_space=spaces.Discrete(1)), "env.action_space.n"),
        (altered(step=lambda action: (0, 0, False)), r"\(observation, reward, done, info\)"),
        (altered(observe=lambda: "north"), "needs numbers"),
        (altered(info=lambda: {"action_mask": [1, 1, 1]}), "one entry for each"),
        (altered(info=lambda: {"action_mask": [0, 0]}), "Leave one action legal"),
        (VectorWrapper(sync(autoreset_mode=AutoresetMode.SAME_STEP)), "NEXT_STEP"),
    ],
)
def test_a_game_that_cannot_be_played_names_the_cure(env, cure):
    with pytest.raises(UsageError, match=cure):
        make_agent().fit(env, 5, verbose=0)


class Countdown(Counter):
    def info(self):
        return {"action_mask": [self.time % 2, 1 - self.time % 2], "time": self.time}


class EndsAt(Processor):
    def __init__(self, time):
        self.time = time

    def process_step(self, observation, reward, done, info):
        return observation, reward, info["time"] == self.time, info


def wrapped(*lengths):
    return VectorWrapper(SyncVectorEnv([lambda n=n: Countdown(n) for n in lengths]))


def test_episodes_of_a_wrapped_vector_environment_can_be_ended_from_outside():
    class EndsEarly(EndsAt):
        def process_step(self, observation, reward, done, info):
            return observation, reward, done or info["time"] == self.time, info

    for agent, limit in ((make_agent(processor=EndsEarly(3)), None), (make_agent(), 3)):
        history = agent.fit(wrapped(2, 9), 40, nb_max_episode_steps=limit, verbose=0)
        assert {(each.length, each.reward) for each in history.episodes} == {(2, 1), (3, 2)}
        assert all(after == before + 1 for before, after, _ in transitions(agent))
    with pytest.raises(UsageError, match=r"process_step.* go on with an episode"):
        make_agent(processor=EndsAt(5)).fit(wrapped(2, 9), 40, verbose=0)


def test_a_mask_that_a_processor_adds_is_obeyed():
    class Alternates(Processor):
        def process_info(self, info):
            return {"action_mask": [env.actions[-1], 1 - env.actions[-1]]}

    env = Counter(99)
    make_agent(processor=Alternates(), policy=EpsGreedyQPolicy(1)).fit(env, 20, verbose=0)
    assert set(np.abs(np.diff(env.actions))) == {1}


def test_games_that_share_one_array_are_stored_apart():
    board, agent = np.zeros(1), make_agent()
    envs = [showing(lambda count, by=by: np.add(count, by, out=board)) for by in (0, 100)]
    agent.fit(envs, 4, verbose=0)
    assert transitions(agent) == {(10, 11, False), (110, 111, False)}


@pytest.mark.parametrize("games", [1, 2])
@pytest.mark.parametrize("short_at", [12, 14])
def test_an_observation_that_changes_shape_is_refused(games, short_at):
    envs = [showing(lambda _: np.zeros(3))] * (games - 1)
    envs.append(showing(lambda count: np.zeros(1 if count == short_at else 3)))
    agent = make_agent(linear((1, 3)), policy=EpsGreedyQPolicy(1))
    with pytest.raises(UsageError, match=r"shape \(3,\), and another of shape \(1,\)"):
        agent.fit(envs, 20, verbose=0)


def test_bounds_that_blind_a_built_model_are_refused():
    env = showing(lambda count: np.float32([count % 2]), spaces.Box(-1e5, 1e5, (1,)))
    with pytest.raises(UsageError, match="bounds are so wide"):
        make_agent(dense(Task(env.observation_space, 2), (2,))).fit(env, 300, verbose=0)


def test_a_model_built_for_a_minigame_needs_no_processor():
    env = gymnasium.make("sc2/MoveToBeacon-v0", screen=8, actions="compact")
    task = Task(env.observation_space, env.action_space.n)
    agent = make_agent(dense(task, (2,)), nb_actions=task.nb_actions)
    agent.fit(gymnasium.wrappers.RecordEpisodeStatistics(env), 3, verbose=0)
    assert agent.recent_observation["screen_player_relative"].dtype == np.uint8
    assert agent.compute_q_values([env.reset()[0]]).shape == (task.nb_actions,)


def test_an_old_style_game_can_be_made_by_its_id_and_keeps_its_limit(monkeypatch):
    class Old(Counter):
        def reset(self):
            return super().reset()[0]

        def step(self, action):
            return *super().step(action)[:3], {}

    spec = gymnasium.envs.registration.EnvSpec("Old-v0", Old, max_episode_steps=3)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    history = make_agent().fit(gymnasium.make(spec.id), 6, verbose=0)
    assert [(each.length, each.capped) for each in history.episodes] == [(3, True)] * 2
