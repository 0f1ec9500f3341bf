"""A minigame's picture with the player's choice on it, at each step and between steps."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.picture.canvas import BAR, MARGIN, TEXT, WIDTH, Canvas
from sc2agent.starcraft.picture.captions import spaced
from sc2agent.starcraft.picture.figures import size_of
from sc2agent.starcraft.picture.painter import Painter
from sc2agent.starcraft.picture.story import by_tag
from sc2agent.starcraft.units.record import NO_TAG
from sc2agent.viz import minigames, orders
from sc2agent.viz.action_names import names_of
from sc2agent.viz.camera import Decision
from sc2agent.viz.panel import CHOSEN

_WORDS_SIZE = 11


class Choice(NamedTuple):
    """A decision, as it is drawn."""

    words: str = ""
    maps: Sequence[minigames.QMap] = ()
    point: complex | None = None
    orders: Sequence[orders.Order] = ()
    ringed: int = NO_TAG
    """The unit whose values the panel shows."""
    whose: str = ""
    """The same in words."""


class Stage:
    def __init__(self, games: Minigames, height: int, is_sketch: bool) -> None:
        self._games, self._names = games, names_of(games)
        self._painter = Painter(games.minigame, height, games.units is not None, is_sketch)
        self._earlier = self.choice = Choice()

    def look(self, decision: Decision | None) -> None:
        self._painter.look(self._games.engine, 0)
        self._earlier, self.choice = self.choice, self._read(decision) if decision else Choice()

    @property
    def has_moved(self) -> bool:
        """Whether the last two looks are of one episode, so that there are pictures between."""
        return self._painter.story.before is not self._painter.story.now

    def paint(self, share: float = 1) -> Image.Image:
        """That share of the way from the look before, whose choice is being carried out."""
        story, choice = self._painter.story, self.choice if share >= 1 else self._earlier
        screen = (story.now if share >= 1 else story.before).screen
        under = partial(minigames.paint_maps, maps=choice.maps, screen=screen)
        return self._painter.paint(share, under, partial(self._mark, choice=choice, share=share))

    def _read(self, decision: Decision) -> Choice:
        games = self._games
        if games.units:
            given, first = orders.new_orders(games, decision), int(games.units.marks[0, 0]["tag"])
            unit = by_tag(self._painter.story.now.units).get(first)
            whose = f"ringed {spaced(unit.name) or 'unit'}" if unit else ""
            return Choice(orders.tally(given), orders=given, ringed=first, whose=whose)
        command = np.searchsorted(games.action_set.starts, decision.action, "right") - 1
        point = minigames.chosen_point(games, decision.action, self._painter.story.now.screen)
        return Choice(self._names[command], minigames.q_maps(games, decision), point)

    def _mark(self, canvas: Canvas, choice: Choice, share: float) -> None:
        units = by_tag(self._painter.story.units_at(share))
        for order in choice.orders:
            orders.paint_order(canvas, order, units)
        if unit := units.get(choice.ringed):
            canvas.ring(canvas.spot(unit.place), size_of(canvas, unit) + 4.5, "#ffffff", 1.3)
        if choice.point is not None:
            canvas.cross_hair(canvas.spot(canvas.within(choice.point)), 7, "#ffffff")
        if choice.words:
            half = complex(canvas.measure(choice.words, _WORDS_SIZE) / 2, 0)
            middle = complex(WIDTH / 2, BAR + MARGIN / 2 - 1)
            canvas.box(middle - half - 8 - 7.5j, middle + half + 8 + 7.5j, CHOSEN, 7)
            canvas.write(choice.words, middle - half, _WORDS_SIZE, TEXT)
