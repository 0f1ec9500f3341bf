"""The simulator on maps of the user's own."""

import collections
import itertools
import math

import gymnasium
import numpy as np
import pytest

from sc2agent.starcraft.custom import minigame_from
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.map_files import MapFile, read_map_file
from sc2agent.starcraft.sim import kinds
from sc2agent.starcraft.sim.maps import planned
from sc2agent.starcraft.sim.state import ENEMY, PLAYER
from sc2agent.starcraft.unit_types import FIGHTERS, UnitType

MOVE, ATTACK = 16, 23


@pytest.fixture
def play(stage):
    return lambda *lines, seed=0: stage(minigame_from(file_of(*lines)), seed)


def file_of(*lines):
    return MapFile.of("mine.toml", "\n".join(lines))


def side(sim, owner):
    return [unit for unit in sim.game["units"] if unit["owner"] == owner]


def census(sim):
    return collections.Counter(UnitType(unit.unit_type).name for unit in sim.units())


def clear_wave(sim):
    for enemy in side(sim, ENEMY):
        enemy["health"] = 0
    sim.advance(1)


def face_to_face(own, enemy, apart=1.5):
    return (
        f"player = {{ units.{own} = 1, start = [30, 28] }}",
        f"enemy = {{ units.{enemy} = 1, start = [{30 + apart}, 28] }}",
    )


def test_rewards_waves_and_the_win_add_up(play):
    sim = play(
        'base = "DefeatRoaches"',
        "enemy.units = { Roach = 2, Zergling = 1 }",
        "waves = { count = 3, more.Hydralisk = 2, recruits.Marauder = 1 }",
        "rewards = { kill = 7, loss = -2, wave = 100, win = 1000 }",
    )
    side(sim, PLAYER)[0]["health"] = 0
    clear_wave(sim)
    assert sim.score == 3 * 7 - 2 + 100
    clear_wave(sim)
    assert census(sim) == {"Marine": 8, "Marauder": 2, "Roach": 2, "Zergling": 1, "Hydralisk": 4}
    assert not sim.ended
    clear_wave(sim)
    sim.advance(7)
    assert (sim.score, sim.ended, sim.victory) == ((3 + 5 + 7) * 7 - 2 + 300 + 1000, True, True)


def test_a_range_is_drawn_for_each_episode_and_holds_for_its_waves(play):
    sim, seen = play('base = "DefeatRoaches"', "enemy.units.Roach = [2, 4]"), []
    for _ in range(300):
        sim.restart()
        seen.append(len(side(sim, ENEMY)))
        clear_wave(sim)
        assert len(side(sim, ENEMY)) == seen[-1]
    assert np.bincount(seen) == pytest.approx([0, 0, 100, 100, 100], abs=25)


def test_pickups_that_do_not_return_end_the_episode(play):
    sim = play(
        "player.units.Reaper = 3",
        "pickups = { units = { Beacon = 1, MineralShard = 2 }, respawn = false, from_player = 3 }",
        "rewards = { pickup = 5, win = 100 }",
    )
    for pickup in sim.all_of(kinds.BEACON) + sim.all_of(kinds.SHARD):
        assert not sim.ended
        last = side(sim, PLAYER)[-1]
        last["x"], last["y"] = pickup["x"], pickup["y"]
        sim.advance(3)
    assert (sim.score, sim.ended, census(sim)) == (115, True, {"Reaper": 3})


@pytest.mark.parametrize(
    ("own", "enemy", "harm"),
    [
        ("Marauder", "Roach", 10 + 10 - 1),
        ("Marauder", "Hydralisk", 10),
        ("Stalker", "Marauder", 13 + 5 - 1),
        ("Immortal", "Roach", 20 + 30 - 1),
        ("Zealot", "Roach", 2 * (8 - 1)),
        ("Adept", "Marine", 10 + 12),
        ("Ghost", "Hellion", 10 + 10),
        ("Hydralisk", "Marauder", 12 - 1),
        ("Ravager", "Ghost", 16),
        ("Baneling", "Marine", 20 + 15),
    ],
)
def test_a_first_attack_does_the_game_s_damage(play, own, enemy, harm):
    sim = play(*face_to_face(own, enemy), f"figures.{enemy} = {{ range = 0, regeneration = 0 }}")
    (victim,) = side(sim, ENEMY)
    full = victim["health"]
    sim.loops_until(lambda: victim["health"] < full)
    assert full - victim["health"] == harm


def test_figures_change_one_map_and_compile_nothing(play, stage):
    usual = stage("DefeatRoaches")
    usual.advance(1)
    sim = play(
        *face_to_face("Marine", "Roach", 12),
        "figures.Marine = { health = 99, speed = 4, range = 12, damage = 51, radius = 1 }",
        "figures.Roach = { speed = 0, regeneration = 0 }",
    )
    marine, roach = sim.game["units"][:2]
    sim.loops_until(lambda: roach["health"] < 145)
    assert (roach["health"], marine["x"]) == (95, 30)
    sim.order(MOVE, marine, at=(22, 28))
    sim.advance(16)
    assert (marine["x"], roach["x"]) == (26, 42)
    assert (sim.units()[0].health_max, sim.units()[0].radius) == (99, 1)
    assert usual.units()[0].health_max == 45
    assert len(planned.start.signatures) == len(planned.advance.signatures) == 1


