"""A minigame's picture tells what happened in the game, and changes nothing in it."""

import itertools

import numpy as np
import pytest

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.layers import HOSTILE, NEUTRAL, SELF
from sc2agent.starcraft.minigames import CUSTOM_MAP, MINIGAMES
from sc2agent.starcraft.picture import figures
from sc2agent.starcraft.picture.canvas import Canvas
from sc2agent.starcraft.picture.looks import LOOKS, look_of
from sc2agent.starcraft.picture.painter import Painter
from sc2agent.starcraft.picture.sight import Sight, Unit, look, name_of
from sc2agent.starcraft.picture.story import Story
from sc2agent.starcraft.sim.kinds import KINDS

ONE = np.ones(1, bool)
KIND = {name_of(kind): kind for kind in KINDS}


def unit(name, side, tag, place, **more):
    return Unit(KIND[name], side, place, KIND[name].radius, tag, **{"life": 45} | more)


def story(before, after, dead=(), loop=8):
    told = Story(Sight("", 0, 0, {}, None, before, None, None))
    told.go_on(told.now._replace(loop=loop, units=after), lambda tags: [t in dead for t in tags])
    return told


def started(name, seed=0, **options):
    games = Minigames(name, **options)
    games.reset(ONE, [seed])
    return games


def test_every_type_has_a_look_of_its_own_and_a_stranger_gets_a_plain_one():
    names = [name for name in KIND if name]
    assert len({LOOKS[name].shapes for name in names}) == len(names)
    small, large = (Unit(KINDS[0], HOSTILE, 0j, radius) for radius in (0.5, 2))
    assert look_of(small) != look_of(large)
    assert figures.portrait(small, 8).getbbox()


def test_shots_go_from_those_who_fired_to_those_who_were_hurt():
    marines = [unit("Marine", SELF, tag, tag * 1j, cooldown=10) for tag in (1, 2)]
    roaches = [unit("Roach", HOSTILE, tag, x + 1j) for tag, x in ((3, 3), (4, 4), (5, 12))]
    after = [
        marines[0]._replace(cooldown=2, life=29), marines[1]._replace(cooldown=12),
        roaches[0], roaches[1]._replace(life=40), roaches[2],
    ]  # fmt: skip
    told = story(marines + roaches, after)
    assert told.shots == [(2, 4), (3, 1)]
    assert told.facing(after[1]) == 4 - 1j


def test_only_the_dead_and_the_taken_pass_and_only_walkers_glide():
    marine, beacon = unit("Marine", SELF, 1, 0j), unit("Beacon", NEUTRAL, 2, 2 + 0j)
    killed, fogged = (unit("Zergling", HOSTILE, tag, 9j) for tag in (3, 4))
    before = [marine, beacon, killed, fogged]
    after = [marine._replace(place=1 + 0j), beacon._replace(place=9 + 0j)]
    told = story(before, after, dead=[3])
    assert [each.unit for each in told.passings] == [killed, beacon]
    assert [each.place for each in told.units_at(0.25)] == [0.25, 2, 9j, 9j]
    assert not story(before, after, dead=[3], loop=0).passings  # A new episode has begun.


def test_drawing_a_whole_battle_changes_nothing_and_shows_each_death():
    games = started("DefeatRoaches", actions="select_army,Attack_screen:weakest_enemy")
    painter, deaths, sides = Painter(games.minigame, 160), set(), set()
    for action in itertools.chain([0], itertools.repeat(1, 60)):
        games.step(np.array([action]), ONE)
        state = games.get_state()
        painter.look(games.engine, 0)
        np.testing.assert_array_equal(games.render(0), games.render(0))
        np.testing.assert_equal(games.get_state(), state)
        deaths |= {(each.unit.tag, each.unit.name) for each in painter.story.passings}
        sides |= {painter.story.cast_at(1)[shot.shooter].side for shot in painter.story.shots}
    assert sum(10 if name == "Roach" else -1 for _, name in deaths) == games.scores()[0] != 0
    assert len([name for _, name in deaths if name == "Roach"]) >= 4  # So a wave was replaced.
    assert sides == {SELF, HOSTILE}


@pytest.mark.parametrize("name", ["DefeatRoaches", "CollectMineralShards", "MoveToBeacon"])
def test_a_sketch_finds_the_units_in_layers_and_runs_no_other_kernel(name, monkeypatch):
    games = started(name)
    listed = look(games.engine, 0, games.minigame).units
    monkeypatch.setattr("sc2agent.starcraft.sim.drawing._draw_ground", None)
    monkeypatch.setattr(games.engine, "read_units", None)
    spotted = look(games.engine, 0, games.minigame, is_sketch=True).units
    for some, others in ((listed, spotted), (spotted, listed)):
        for each in some:
            assert min(abs(each.place - o.place) for o in others if o.name == each.name) < 0.5


def test_a_map_of_unknown_types_is_drawn_from_its_screen(monkeypatch):
    engine = started("MoveToBeacon").engine

    def picture_layers(game, surface, names, size):
        planes = dict.fromkeys(names, 0) | {"visibility_map": 2}
        layers = np.array([np.full((24, 24), planes[name]) for name in names], np.int16)
        for name, value in (("player_relative", HOSTILE), ("unit_type", 999)):
            if name in names:
                layers[names.index(name), 2:6, 10:14] = value
        return layers

    monkeypatch.setattr(engine, "picture_layers", picture_layers)
    (painter := Painter(CUSTOM_MAP)).look(engine, 0)
    (stranger,) = painter.story.now.units
    assert (stranger.place - complex(*CUSTOM_MAP.camera), stranger.radius) == (8j, 2)
    spot = Canvas(painter.story.now.screen, 384).spot(stranger.place)
    assert painter.paint().getpixel((spot.real, spot.imag)) == (0xF0, 0x45, 0x3F)


def test_fog_darkens_what_no_unit_sees():
    minigame = MINIGAMES["FindAndDefeatZerglings"]
    (painter := Painter(minigame)).look(started(minigame.name).engine, 0)
    assert painter.story.now.screen == pytest.approx((20, 13, 44, 37), abs=0.2)
    picture = np.array(painter.paint())
    spots = (Canvas(minigame.playable, 384).spot(place) for place in (35 + 28j, 13 + 15j))
    near, far = (np.median(picture[int(s.imag) :, int(s.real) :][:9, :9]) for s in spots)
    assert near > 2 * far
