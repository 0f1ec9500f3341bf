import keras
import numpy as np
import pytest
from gymnasium import spaces

from sc2agent import Task, cnn, cnn_lstm, dense, encode, fully_conv
from sc2agent.models.heads import check_linear_head, dueling


def image(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def encoded_values(space, observation):
    encoded = encode(Task(space, 2))
    return encoded.model(encoded.flat())(np.array([[observation]])).numpy()[0]


@pytest.mark.parametrize(
    ("space", "observation", "expected"),
    [
        (spaces.Discrete(4), 2, [0, 0, 1, 0]),
        (spaces.Discrete(3, start=-1), -1, [1, 0, 0]),
        (spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]), [2, 0], [0, 0, 1, 1, 0, 0]),
        (spaces.MultiBinary(2), [1, 0], [1, 0]),
        (image(2), [51, 255], [0.2, 1]),
        (spaces.Box(0, np.float32([800, 2, np.inf])), [200, 2, 7], [-0.5, 2, 7]),
    ],
)
def test_observations_are_encoded_from_their_space(space, observation, expected):
    assert encoded_values(space, observation) == pytest.approx(expected)


def test_category_planes_are_never_magnitudes():
    plane = np.zeros((4, 4), np.uint8)
    plane[0, :2] = 3, 1
    values = encoded_values(spaces.MultiDiscrete(np.full((4, 4), 4), np.uint8), plane)
    assert values[:9].tolist() == [0, 0, 1, 1, 0, 0, 0, 0, 0]
    many = dense(Task(spaces.MultiDiscrete(np.full((4, 4), 200), np.uint8), 2))
    assert any(isinstance(layer, keras.layers.Embedding) for layer in many.layers)


def kernels(model):
    return [tuple(layer.weights[0].shape) for layer in model.layers if layer.weights]


def test_cnn_is_the_nature_network_at_84_pixels():
    assert kernels(cnn(Task(image(84, 84), 2, window_length=4))) == [
        (8, 8, 4, 32), (4, 4, 32, 64), (3, 3, 64, 64), (3136, 512), (512, 2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("space", "shape"),
    [
        (image(4, 84, 80), (84, 80, 8)),
        (image(3, 64, 64), (64, 64, 6)),
        (image(5, 5, 16), (5, 5, 32)),
        (spaces.MultiDiscrete(np.full((6, 7, 2), 3)), (6, 7, 8)),
        (image(100, 3), None),
    ],
)
def test_images_come_out_channels_last(space, shape):
    images = encode(Task(space, 2, window_length=2)).images
    assert [each.shape[1:] for each in images.values()] == ([shape] if shape else [])


def test_cnn_lstm_can_be_sized_as_in_the_article():
    convolutions = [(64, 5, 1), (128, 3, 1), (256, 3, 1)]
    model = cnn_lstm(Task(image(64, 64), 13), convolutions, (256,), 256, pooling=True, dropout=0.3)
    assert kernels(model) == [
        (5, 5, 1, 64), (3, 3, 64, 128), (3, 3, 128, 256), (9216, 256), (256, 1024), (256, 13),
    ]  # fmt: skip


@pytest.mark.parametrize("side", [4, 10, 33, 64])
def test_cnn_takes_images_of_any_size(side):
    assert cnn(Task(image(side, side + 1, 3), 5)).outputs[0].shape == (None, 5)


def test_fully_conv_lays_out_plain_commands_then_each_command_by_rows():
    """A blip at one pixel moves that pixel's Q-values and not those far from it."""
    keras.utils.set_random_seed(0)
    space = spaces.Dict(screen=image(63, 62), minimap=image(9, 9))
    model = fully_conv(Task(space, 3 + 2 * 63 * 62 + 81, 1, {"screen": 2, "minimap": 1}))
    screens = np.zeros((2, 1, 63, 62), np.uint8)
    screens[1, 0, 10, 50] = 255
    plain, blipped = model([np.zeros((2, 1, 9, 9), np.uint8), screens]).numpy()
    for change in (blipped - plain)[3:-81].reshape(2, 63, 62):
        # The summary of the whole image moves all 4x4 blocks alike, so compare blocks.
        far = change[40:44, 20:24]
        assert change[48:52, 8:12] == pytest.approx(far, abs=1e-8)
        assert change[8:12, 48:52] != pytest.approx(far, abs=1e-5)


@pytest.mark.parametrize("builder", [cnn, cnn_lstm, fully_conv])
def test_with_no_image_a_builder_keeps_its_dense_layers(builder):
    model = builder(Task(spaces.Box(-1, 1, (4,)), 2), hidden_units=(7,))
    assert [layer.units for layer in model.layers if type(layer).__name__ == "Dense"] == [7, 2]


@pytest.mark.parametrize("builder", [dense, cnn, cnn_lstm, fully_conv])
def test_every_builder_duels_and_saves_with_stock_layers_only(builder, tmp_path):
    space = spaces.Dict(
        screen_kind=spaces.MultiDiscrete(np.full((8, 8), 3), np.uint8),
        screen_health=image(8, 8),
        player=spaces.Box(0, np.float32([100, 1])),
    )
    advantages = builder(Task(space, 66, window_length=2, spatial_commands={"screen": 1}))
    check_linear_head(advantages)
    dueling(advantages, "max").save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    rng = np.random.default_rng(0)
    inputs = [
        rng.integers(3, size=(5, *each.shape[1:])).astype(each.dtype) for each in loaded.inputs
    ]
    q_values, raw = (keras.tree.flatten(model(inputs))[0].numpy() for model in (loaded, advantages))
    assert q_values == pytest.approx(raw - raw.max(axis=1, keepdims=True), abs=1e-5)
    assert not any(type(layer).__module__.startswith("sc2agent") for layer in loaded.layers)
