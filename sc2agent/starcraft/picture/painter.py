"""One game's pictures, from the ground up."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from sc2agent.starcraft.engine import Engine
from sc2agent.starcraft.minigames import CUSTOM_MAP, Minigame
from sc2agent.starcraft.picture import captions, effects, figures, ground
from sc2agent.starcraft.picture.canvas import HEIGHT, Canvas
from sc2agent.starcraft.picture.sight import look, screen_around
from sc2agent.starcraft.picture.story import Story


class Painter:
    """It shows the whole playable area. Orders `by_unit` use neither camera nor selection."""

    story: Story

    def __init__(
        self,
        minigame: Minigame,
        height: int = HEIGHT,
        by_unit: bool = False,
        is_sketch: bool = False,
    ) -> None:
        self._minigame, self._by_unit, self._is_sketch = minigame, by_unit, is_sketch
        is_custom = minigame.name == CUSTOM_MAP.name
        self._view = screen_around(*minigame.camera) if is_custom else minigame.playable, height

    def look(self, engine: Engine, game: int) -> None:
        def have_died(tags: list[int]) -> list[bool]:
            return engine.have_died(np.full(len(tags), game), np.array(tags, np.int64)).tolist()

        sight = look(engine, game, self._minigame, self._is_sketch)
        if not hasattr(self, "story"):
            self.story = Story(sight)
        self.story.go_on(sight, have_died)

    def paint(
        self,
        share: float = 1,
        under: Callable[[Canvas], None] | None = None,
        over: Callable[[Canvas], None] | None = None,
    ) -> Image.Image:
        """The game that share of the way from the look before to the latest.

        The caller may draw `under` the units, and `over` everything.
        """
        canvas, story = Canvas(*self._view, ground.paving(*self._view)), self.story
        sight = story.now if share >= 1 else story.before
        units, cast = sorted(story.units_at(share), key=figures.depth), story.cast_at(share)
        passings = [(unit, story.loop_at(share) - loop) for unit, loop in story.passings]

        for unit, age in passings:
            effects.paint_remains(canvas, unit, age)
        if sight.visibility:
            ground.paint_fog(canvas, sight.visibility)
        if under:
            under(canvas)
        if sight.effects:
            ground.paint_domes(canvas, sight.effects)
        if self._minigame.camera_moves and not self._by_unit:
            ground.paint_camera(canvas, sight.screen)
        if not self._by_unit:
            figures.paint_selection(canvas, units)
        figures.paint_orders(canvas, units)
        for unit in units:
            figures.paint_body(canvas, unit, story.facing(unit))
        for unit in units:
            figures.paint_gauges(canvas, unit)
        for shooter, victim in story.shots:
            effects.paint_shot(canvas, cast[shooter], cast[victim], share)
        for unit, age in passings:
            effects.paint_burst(canvas, unit, age)
        captions.paint_bar(canvas, sight)
        captions.paint_key(canvas, sight)
        if over:
            over(canvas)
        return canvas.finish()
