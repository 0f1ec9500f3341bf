"""`sc2agent watch`: show an agent and what it thinks, in a window or as a GIF or MP4."""

from functools import partial

from absl import flags

from sc2agent.cli import who_plays
from sc2agent.experiment import flagfiles
from sc2agent.experiment.setting_flags import define, real_number, whole_number
from sc2agent.viz import pacing

_PASSED_ON = ("out", "seconds", "nb_episodes", "speed", "skip", "height", "fps", "seed")


def run(arguments: list[str]) -> int:
    values = _define_flags()
    with flagfiles.tracing_to_files(flagfiles.parse(values, arguments)):
        print(who_plays.load(values).watch(**{name: values[name].value for name in _PASSED_ON}))
    return 0


def _define_flags() -> flags.FlagValues:
    flag_values = who_plays.define_flags()
    text = "Write a clip to this .gif or .mp4 file, in place of opening a window."
    flags.DEFINE_string("out", "", text, flag_values)
    text = f"How long to show. Default: {pacing.CLIP_SECONDS} for a clip with no --nb_episodes."
    define(flag_values, "seconds", None, text, partial(real_number, low=0.1, high=1e6))
    text = "End after this many episodes."
    define(flag_values, "nb_episodes", None, text, partial(whole_number, low=1))
    faster = ", ".join(f"{speed} for {name}" for name, speed in pacing.CLIP_SPEEDS.items())
    text = f"Times the game's own pace. Default: 1, but in a clip {faster}."
    define(flag_values, "speed", None, text, partial(real_number, low=0.01, high=10_000))
    define(flag_values, "skip", 0, "Game steps to play before showing any.", whole_number)
    text = (
        f"In pixels. Default: {pacing.CLIP_HEIGHT} for a clip and {pacing.WINDOW_HEIGHT} for a "
        "window, or more for a long list of actions."
    )
    define(flag_values, "height", None, text, partial(whole_number, low=160, high=2160))
    text = (
        f"Most frames a second; steps between them are not drawn. Default: {pacing.MINIGAME_FPS} "
        f"for a minigame, else {pacing.GIF_FPS} for a GIF, else {pacing.SMOOTH_FPS}."
    )
    define(flag_values, "fps", None, text, partial(whole_number, low=1, high=50))
    return flag_values
