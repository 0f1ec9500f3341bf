"""Reading a map's file: what it means, and how it is refused."""

import re
from pathlib import Path

import pytest

from sc2agent import UsageError
from sc2agent.starcraft import MINIGAMES
from sc2agent.starcraft.custom import minigame_from
from sc2agent.starcraft.map_files import EXAMPLE_FILES, read_map_file
from sc2agent.starcraft.unit_types import UnitType

TWELVE = """\
base = "DefeatRoaches"
seconds = 60

[player]
units = { Marine = 12 }

[enemy]
units = { Roach = 2, Zergling = 4 }

[rewards]
kill = 7
loss = -2
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "mine.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return minigame_from(read_map_file(tmp_path / "mine.toml"))

    return read


def test_what_a_file_leaves_out_comes_from_its_base(read):
    mine, base = read(TWELVE).scenario, MINIGAMES["DefeatRoaches"].scenario
    assert (mine.loops, mine.rewards.kill, mine.rewards.loss) == (960, 7, -2)
    assert mine.enemy.units == {UnitType.Roach: (2, 2), UnitType.Zergling: (4, 4)}
    assert (mine.waves, mine.area, mine.player.placing) == (base.waves, base.area, base.player[1])


@pytest.mark.parametrize("name", MINIGAMES)
def test_a_base_alone_is_that_minigame(read, name):
    assert read(f'base = "{name}"').scenario == MINIGAMES[name].scenario


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TWELVE,
        TWELVE.replace("\n", "\r\n"),
        TWELVE.replace("\n", "\r"),
        TWELVE.upper(),
        TWELVE.lower(),
        TWELVE.replace("= 12", "= 12.0, Ghost = 0"),
    ],
)
def test_it_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved).scenario == read(TWELVE).scenario


def test_starts_from_the_base_move_with_the_area(read):
    scenario = read('base = "DefeatRoaches"\narea = [44, 32]').scenario
    assert scenario.area == (10, 12, 54, 44)
    assert scenario.player.placing.start == pytest.approx((13.94, 22.12, 21.96, 34.1))


def test_an_example_can_be_a_base_and_figures_add_up(read):
    mine = read('base = "kiting"\n[figures.zealot]\nspeed = 3').scenario
    assert mine.enemy_charges and mine.figures == {UnitType.Zealot: {"speed": 3}}


@pytest.mark.parametrize(
    ("text", "kin"),
    [
        (TWELVE, "DefeatRoaches"),
        ("fog = true\n" + TWELVE, "FindAndDefeatZerglings"),
        ("area = [24, 19]\n" + TWELVE, "FindAndDefeatZerglings"),
        ('base = "MoveToBeacon"\nenemy.units.Roach = 1', "DefeatRoaches"),
        ("player.units.Reaper = 1\npickups.units.Beacon = 2", "CollectMineralShards"),
    ],
)
def test_a_file_is_played_like_the_minigame_that_suits_it(read, text, kin):
    assert read(text).kin == kin


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seconds", "secnds", "secnds is unknown. Did you mean seconds?"),
        ("Marine", "Marnie", "player.units.Marnie is unknown. Did you mean Marine?"),
        ("Marine", "SCV", "player.units.SCV is unknown"),
        ("[enemy]", "[enemies]", "enemies is unknown. Did you mean enemy?"),
        ("DefeatRoaches", "DefeatRoach", "Did you mean DefeatRoaches?"),
        ("DefeatRoaches", "BuildMarines", "player cannot be changed on BuildMarines"),
        ("= 12", "= 101", "player.units.Marine, a count or [fewest, most], must be a whole"),
        ("= 12", "= [5, 3]", "from 5 to 100, not 3"),
        ("= 12", '= "12"', "not '12'"),
        ("= 12", "= 1" + "0" * 400, "player.units.Marine"),
        ("= 12", "= 0", "player.units names no units"),
        ("= 12", "= [0, 3]", "player.units could come to no units"),
        ("= 12", "= 12, marine = 1", "player.units.Marine is given twice"),
        ("Roach = 2", "Roach = 97", "can come to 101 units, and the most is 100"),
        ("{ Marine = 12 }", "12", "player.units must be a table"),
        ("60", "nan", "seconds must be a number from 1 to 3,600"),
        ("kill = 7", "kill = 0.5", "rewards.kill must be a whole number"),
        ("kill = 7", "seconds = 7", "seconds stands under [rewards]. Move it above"),
        ("seconds = 60", 'fog = "no"', "fog must be true or false"),
        ("seconds = 60", "fog = True", "line 2: 'fog = True' is not TOML"),
        ("seconds = 60", "area = [45, 20]", "area must measure from 8 by 8 to 44 by 32"),
        ("seconds = 60", "figures.Marine.armour = 1", "armour is unknown. Did you mean armor?"),
        ("seconds = 60", "figures.Marine.radius = 9", "figures.Marine.radius must be a number"),
        ("[enemy]", "[enemy]\nstart = [5, 5]", "enemy.start must lie within the area"),
        ("[enemy]", '[enemy]\nstart = "norht"', "Did you mean north?"),
        ("[enemy]", "[enemy]\napart = 2", 'enemy.apart needs formation = "scattered"'),
        ("[enemy]", '[enemy]\nformation = "scattered"\nmargin = 3', "enemy.margin is 3"),
        ("[enemy]", "#" * 70_000, "over 65,536 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_file_the_key_and_the_cure(read, old, new, message):
    with pytest.raises(UsageError, match=rf"mine\.toml.*{re.escape(message)}"):
        read(TWELVE.replace(old, new))


def test_other_encodings_and_missing_files_are_named(read, tmp_path):
    with pytest.raises(UsageError, match="line 1: this is not UTF-8"):
        read(TWELVE.encode("utf-16"))
    with pytest.raises(UsageError, match=r"no map file.*Did you mean mine\.toml"):
        read_map_file(tmp_path / "mien.toml")


def test_the_examples_and_the_manual_s_maps_can_be_read(read):
    page = (Path(__file__).parents[2] / "docs" / "maps.md").read_text()
    texts = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert texts and len(EXAMPLE_FILES) == 2
    for text in [*texts, *(path.read_text() for path in EXAMPLE_FILES.values())]:
        assert read(text).mortal
