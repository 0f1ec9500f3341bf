"""Scripts for the combat maps."""

import itertools

import numpy as np

from sc2agent.starcraft.layers import HOSTILE, NEUTRAL, VISIBLE
from sc2agent.starcraft.minigames import MAP_SIZE, SCREEN_WIDTH
from sc2agent.starcraft.scripts.seat import Moves, Seat, closest, middle, pixels_of

_EDGE_MARGIN = 1
_CAMERA_PERIOD = 8
_SAFE_DISTANCE = 7.0
_FLANK_STANDOFF, _FLANK_RADIUS = 3.0, 1.5
_FLANK_LOOPS, _ENGAGEMENT_LOOPS = 160, 64


def _is_new_wave(seat: Seat) -> bool:
    """The enemies are unhurt and far away."""
    enemies = seat.screen["player_relative"] == HOSTILE
    if not enemies.any() or seat.screen["unit_hit_points_ratio"][enemies].min() < 255:
        return False
    nearest = np.linalg.norm(pixels_of(enemies) - seat.origin(), axis=1).min()
    return bool(nearest > _SAFE_DISTANCE * len(enemies) / SCREEN_WIDTH)


def _flank(seat: Seat) -> Moves:
    """Walks to the edge that lies farther from the enemies' line, just short of its end."""
    scale = len(seat.screen["selected"]) / SCREEN_WIDTH
    enemy_x, enemy_y = middle(seat.screen["player_relative"] == HOSTILE)
    playable, screen_top = seat.minigame.playable, seat.minigame.camera[1] + SCREEN_WIDTH / 2
    edges = (screen_top - playable.top) * scale, (screen_top - playable.bottom) * scale
    goal_x = enemy_x + _FLANK_STANDOFF * scale * np.sign(seat.origin()[0] - enemy_x)
    goal = np.array([goal_x, max(edges, key=lambda edge: abs(edge - enemy_y))])
    deadline = seat.game_loop + _FLANK_LOOPS
    while seat.game_loop < deadline:
        if np.linalg.norm(goal - seat.origin()) < _FLANK_RADIUS * scale:
            break
        yield seat.click("Move_screen", goal)


def defeat_roaches(seat: Seat) -> Moves:
    """Meets each wave from the end of its line, and focuses fire on the weakest enemy."""
    next_look = 0
    while True:
        if seat.game_loop >= next_look and _is_new_wave(seat):
            yield from _flank(seat)
            next_look = seat.game_loop + _ENGAGEMENT_LOOPS
        yield seat.aim("Attack_screen", "weakest_enemy")


def defeat_zerglings_and_banelings(seat: Seat) -> Moves:
    """Focuses fire on the weakest enemy."""
    while True:
        yield seat.aim("Attack_screen", "weakest_enemy")


def find_and_defeat_zerglings(seat: Seat) -> Moves:
    """Attacks towards the nearest enemy or pickup on the minimap, or else unseen ground."""
    size = len(seat.minimap["selected"])
    left, bottom, right, top = seat.minigame.playable
    centres = (np.arange(size) + 0.5) * MAP_SIZE / size
    x, y = centres, MAP_SIZE - centres[:, None]
    inland = (np.minimum(x - left, right - x) > _EDGE_MARGIN) & (
        np.minimum(y - bottom, top - y) > _EDGE_MARGIN
    )
    unseen, sighted = inland.copy(), np.zeros_like(inland)
    for step in itertools.count():
        hidden = seat.minimap["visibility_map"] != VISIBLE
        quarry = np.isin(seat.minimap["player_relative"], (HOSTILE, NEUTRAL))
        sighted = sighted & hidden | quarry
        unseen &= hidden
        if not (unseen | sighted).any():
            unseen = inland & hidden
        goals = pixels_of(quarry if quarry.any() else unseen | sighted)
        if step % _CAMERA_PERIOD == _CAMERA_PERIOD - 1 or not len(goals):
            yield seat.aim("move_camera", "selected")
        else:
            yield seat.click("Attack_minimap", closest(goals, seat.origin("minimap")))


def hallucinice(seat: Seat) -> Moves:
    """Casts Archons to draw the Hellions' fire, and attacks behind them."""
    while True:
        yield seat.do("Hallucination_Archon_quick") or seat.aim("Attack_screen", "nearest_enemy")
