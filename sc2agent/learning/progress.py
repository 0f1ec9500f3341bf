"""What the parts of one agent must agree on."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Progress:
    rng: np.random.Generator
    """For the choice of actions."""
    step: int = 0
    """Decisions trained on so far, counted over all games."""
    training: bool = False
