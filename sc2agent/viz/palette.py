"""One palette for a whole GIF, which grows as new colours appear.

A palette for each frame would leave trails where things have moved, and one fixed by the first
frame would lack whatever comes later.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

CLEAR = 0
"""The index that no colour gets."""
_SIZE = 256
_KEY_MASK = 0xFCFCFC  # Colours that agree in six bits of each channel are one colour.
_UNSEEN = 48  # the squared distance within which an entry will do for good
_WORST = 4 * 255**2
_FIRST_PRICE, _DOUBLING = 300, 32
"""The squared error that a new entry must save, and the entries over which that doubles."""


class Palette:
    def __init__(self) -> None:
        self.colours = np.zeros((_SIZE, 3), np.uint8)
        self._count = CLEAR + 1
        self._settled = np.full(_KEY_MASK + 1, CLEAR, np.uint8)

    def index(self, frame: Image.Image) -> NDArray[np.uint8]:
        """Each pixel's entry."""
        pixels = np.frombuffer(frame.tobytes("raw", "RGBX"), np.uint8).reshape(-1, 4)
        keys = pixels.view("<u4")[:, 0] & _KEY_MASK
        indices = self._settled.take(keys)
        if len(rest := np.flatnonzero(indices == CLEAR)):
            new, first, inverse, counts = np.unique_all(keys[rest])
            nearest, errors = self._match(pixels[rest[first], :3].astype(np.float32), counts)
            self._settled[new] = np.where(errors <= _UNSEEN, nearest, CLEAR)
            indices[rest] = nearest[inverse]
        return indices.reshape(frame.height, frame.width)

    def _match(self, colours: NDArray[np.float32], counts: Any) -> tuple[Any, Any]:
        """Each colour's entry and squared error, once those that are worth an entry have one."""
        known = self.colours[: self._count].astype(np.float32)
        distances = (known**2).sum(1) - 2 * np.einsum("ck,kn->cn", colours, known.T.copy())
        distances[:, CLEAR] = np.inf
        nearest, errors = distances.argmin(1), distances.min(1) + (colours**2).sum(1)
        errors = errors.clip(max=_WORST)  # With no entry yet, the commonest colour comes first.
        channels = colours.T.copy()
        while self._count < _SIZE:
            savings = (errors - _UNSEEN) * counts
            if savings[worst := savings.argmax()] < _FIRST_PRICE * 2 ** (self._count / _DOUBLING):
                break
            self.colours[self._count] = colours[worst]
            to_new = ((channels - colours[worst, :, None]) ** 2).sum(0)
            nearest[to_new < errors], errors = self._count, np.minimum(errors, to_new)
            self._count += 1
        return nearest, errors
