"""Users' own models: their heads, their inputs, and the layers in between."""

import gymnasium
import keras
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation
from keras import layers

from sc2agent import (
    DQNAgent,
    EpsGreedyQPolicy,
    MultiInputProcessor,
    SequentialMemory,
    Task,
    UsageError,
    dense,
)
from tests.agent.support import Counter, make_agent


def ending_in(*last):
    window = features = keras.Input((1,))
    for layer in (layers.Dense(2), *last):
        features = layer(features)
    return keras.Model(window, features)


@pytest.mark.parametrize(
    "last",
    [
        lambda: [layers.Dense(2, "softmax", name="culprit")],
        lambda: [layers.Activation("sigmoid", name="culprit"), layers.Activation("linear")],
        lambda: [layers.ReLU(name="culprit"), layers.Dropout(0.1)],
        lambda: [keras.Sequential([layers.Dense(2), layers.Softmax(name="culprit")])],
        lambda: [layers.Reshape((1, 2)), layers.LSTM(2, name="culprit")],
        lambda: [keras.ops.tanh],
    ],
)
def test_a_bounded_head_is_refused_by_name(last):
    with pytest.raises(UsageError, match=r"layer '(culprit|tanh.*)' .* linear layer"):
        make_agent(ending_in(*last()))


def test_the_stock_builder_reaches_plus_and_minus_ten():
    env = gymnasium.wrappers.TransformReward(Counter(1), lambda action: 20 * action - 10)
    env = TransformObservation(env, np.ones_like, gymnasium.spaces.Box(0, 1))
    keras.utils.set_random_seed(0)
    agent = make_agent(
        dense(Task(env.observation_space, 2), (8,)), optimizer=keras.optimizers.SGD(0.05),
        policy=EpsGreedyQPolicy(1), nb_steps_warmup=10,
    )  # fmt: skip
    agent.fit(env, 200, verbose=0)
    assert agent.compute_q_values([[1]]) == pytest.approx([-10, 10], abs=0.1)


@pytest.mark.parametrize(
    ("model", "cure"),
    [
        (lambda: keras.Sequential([keras.Input((1, 4)), layers.Dense(2)]), "Flatten the window"),
        (lambda: keras.Sequential([layers.Dense(2)]), "keras.Input"),
        (lambda: None, "Keras 3 model"),
    ],
)
def test_a_model_that_cannot_serve_names_the_cure(model, cure):
    with pytest.raises(UsageError, match=cure):
        DQNAgent(model(), nb_actions=2, memory=SequentialMemory(9))


@pytest.mark.filterwarnings("error")
def test_dueling_adds_a_value_of_the_hidden_features_and_keeps_the_users_head():
    model = ending_in(layers.Dense(7, "relu"), layers.Dense(2), layers.Activation("linear"))
    agent = make_agent(model, enable_dueling_network=True)
    agent.model.get_layer("state_value").set_weights([np.zeros((7, 1)), np.array([3])])
    states = np.float32([[1], [-2]])
    advantages = np.array(model(states))
    expected = 3 + advantages - advantages.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(agent.model(states), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:When providing `inputs` as a dict")
@pytest.mark.parametrize("dueling", [False, True])
@pytest.mark.parametrize("by_key", [False, True])
def test_inputs_are_matched_by_name(dueling, by_key):
    inputs = [keras.Input((1,), name=None if by_key else name) for name in "za"]
    q_values = layers.Dense(2, kernel_initializer="identity")(layers.Concatenate()(inputs))
    model = keras.Model(dict(zip("za", inputs, strict=True)) if by_key else inputs, q_values)
    agent = make_agent(model, enable_dueling_network=dueling, dueling_type="naive")
    assert agent.compute_q_values([{"a": 1, "unused": 5, "z": 2}]).tolist() == [2, 1]
    with pytest.raises(UsageError, match="input named 'z'"):
        agent.compute_q_values([{"a": 1, "b": 2}])


def test_multi_input_processor_feeds_inputs_by_position():
    inputs = [keras.Input((2, 3, 3)), keras.Input((2, 2))]
    flat = layers.Concatenate()([layers.Flatten()(each) for each in inputs])
    model = keras.Model(inputs, layers.Dense(2)(flat))
    agent = make_agent(model, window=2, processor=MultiInputProcessor(2), nb_steps_warmup=2)
    agent.fit(TransformObservation(Counter(), lambda _: [np.eye(3), [1, 2]], None), 5, verbose=2)
    assert agent.learner.nb_updates == 2


class Gain(layers.Layer):
    def build(self, shape):
        self.gain = self.add_weight((), "ones")

    def call(self, values):
        return self.gain * values


class Subclassed(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.flatten, self.head = layers.Flatten(), layers.Dense(2)

    def call(self, window):
        return self.head(self.flatten(window))


def called(model):
    model(np.zeros((1, 2, 1)))
    return model


def over_windows(*middle):
    return keras.Sequential([keras.Input((2, 1)), *middle, layers.Flatten(), layers.Dense(2)])


@pytest.mark.parametrize(
    "model",
    [
        lambda: over_windows(
            layers.Lambda(lambda values: values / 9),
            Gain(),
            keras.Sequential([layers.Dense(3), layers.BatchNormalization(), layers.Dropout(0.5)]),
        ),
        lambda: over_windows(layers.LSTM(3)),
        lambda: called(Subclassed()),
    ],
)
def test_any_layers_train_and_the_target_has_weights_of_its_own(model):
    agent = make_agent(model(), window=2, nb_steps_warmup=3, enable_dueling_network=True)
    before = agent.model.get_weights()
    agent.fit(Counter(), 8, verbose=0)
    np.testing.assert_equal(agent.target_model.get_weights(), before)
    assert any(
        (new != old).any() for new, old in zip(agent.model.get_weights(), before, strict=True)
    )
    state = [[1], [2]]
    np.testing.assert_equal(agent.compute_q_values(state), agent.compute_q_values(state))
