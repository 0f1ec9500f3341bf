"""From a scene to a frame: the game, any maps over it, and the panel beside it."""

from PIL import Image, ImageDraw

from arcade_envs.pixels import Pixels
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.spaces import spatial_commands
from sc2agent.starcraft.env import Minigames
from sc2agent.viz import minigames, orders
from sc2agent.viz.camera import Scene
from sc2agent.viz.panel import (
    BACKDROP,
    HEIGHT,
    TEXT,
    Command,
    Panel,
    font,
    height_for,
    score_text,
)

_ACTION_NAMES = {
    "Snake": ("straight on", "turn right", "turn left"),
    "FlappyBird": ("glide", "flap"),
    "Jet": ("stay", "up", "down", "forward", "back"),
}
_WIDEST = 2  # a game's width over the frame's height


def _commands(env: str, games: GameBatch) -> list[Command]:
    if isinstance(games, Minigames):
        starts = (games.units.space if games.units else games.action_set).starts
        return list(map(Command, games.action_names, starts.tolist(), strict=True))
    first, count = int(getattr(games.action_space, "start", 0)), int(games.action_space.n)
    names = _ACTION_NAMES.get(env) or [f"action {first + index}" for index in range(count)]
    return list(map(Command, names, range(count), strict=True))


class Composer:
    """Makes frames of one size, with even sides, as video needs."""

    def __init__(
        self, env: str, player: str, games: GameBatch, usual_height: int, height: int | None = None
    ) -> None:
        """With no `height`, a long list of actions makes frames higher than usual."""
        inner = getattr(games, "own", None)  # Our game, under wrappers that leave its actions be.
        games = inner[0] if inner and inner[0].action_space is games.action_space else games
        commands = _commands(env, games)
        needed = height_for(len(commands), len(spatial_commands(games.action_space)))
        height = height or round(usual_height * needed / HEIGHT)
        self._games, self._height = games, height + height % 2
        subtitle = f"{games.engine_label} | {player}" if games.engine_label else player
        self._panel = Panel(env, subtitle, commands, needed, self._height / needed)
        self._game_size: tuple[int, int] | None = None

    def draw_game(self, is_sketch: bool = False) -> Pixels:
        if isinstance(self._games, Minigames):
            return minigames.paint(self._games, self._height, is_sketch)
        return self._games.render(0)

    def compose(self, scene: Scene) -> Image.Image:
        picture, maps = Image.fromarray(scene.picture), []
        if isinstance(self._games, Minigames) and self._games.units:
            if not scene.ending:
                orders.overlay(picture, self._games, scene.decision)
            scene = scene._replace(decision=orders.first_unit(scene.decision))
        elif isinstance(self._games, Minigames) and not scene.ending:
            maps = minigames.q_maps(self._games, scene.decision)
            minigames.overlay(picture, self._games, maps)
        picture = self._fit(picture)
        if scene.ending:
            self._announce(picture, f"{scene.ending}. Score {score_text(scene.score)}")
        panel = self._panel.draw(scene, maps)
        width = picture.width + panel.width
        frame = Image.new("RGB", (width + width % 2, self._height), BACKDROP)
        frame.paste(picture, (0, (self._height - picture.height) // 2))
        frame.paste(panel, (picture.width, 0))
        return frame

    def _fit(self, picture: Image.Image) -> Image.Image:
        if not self._game_size:
            zoom = self._height / max(picture.height, picture.width / _WIDEST)
            self._game_size = round(picture.width * zoom) or 1, round(picture.height * zoom) or 1
        return picture.resize(self._game_size, Image.Resampling.HAMMING)

    def _announce(self, picture: Image.Image, text: str) -> None:
        size = min(22 * self._height / HEIGHT, picture.width / 14)
        pen, middle = ImageDraw.Draw(picture, "RGBA"), picture.height / 2
        pen.rectangle((0, middle - 1.3 * size, picture.width, middle + 1.3 * size), BACKDROP + "c8")
        pen.text((picture.width / 2, middle), text, TEXT, font(max(size, 1)), "mm")
