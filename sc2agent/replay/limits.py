"""The shortest replay that can serve a sample. It loads no kernels, so commands can ask early."""

from sc2agent.core.errors import UsageError


def check_long_enough(limit: int, games: int, window_length: int, later_steps: int) -> None:
    """`later_steps` is how far a sample runs past its first window."""
    least = games * (window_length + later_steps + 1)
    if limit < least:
        raise UsageError(
            f"{games:,} games need a replay of at least {least:,} frames, not {limit:,}. "
            "Raise --memory_limit, or lower --num_envs or --n_step."
        )
