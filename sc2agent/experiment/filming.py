"""Filming a player, for `sc2agent watch` and for the clip that ends a run.

The clip that ends a run holds as much of six seconds as can be drawn in half a second, after all
results are saved. A minigame on the screen interface is sketched without shots or orders. The real
StarCraft II and games that cannot be drawn get none.
"""

import dataclasses
import io
import math
import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sc2agent.core import files
from sc2agent.core.errors import UsageError
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import GameBatch
from sc2agent.experiment.environments import BUILT_IN_IDS, MINIGAME_IDS, make_games, title_of
from sc2agent.experiment.scoring import Scores, play
from sc2agent.experiment.settings import Settings
from sc2agent.experiment.suites import suite_of
from sc2agent.viz.camera import Camera, Cut, Listener, Pace, Scene
from sc2agent.viz.clips import Gif, Mp4, Screen
from sc2agent.viz.frames import Composer
from sc2agent.viz.gymnasium_games import DrawnGames, options_for_drawing
from sc2agent.viz.pacing import CLIP_HEIGHT, CLIP_SECONDS, CLIP_SPEEDS, WINDOW_HEIGHT, usual_fps

ENDLESS = 10**9
"""More episodes than anyone will watch."""
_LOGGED_HEIGHT, _LOGGED_FPS, _LOGGED_SECONDS = 240, 10, 6
_LOGGING_ALLOWANCE = 0.5  # seconds of the run's time, after which the clip is cut short


def make_drawn_game(settings: Settings, like: GameBatch | None = None) -> GameBatch:
    """A batch of one that can `render`. `like` is any batch of the game, if one is at hand."""
    if settings.env in BUILT_IN_IDS or ((suite := suite_of(settings.env)) and suite.batch):
        return make_games(settings, 1)
    if like is None:
        with closing(make_games(settings, 1)) as plain:
            count_actions(plain.action_space)
            return make_drawn_game(settings, plain)
    options = settings.env_option | options_for_drawing(settings.env, like)
    games: Any = make_games(dataclasses.replace(settings, env_option=options), 1)
    return DrawnGames(games.envs)


def film(
    player: Any, games: GameBatch, settings: Settings, camera: Camera, nb_episodes: int, seed: int
) -> None:
    """Plays the episodes that `test` gives this seed, until they end or the camera cuts."""
    if not isinstance(player, str):
        listener = Listener(
            player.test_policy, games.action_space.shape, player.rule.samples_its_policy
        )
        camera.listener = player.test_policy = listener
    try:
        with suppress(Cut):
            play(player, games, settings, nb_episodes, seed, observers=[camera])
    finally:
        if camera.listener:
            player.test_policy = camera.listener.policy


def log_clip(agent: Any, settings: Settings, like: GameBatch, curves: Any) -> None:
    """Adds a short GIF of the agent to TensorBoard, played on a game of its own.

    `like` is any batch of the run's game. A failure costs the clip, and never the run.
    """
    if settings.engine != "sim":
        return  # The real game takes long to launch.
    try:
        with warnings.catch_warnings(action="ignore"):
            curves.write_gif("best_agent", *_logged_clip(agent, settings, like))
    except UsageError:
        pass  # The game cannot be drawn. `sc2agent watch` says why.
    except Exception as error:  # A user's render() may raise anything.
        print(f"Note: TensorBoard gets no clip of this run: {error}", file=sys.stderr)


def _logged_clip(agent: Any, settings: Settings, like: GameBatch) -> tuple[bytes, int, int]:
    deadline = time.monotonic() + _LOGGING_ALLOWANCE
    with closing(make_drawn_game(settings, like)) as games:
        gif, size = Gif(file := io.BytesIO()), [0, 0]
        composer = Composer(settings.env, "best agent", games, _LOGGED_HEIGHT, is_sketch=True)

        def show(scene: Scene, seconds: float) -> None:
            gif.show(frame := composer.compose(scene), seconds)
            size[:] = frame.size
            if time.monotonic() > deadline:
                raise Cut

        pace = Pace.of(games.render_fps, _LOGGED_FPS)
        camera = Camera(games, composer.draw_game, show, pace, _LOGGED_SECONDS)
        film(agent, games, settings, camera, ENDLESS, settings.seed)
    gif.close()
    return file.getvalue(), size[0], size[1]


def watch(
    player: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    seconds: float | None = None,
    nb_episodes: int | None = None,
    speed: float | None = None,
    skip: int = 0,
    height: int | None = None,
    fps: int | None = None,
    seed: int = 0,
) -> str:
    """Shows a Player in a window, or writes a clip. Returns a sentence on what was shown."""
    settings, path = player.settings, _clip_path(out) if out else None
    speed = speed or (CLIP_SPEEDS.get(settings.env, 1) if path else 1)
    seconds = seconds or (CLIP_SECONDS if path and not nb_episodes else math.inf)
    fps = fps or usual_fps(settings.env in MINIGAME_IDS, path)

    with _screen(path, settings.env) as screen, closing(make_drawn_game(settings)) as games:
        usual_height = CLIP_HEIGHT if path else WINDOW_HEIGHT
        composer = Composer(settings.env, player.label, games, usual_height, height)
        pace = Pace.of(games.render_fps * speed, fps)

        def show(scene: Scene, seconds: float) -> None:
            for frame, stay in composer.lead_up_to(scene, seconds, pace):
                screen.show(frame, stay)

        camera = Camera(games, composer.draw_game, show, pace, seconds, skip)
        film(player.agent_for(games), games, settings, camera, nb_episodes or ENDLESS, seed)
        if not camera.seconds and len(camera.episodes) == nb_episodes:
            raise UsageError(
                f"The episodes ended within --skip={skip} steps, leaving nothing to show. "
                "Lower it, or raise --nb_episodes."
            )
    summary = f"{player.name} on {title_of(settings, games)}"
    if camera.episodes:
        scores = Scores.of(camera.episodes, settings)
        summary += f". Episodes finished: {len(scores.scores):,}, with mean score {scores}"
    wrote = (
        path and f"Wrote {path} ({camera.seconds:,.1f} s, {path.stat().st_size / 1e3:,.0f} KB) of"
    )
    return f"{wrote or 'Watched'} {summary}."


def _clip_path(out: str | os.PathLike[str]) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".gif", ".mp4") or path.is_dir():
        raise UsageError(f"--out={out} must name a file that ends in .gif or .mp4.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UsageError(f"--out={out} needs a folder {path.parent} that you can write in.")
    return path


@contextmanager
def _screen(out: Path | None, title: str) -> Iterator[Screen]:
    if not out:
        from sc2agent.viz.window import Window

        with closing(Window(title)) as window:
            yield window
        return
    writer = Gif if out.suffix.lower() == ".gif" else Mp4
    with files.replacing(out) as draft, draft.open("wb") as file, closing(writer(file)) as clip:
        yield clip
