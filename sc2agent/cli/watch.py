"""`sc2agent watch`: show an agent and what it thinks, in a window or as a GIF or MP4."""

import math
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from sc2agent.cli import agent_choice, flagfiles
from sc2agent.cli.agent_choice import AgentChoice
from sc2agent.cli.setting_flags import define, real_number, whole_number
from sc2agent.core import files
from sc2agent.core.errors import UsageError
from sc2agent.runs.games import MINIGAME_IDS, title_of

if TYPE_CHECKING:
    from sc2agent.watch.clips import Screen

_CLIP_SECONDS = 8
_CLIP_SPEEDS = {"Snake": 3, "CollectMineralsAndGas": 11, "BuildMarines": 23}
"""Games in which little happens in that time. The minigames' clips span a whole episode."""
_CLIP_HEIGHT, _WINDOW_HEIGHT = 320, 600
_MINIGAME_FPS, _GIF_FPS, _SMOOTH_FPS = 10, 20, 30


def run(arguments: list[str]) -> int:
    flag_values = _define_flags()
    given = flagfiles.read(flag_values, arguments)
    flagfiles.apply(flag_values, given)
    with flagfiles.tracing_to_files(given):
        _watch(AgentChoice(flag_values, given), flag_values)
    return 0


def _define_flags() -> flags.FlagValues:
    flag_values = agent_choice.define_flags()
    text = "Write a clip to this .gif or .mp4 file, in place of opening a window."
    flags.DEFINE_string("out", "", text, flag_values)
    text = f"How long to show. Default: {_CLIP_SECONDS} for a clip, unless --nb_episodes is given."
    define(flag_values, "seconds", None, text, partial(real_number, low=0.1, high=1e6))
    text = "End after this many episodes."
    define(flag_values, "nb_episodes", None, text, partial(whole_number, low=1))
    faster = ", ".join(f"{speed} for {name}" for name, speed in _CLIP_SPEEDS.items())
    text = f"Times the game's own pace. Default: 1, but in a clip {faster}."
    define(flag_values, "speed", None, text, partial(real_number, low=0.01, high=10_000))
    define(flag_values, "skip", 0, "Game steps to play before showing any.", whole_number)
    text = (
        f"In pixels. Default: {_CLIP_HEIGHT} for a clip and {_WINDOW_HEIGHT} for a window, "
        "or more for a long list of actions."
    )
    define(flag_values, "height", None, text, partial(whole_number, low=160, high=2160))
    text = (
        f"Most frames a second; steps between them are not drawn. Default: {_MINIGAME_FPS} for a "
        f"minigame, else {_GIF_FPS} for a GIF, else {_SMOOTH_FPS}."
    )
    define(flag_values, "fps", None, text, partial(whole_number, low=1, high=50))
    return flag_values


def _watch(choice: AgentChoice, values: flags.FlagValues) -> None:
    from sc2agent.runs.clips import ENDLESS, film, make_drawn_game
    from sc2agent.watch.camera import Camera, Pace, Scene
    from sc2agent.watch.frames import Composer

    settings, out = choice.settings, _clip_path(values.out) if values.out else None
    speed = values.speed or (_CLIP_SPEEDS.get(settings.env, 1) if out else 1)
    seconds = values.seconds or (_CLIP_SECONDS if out and not values.nb_episodes else math.inf)
    fps = values.fps or _usual_fps(settings.env, out)
    label = f"{values.agent} agent" if values.agent else Path(choice.name).resolve().parent.name

    with _screen(out, settings.env) as screen, closing(make_drawn_game(settings)) as games:
        usual_height = _CLIP_HEIGHT if out else _WINDOW_HEIGHT
        composer = Composer(settings.env, label, games, usual_height, values.height)

        def show(scene: Scene, seconds: float) -> None:
            screen.show(composer.compose(scene), seconds)

        pace = Pace.of(games.render_fps * speed, fps)
        camera = Camera(games, composer.draw_game, show, pace, seconds, values.skip)
        nb_episodes = values.nb_episodes or ENDLESS
        film(choice.load(games), games, settings, camera, nb_episodes, values.seed)
        if not camera.seconds and len(camera.scores) == nb_episodes:
            raise UsageError(
                f"The episodes ended within --skip={values.skip} steps, leaving nothing to show. "
                "Lower it, or raise --nb_episodes."
            )
    summary = f"{choice.name} on {title_of(settings, games)}"
    if camera.scores:
        mean = sum(camera.scores) / len(camera.scores)
        summary += f". Episodes finished: {len(camera.scores):,}, with mean score {mean:,.2f}"
    wrote = out and f"Wrote {out} ({camera.seconds:,.1f} s, {out.stat().st_size / 1e3:,.0f} KB) of"
    print(f"{wrote or 'Watched'} {summary}.")


def _usual_fps(env: str, out: Path | None) -> int:
    if env in MINIGAME_IDS:
        return _MINIGAME_FPS
    return _GIF_FPS if out and out.suffix.lower() == ".gif" else _SMOOTH_FPS


def _clip_path(text: str) -> Path:
    path = Path(text).expanduser()
    if path.suffix.lower() not in (".gif", ".mp4") or path.is_dir():
        raise UsageError(f"--out={text} must name a file that ends in .gif or .mp4.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UsageError(f"--out={text} needs a folder {path.parent} that you can write in.")
    return path


@contextmanager
def _screen(out: Path | None, title: str) -> Iterator[Screen]:
    if not out:
        from sc2agent.watch.window import Window

        with closing(Window(title)) as window:
            yield window
        return
    from sc2agent.watch.clips import Gif, Mp4

    writer = Gif if out.suffix.lower() == ".gif" else Mp4
    with files.replacing(out) as draft, draft.open("wb") as file, closing(writer(file)) as clip:
        yield clip
