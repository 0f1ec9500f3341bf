"""How long, fast and large a showing is unless the user says. `watch --help` reads it too."""

from pathlib import Path

CLIP_SECONDS = 8
CLIP_SPEEDS = {
    "Snake": 3, "CollectMineralsAndGas": 11, "BuildMarines": 23, "DefeatRoaches": 0.5,
    "DefeatZerglingsAndBanelings": 0.5,
}  # fmt: skip
"""Games in which little happens in that time, or too much. An economy's clip spans an episode."""
CLIP_HEIGHT, WINDOW_HEIGHT = 400, 600
MINIGAME_FPS, GIF_FPS, SMOOTH_FPS = 20, 20, 30


def usual_fps(is_minigame: bool, out: Path | None) -> int:
    if is_minigame:
        return MINIGAME_FPS
    return GIF_FPS if out and out.suffix.lower() == ".gif" else SMOOTH_FPS