@pytest.mark.parametrize("cooldown", [2, 0.2])
def test_no_missile_is_lost_in_a_large_volley(play, cooldown):
    sim = play(
        "player = { units.Stalker = 20, formation = 'block', start = [26, 28] }",
        "enemy = { units.Ghost = 1, start = [38, 28] }",
        f"figures.Stalker = {{ range = 15, sight = 15, damage = 1, cooldown = {cooldown} }}",
        "figures.Ghost = { health = 10000, range = 0 }",
    )
    sim.advance(100)
    sim.order(MOVE, *side(sim, PLAYER), at=(22, 20))
    sim.advance(20)
    assert 10000 - side(sim, ENEMY)[0]["health"] == sim.game["launches"] >= 60


@pytest.mark.parametrize(("stance", "x"), [("guard", 43), ("charge", 43 - 2 * 2.25)])
def test_only_an_enemy_that_charges_comes_from_afar(play, stance, x):
    lines = face_to_face("Marine", "Zealot", 13)
    sim = play(lines[0], lines[1].replace(" }", f", stance = '{stance}' }}"))
    sim.advance(32)
    assert side(sim, ENEMY)[0]["x"] == pytest.approx(x)


def test_scattered_units_keep_their_distances(play):
    placing = "start = 'anywhere', formation = 'scattered', margin = 2, apart = 3, from_player = 6"
    sim = play("player.units.Marine = 1", f"enemy = {{ units.Roach = 8, {placing} }}")
    marine, *roaches = [(unit.x, unit.y) for unit in sim.units()]
    assert min(itertools.starmap(math.dist, itertools.combinations(roaches, 2))) >= 3
    assert all(math.dist(marine, each) >= 6 for each in roaches)
    assert all(24 <= x <= 42 and 22 <= y <= 34 for x, y in roaches)


def test_the_kiting_example_is_lost_by_standing_and_won_by_kiting(stage):
    def is_won(kites, seed):
        sim = stage(minigame_from(read_map_file("Kiting")), seed)
        while not sim.ended:
            (zealot,) = side(sim, ENEMY)
            for stalker in side(sim, PLAYER):
                x, y = stalker["x"], stalker["y"]
                is_near = math.dist((x, y), (zealot["x"], zealot["y"])) < 4.5
                if kites and is_near and not stalker["fires_at"]:
                    angle = math.atan2(y - 28, x - 32) + 0.6  # round the middle
                    goal = 32 + 10 * math.cos(angle), 28 + 8 * math.sin(angle)
                    sim.order(MOVE, stalker, at=goal)
                else:
                    sim.order(ATTACK, stalker, at=zealot)
            sim.advance(4)
        return bool(sim.game["over"])

    assert not any(is_won(False, seed) for seed in range(10))
    assert sum(is_won(True, seed) for seed in range(10)) > 5


def test_the_most_units_and_endless_waves_fit_in_a_game(play):
    sim = play(
        "area = [8, 8]",
        "player.units.Sentry = 100",
        "enemy.units.Zergling = 60",
        "pickups.units.MineralShard = 30",
        "waves = { recruits.Immortal = 100, more.Ravager = 100 }",
    )
    for _ in range(3):
        clear_wave(sim)
    assert (len(side(sim, PLAYER)), len(side(sim, ENEMY))) == (pytest.approx(185, abs=15), 70)


@pytest.mark.parametrize("interface", ["screen", "units"])
@pytest.mark.parametrize("setting", ["", "fog = true", "area = [40, 30]"])
def test_every_unit_plays_on_either_side_and_a_saved_game_goes_on_exactly(interface, setting):
    everyone = ", ".join(f"{unit.name} = [1, 2]" for unit in FIGHTERS)
    file = file_of(
        setting,
        f"player.units = {{ {everyone} }}",
        f"enemy = {{ units = {{ {everyone} }}, stance = 'charge' }}",
        "pickups.units = { Beacon = 2, MineralShard = 3 }",
    )
    one, other = (
        gymnasium.make_vec("sc2/Custom-v0", 2, file=file, interface=interface) for _ in range(2)
    )
    one.reset(seed=0), other.reset(seed=9), one.action_space.seed(0)
    for step in range(30):
        actions = one.action_space.sample()
        result = one.step(actions)
        assert one.observation_space.contains(result[0])
        if step == 12:
            other.games.set_state(one.games.get_state())
        elif step > 12:
            np.testing.assert_equal(other.step(actions), result)
    assert one.games.engine.world.games["launches"].min() > 8


def test_the_built_in_maps_save_as_many_bytes_as_stored_checkpoints_hold():
    assert Minigames("DefeatRoaches").get_state()["games"].shape == (1, 380_272)


def test_a_unit_type_keeps_its_number_from_file_to_file_and_on_request_from_a_minigame():
    def numbers(*lines, **options):
        env = gymnasium.make("sc2/Custom-v0", file=file_of(*lines), interface="units", **options)
        names = env.unwrapped.games.units.type_names
        return {names[code]: code for code in env.reset(seed=0)[0]["unit_type"]}

    one, other = numbers(*face_to_face("Marine", "Roach")), numbers(*face_to_face("Roach", "Adept"))
    assert one["Roach"] == other["Roach"] != other["Adept"] != one["Marine"]
    assert numbers(*face_to_face("Roach", "Adept"), like="DefeatRoaches") == {
        "Roach": 2,
        "other": 3,
    }
