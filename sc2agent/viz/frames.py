"""From a scene to a frame: the game, and the panel beside it."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from arcade_envs.pixels import Pixels
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.spaces import spatial_commands
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.picture.canvas import BACKDROP, TEXT, font
from sc2agent.viz import orders
from sc2agent.viz.action_names import names_of
from sc2agent.viz.camera import Decision, Pace, Scene
from sc2agent.viz.panel import HEIGHT, Command, Panel, height_for, score_text
from sc2agent.viz.stage import Choice, Stage

_WIDEST = 2  # a game's width over the frame's height
_SHARP_ZOOM = 2
"""A picture that grows this much keeps square pixels."""


def _commands(games: GameBatch) -> list[Command]:
    names = names_of(games)
    starts = np.arange(len(names))
    if isinstance(games, Minigames):
        starts = (games.units.space if games.units else games.action_set).starts
    return list(map(Command, names, starts.tolist(), strict=True))


class Composer:
    """Makes frames of one size, with even sides, as video needs."""

    def __init__(
        self,
        env: str,
        player: str,
        games: GameBatch,
        usual_height: int,
        height: int | None = None,
        is_sketch: bool = False,
    ) -> None:
        """With no `height`, a long list of actions makes frames higher than usual."""
        inner = getattr(games, "own", None)  # Our game, under wrappers that leave its actions be.
        games = inner[0] if inner and inner[0].action_space is games.action_space else games
        commands = _commands(games)
        needed = height_for(len(commands), len(spatial_commands(games.action_space)))
        height = height or round(usual_height * needed / HEIGHT)
        self._games, self._height = games, height + height % 2
        self._stage = (
            Stage(games, self._height, is_sketch) if isinstance(games, Minigames) else None
        )
        subtitle = f"{games.engine_label} | {player}" if games.engine_label else player
        self._panel = Panel(env, subtitle, commands, needed, self._height / needed)
        self._game_size: tuple[int, int] | None = None
        self._latest: Image.Image | None = None

    def draw_game(self, decision: Decision | None) -> Pixels:
        if not self._stage:
            return self._games.render(0)
        self._stage.look(decision)
        return np.asarray(self._stage.paint())

    def lead_up_to(
        self, scene: Scene, seconds: float, pace: Pace
    ) -> Iterator[tuple[Image.Image, float]]:
        """The scene's frame, after any that move a minigame towards it, and each one's stay."""
        earlier, frame = self._latest, self.compose(scene)
        self._latest, stay = frame, pace.frame_seconds / pace.parts
        for part in range(1, pace.parts if self._stage else 1):
            between = frame
            if self._stage and self._stage.has_moved and earlier:
                (between := earlier.copy()).paste(self._stage.paint(part / pace.parts))
            yield between, stay
            seconds -= stay
        yield frame, max(seconds, stay)

    def compose(self, scene: Scene) -> Image.Image:
        picture = self._fit(Image.fromarray(scene.picture))
        if scene.ending:
            self._announce(picture, f"{scene.ending}. Score {score_text(scene.score)}")
        if np.ndim(scene.decision.action):
            scene = scene._replace(decision=orders.first_unit(scene.decision))
        choice = self._stage.choice if self._stage else Choice()
        panel = self._panel.draw(scene, choice.maps, choice.whose)
        width = picture.width + panel.width
        frame = Image.new("RGB", (width + width % 2, self._height), BACKDROP)
        frame.paste(picture, (0, (self._height - picture.height) // 2))
        frame.paste(panel, (picture.width, 0))
        return frame

    def _fit(self, picture: Image.Image) -> Image.Image:
        if not self._game_size:
            zoom = self._height / max(picture.height, picture.width / _WIDEST)
            self._game_size = round(picture.width * zoom) or 1, round(picture.height * zoom) or 1
        is_small = self._game_size[1] >= _SHARP_ZOOM * picture.height
        resampling = Image.Resampling.NEAREST if is_small else Image.Resampling.HAMMING
        return picture.resize(self._game_size, resampling)

    def _announce(self, picture: Image.Image, text: str) -> None:
        size = min(22 * self._height / HEIGHT, picture.width / 14)
        pen, middle = ImageDraw.Draw(picture, "RGBA"), picture.height / 2
        pen.rectangle((0, middle - 1.3 * size, picture.width, middle + 1.3 * size), BACKDROP + "c8")
        pen.text((picture.width / 2, middle), text, TEXT, font(max(size, 1)), "mm")
