"""Pixel observations: grey, resized, and kept as bytes for replay."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from PIL import Image

from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.processor import BatchProcessor
from sc2agent.core.spaces import is_picture


class PixelProcessor(BatchProcessor):
    """Resizes byte images to `size` (one side, or height and width) and makes them grey.

    Frames stay bytes. The model builders scale them; a model of your own needs a Rescaling layer.
    """

    def __init__(self, size: int | tuple[int, int] = 84, grey: bool = True) -> None:
        sides = size if isinstance(size, tuple | list) else (size, size)
        self.height, self.width = (check_count("size", side) for side in sides)
        self.grey = grey

    def process_observations(self, observations: NDArray[np.uint8]) -> NDArray[np.uint8]:
        self._check(observations.shape[1:], observations.dtype)
        return np.stack([self._process(frame) for frame in observations])

    def process_space(self, space: Any) -> spaces.Box:
        self._check(space.shape, space.dtype)
        shape = self._process(np.zeros(space.shape, np.uint8)).shape
        return spaces.Box(0, 255, shape, np.uint8)

    def _process(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        image = Image.fromarray(frame[..., 0] if frame.shape[2:] == (1,) else frame)
        if self.grey:
            image = image.convert("L")
        return np.asarray(image.resize((self.width, self.height), Image.Resampling.BOX))

    @staticmethod
    def _check(shape: Any, dtype: Any) -> None:
        if not is_picture(shape, dtype):
            raise UsageError(
                f"Only byte images (height, width, and 1 or 3 channels) can be resized or made "
                f"grey, and the observation is {dtype} of shape {shape}. Leave that step out."
            )
