import numpy as np
import pytest
from gymnasium import spaces

from processors import (
    FeatureLayer,
    FeatureLayerProcessor,
    MultiInputProcessor,
    PixelProcessor,
    Processor,
    WhiteningNormalizerProcessor,
)
from sc2agent.core.errors import UsageError
from sc2agent.core.processor import overrides
from sc2agent.core.trees import stack


class Cropping(Processor):
    def process_observation(self, observation):
        return observation[:2]


def test_only_overridden_hooks_count():
    processor = Cropping()
    assert overrides(processor, Processor, "process_reward", "process_observation")
    assert not overrides(processor, Processor, "process_reward")
    processor.process_reward = np.sign
    assert overrides(processor, Processor, "process_reward")
    assert processor.process_step([1, 2, 3], 7, False, {"a": 1}) == ([1, 2], 1, False, {"a": 1})


def test_the_processed_space_is_told_from_a_sample():
    space = spaces.Box(0, 255, (5, 3), np.uint8)
    assert Processor().process_space(space) == space
    assert Cropping().process_space(space) == spaces.Box(0, 255, (2, 3), np.uint8)


def test_the_processed_space_may_have_parts():
    class Splitting(Processor):
        def process_observation(self, observation):
            return {"top": observation[:2], "rest": (observation[2] / 255, observation[3])}

    space = Splitting().process_space(spaces.Box(0, 255, (5, 3), np.uint8))
    assert space["top"] == spaces.Box(0, 255, (2, 3), np.uint8)
    assert [(part.shape, part.dtype) for part in space["rest"]] == [
        ((3,), "float32"),
        ((3,), "uint8"),
    ]


def test_pixels_are_averaged_made_grey_and_stay_bytes():
    frame = np.zeros((4, 6, 3), np.uint8)
    frame[:2, :2], frame[2, 4:] = (255, 0, 0), 200
    processor = PixelProcessor((2, 3))
    small = processor.process_observation(frame)
    assert (small.tolist(), small.dtype) == ([[76, 0, 0], [0, 0, 100]], np.uint8)
    assert small in processor.process_space(spaces.Box(0, 255, frame.shape, np.uint8))
    assert PixelProcessor(2, grey=False).process_observation(frame).shape == (2, 2, 3)
    with pytest.raises(UsageError, match="byte images"):
        processor.process_observation(frame / 255)


def test_feature_layers_renumber_categories_and_scale_magnitudes():
    layers = [FeatureLayer("unit_type", (48, 317)), FeatureLayer("hit_points", scale=100)]
    processor = FeatureLayerProcessor({"screen": layers})
    screen = np.array([[[0, 48], [317, 9]], [[0, 1], [50, 4000]]], np.int16)
    packed = processor.process_observation({"screen": screen, "player": np.array([0, 999])})
    assert packed["screen_unit_type"].tolist() == [[0, 1], [2, 0]]
    assert packed["screen_hit_points"].tolist() == [[0, 3], [128, 255]]
    assert packed["player"] == pytest.approx([0, 1])
    raw = spaces.Dict(screen=spaces.Box(0, 9, screen.shape), player=spaces.Box(0, 9, (2,)))
    space = processor.process_space(raw)
    assert packed in space
    assert isinstance(space["screen_unit_type"], spaces.MultiDiscrete)


def test_multi_input_gives_a_batch_per_input():
    processor, observation = MultiInputProcessor(2), [[1, 2], [3, 4]]
    for stored in (processor.process_observation(observation), observation):
        inputs = processor.process_state_batch(stack([stack([stored])]))
        assert [each.tolist() for each in inputs] == [[[[1, 2]]], [[[3, 4]]]]
    with pytest.raises(UsageError, match="nb_inputs=2"):
        processor.process_observation([1, 2, 3])


def test_whitening_equals_the_statistics_of_everything_seen():
    data = np.random.default_rng(0).normal([5, -3, 1], [2, 0.5, 0], (200, 1, 3))
    processor = WhiteningNormalizerProcessor()
    for batch in np.split(data, [1, 30, 31]):
        processor.process_state_batch(batch)
    processor.training = False
    processor.process_state_batch(data * 100)
    white = processor.process_state_batch(data)
    assert white.mean(axis=0)[0] == pytest.approx([0, 0, 0], abs=1e-6)
    assert white.std(axis=0)[0] == pytest.approx([1, 1, 0], abs=1e-6)
