"""GIF and MP4 files hold the frames that they were given."""

import io

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from sc2agent.viz.clips import Gif, Mp4


def written(kind, frames, seconds):
    clip = kind(file := io.BytesIO())
    for frame, stay in zip(frames, seconds, strict=True):
        clip.show(Image.fromarray(frame), stay)
    clip.close()
    file.seek(0)
    return file


@pytest.mark.parametrize("seed", range(3))
def test_a_gif_shows_colours_that_come_late_and_leaves_no_trails(seed):
    rng = np.random.default_rng(seed)
    sky = np.linspace((0, 20, 60), (90, 130, 250), 48).astype(np.uint8)[:, None].repeat(64, 1)
    frames = [sky.copy() for _ in range(12)]
    for frame in frames[1:-2]:
        top, left = rng.integers(36, size=2)
        frame[top : top + 12, left : left + 12] = rng.integers(256, size=3)
    gif = Image.open(written(Gif, frames, [1 / 15] * 12))
    read = [(np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    pictures, durations = zip(*read, strict=True)
    assert np.abs(np.array(pictures, int) - frames).max() < 12
    np.testing.assert_array_equal(pictures[0], pictures[-1])
    assert (sum(durations), gif.info["loop"]) == (800, 0)


def test_a_gif_survives_more_colours_than_it_can_hold():
    blocks = np.random.default_rng(0).integers(256, size=(3, 20, 20, 3), dtype=np.uint8)
    frames = blocks.repeat(8, 1).repeat(8, 2)
    gif = Image.open(written(Gif, frames, [0.1] * 3))
    gif.seek(2)
    assert np.abs(np.array(gif.convert("RGB"), int) - frames[2]).mean() < 15


def test_an_mp4_keeps_the_order_and_the_pauses():
    frames = [np.full((32, 48, 3), shade, np.uint8) for shade in (20, 120, 220)]
    with av.open(written(Mp4, frames, [0.1, 0.3, 0.1])) as container:
        read = [(f.time, f.to_ndarray(format="rgb24").mean()) for f in container.decode(video=0)]
    times, shades = zip(*read, strict=True)
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert shades == pytest.approx([20, 120, 120, 120, 220], abs=4)
