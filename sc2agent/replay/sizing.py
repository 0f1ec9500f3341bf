"""The least and the most that a replay can hold. No kernels load, so commands can ask early."""

from sc2agent.core.errors import UsageError
from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.core.trees import named_leaves

_BYTES_BESIDE_FRAME = 13


def check_long_enough(limit: int, games: int, window_length: int, later_steps: int) -> None:
    """`later_steps` is how far a sample runs past its first window."""
    least = games * (window_length + later_steps + 1)
    if limit < least:
        raise UsageError(
            f"{games:,} games need a replay of at least {least:,} frames, not {limit:,}. "
            "Raise --memory_limit, or lower --num_envs or --n_step."
        )


def bytes_of_frame(example: Step) -> int:
    large = [*named_leaves(example.observations).values(), example.recurrent_state]
    masks = 0 if example.masks is None else example.masks[0].size // 8 + 1
    return masks + sum(rows[0].nbytes for rows in large if rows is not None)


def replay_needs(limit: int, frame_bytes: int) -> Needs:
    cure = "Lower its limit (--memory_limit), or use smaller observations."
    return {f"A replay of {limit:,} frames": ((_BYTES_BESIDE_FRAME + frame_bytes) * limit, cure)}
