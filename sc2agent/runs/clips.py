"""Filming a player, for `sc2agent watch` and for the clip that ends a run."""

import dataclasses
import io
import sys
import time
import warnings
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from sc2agent.core.errors import UsageError
from sc2agent.core.from_gymnasium import count_actions
from sc2agent.core.game_batch import GameBatch
from sc2agent.runs.games import BUILT_IN_IDS, make_games
from sc2agent.runs.scoring import score_player
from sc2agent.runs.settings import Settings
from sc2agent.watch.camera import Camera, Cut, Listener, Pace, Scene
from sc2agent.watch.clips import Gif
from sc2agent.watch.frames import Composer
from sc2agent.watch.gymnasium_games import DrawnGames, options_for_drawing

ENDLESS = 10**9
"""More episodes than anyone will watch."""
_LOGGED_HEIGHT, _LOGGED_FPS, _LOGGED_SECONDS = 240, 10, 6
_LOGGING_ALLOWANCE = 0.5  # seconds of the run's time, after which the clip is cut short


def make_drawn_game(settings: Settings, like: GameBatch | None = None) -> GameBatch:
    """A batch of one that can `render`. `like` is any batch of the game, if one is at hand."""
    if settings.env in BUILT_IN_IDS:
        return make_games(settings, 1)
    if like is None:
        with closing(make_games(settings, 1)) as plain:
            count_actions(plain)
            return make_drawn_game(settings, plain)
    options = settings.env_option | options_for_drawing(settings.env, like)
    games: Any = make_games(dataclasses.replace(settings, env_option=options), 1)
    return DrawnGames(games.envs)


def film(
    player: Any, games: GameBatch, settings: Settings, camera: Camera, nb_episodes: int, seed: int
) -> None:
    """Plays the episodes that `test` gives this seed, until they end or the camera cuts."""
    if not isinstance(player, str):
        camera.listener = player.test_policy = Listener(player.test_policy)
    try:
        with suppress(Cut):
            score_player(player, games, settings, nb_episodes, seed, [camera])
    finally:
        if camera.listener:
            player.test_policy = camera.listener.policy


def log_clip(agent: Any, settings: Settings, like: GameBatch, log_dir: Path) -> None:
    """Adds a short GIF of the agent to TensorBoard, played on a game of its own.

    `like` is any batch of the run's game. A failure costs the clip, and never the run.
    """
    if settings.engine != "sim":
        return  # The real game takes long to launch.
    try:
        with warnings.catch_warnings(action="ignore"):
            _write_event(log_dir, agent.step, _logged_clip(agent, settings, like))
    except UsageError:
        pass  # The game cannot be drawn. `sc2agent watch` says why.
    except Exception as error:  # A user's render() may raise anything.
        print(f"Note: TensorBoard gets no clip of this run: {error}", file=sys.stderr)


def _logged_clip(agent: Any, settings: Settings, like: GameBatch) -> Summary.Image:
    deadline = time.monotonic() + _LOGGING_ALLOWANCE
    with closing(make_drawn_game(settings, like)) as games:
        gif, image = Gif(file := io.BytesIO()), Summary.Image(colorspace=3)
        composer = Composer(settings.env, "best agent", games, _LOGGED_HEIGHT)

        def show(scene: Scene, seconds: float) -> None:
            gif.show(frame := composer.compose(scene), seconds)
            image.width, image.height = frame.size
            if time.monotonic() > deadline:
                raise Cut

        draw = partial(composer.draw_game, is_sketch=True)
        pace = Pace.of(games.render_fps, _LOGGED_FPS)
        camera = Camera(games, draw, show, pace, _LOGGED_SECONDS)
        film(agent, games, settings, camera, ENDLESS, settings.seed)
    gif.close()
    image.encoded_image_string = file.getvalue()
    return image


def _write_event(log_dir: Path, step: int, image: Summary.Image) -> None:
    """Named as the curves' files are, so that a run that continues drops it with their tails."""
    now, summary = time.time(), Summary(value=[Summary.Value(tag="best_agent", image=image)])
    with (log_dir / f"events.out.tfevents.{now:.6f}.sc2agent").open("xb") as file:
        for content in ({"file_version": "brain.Event:2"}, {"step": step, "summary": summary}):
            RecordWriter(file).write(Event(wall_time=now, **content).SerializeToString())
