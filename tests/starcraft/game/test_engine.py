import copy
import pickle

import gymnasium
import numpy as np
import pytest

import sc2agent  # noqa: F401
from sc2agent.core.errors import UsageError
from sc2agent.core.packing import Packing
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.game import engine
from sc2agent.starcraft.game.install import STAND_IN_MARKER
from sc2agent.starcraft.layers import MINIMAP_LAYERS, SCREEN_LAYERS
from sc2agent.starcraft.minigames import MINIGAMES
from sc2agent.starcraft.server.session import Session

ONE = np.ones(1, bool)


def assert_same_view(direct, remote):
    np.testing.assert_equal(remote.observe(), direct.observe())
    np.testing.assert_array_equal(remote.action_masks(), direct.action_masks())
    np.testing.assert_equal(remote.engine.status, direct.engine.status)
    for surface, names in (("screen", SCREEN_LAYERS), ("minimap", MINIMAP_LAYERS)):
        np.testing.assert_array_equal(
            remote.engine.layers(surface, names), direct.engine.layers(surface, names)
        )


def play_both(direct, remote, seeds, episodes):
    """Mixes scripted and random actions, so that play goes somewhere and tries everything."""
    rng = np.random.default_rng(0)
    script = direct.scripted_policy()
    everyone = np.ones(direct.num_games, bool)
    starting, rewards = everyone, 0.0
    for games in (direct, remote):
        games.reset(everyone, seeds)
    while episodes > 0:
        assert_same_view(direct, remote)
        masks = direct.action_masks()
        actions = script(direct.observe(), masks, starting)
        if rng.random() < 0.2:
            actions = (rng.random(masks.shape) * masks).argmax(axis=1)
        expected, outcome = direct.step(actions, everyone), remote.step(actions, everyone)
        np.testing.assert_equal(outcome[:3], expected[:3])
        assert not outcome.broken.any()
        rewards += np.abs(outcome.reward).sum()
        starting = outcome.terminated | outcome.truncated
        if starting.any():
            assert_same_view(direct, remote)
            episodes -= starting.sum()
            direct.reset(starting)
            remote.reset(starting)
    return rewards


@pytest.mark.parametrize("name", MINIGAMES)
def test_both_paths_agree_exactly(inline_stand_in, name):
    step_mul = min(MINIGAMES[name].loops // 120, 48)  # few steps, but enough to score
    direct = Minigames(name, 1, engine="sim", step_mul=step_mul)
    remote = Minigames(name, 1, engine="pysc2", step_mul=step_mul)
    assert remote.observation_space == direct.observation_space
    assert remote.action_space == direct.action_space
    assert play_both(direct, remote, [2**40 + 5], episodes=2) > 0
    remote.close()


def test_both_paths_agree_on_a_map_s_file(inline_stand_in):
    direct = Minigames("Custom", file="Skirmish", step_mul=16)
    remote = Minigames("Custom", file="Skirmish", step_mul=16, engine="pysc2")
    assert play_both(direct, remote, [3], episodes=2) > 0
    remote.close()


def test_parallel_games_agree_and_take_new_seeds(stand_in):
    options = {"screen": 21, "minimap": 13, "step_mul": 50}
    direct = Minigames("CollectMineralShards", 2, engine="sim", **options)
    remote = Minigames("CollectMineralShards", 2, engine="pysc2", **options)
    play_both(direct, remote, [1, 2], episodes=2)
    games = stand_in.games()
    play_both(direct, remote, [3, 1], episodes=2)
    assert len(games) == 2
    assert stand_in.games() == games
    remote.close()


def test_the_timer_truncates_and_replays_and_the_viewer_work(stand_in, tmp_path):
    options = {"replay_dir": tmp_path / "replays", "replay_every": 2, "visualize": True}
    with gymnasium.make("sc2/MoveToBeacon-v0", engine="pysc2", step_mul=960, **options) as env:
        for _ in range(4):
            env.reset()
            assert env.step(0)[2:4] == (False, False)
            assert env.step(0)[2:4] == (False, True)
    saved = sorted(path.name.split("_")[:3] for path in (tmp_path / "replays").iterdir())
    assert saved == [["MoveToBeacon", "game0", "episode2"], ["MoveToBeacon", "game0", "episode4"]]


def test_the_game_is_relaunched_before_its_loop_limit(inline_stand_in):
    games = Minigames("MoveToBeacon", 1, engine="pysc2", step_mul=1920)
    games.reset(ONE, [0])
    (game,) = games.engine._games
    first, loops = game.process, 0
    while game.process is first:
        assert games.step(np.zeros(1, np.int64), ONE).truncated[0]
        loops += 1920
        assert loops < engine.LOOP_LIMIT == 2**18
        games.reset(ONE)
    assert loops > 0.95 * 2**18
    assert not games.step(np.zeros(1, np.int64), ONE).broken[0]
    games.close()


def test_a_custom_map_takes_any_pysc2_function(inline_stand_in, tmp_path):
    (tmp_path / "HallucinIce.SC2Map").write_bytes(bytes(200_000))
    with gymnasium.make(
        "sc2/CustomMap-v0",
        engine="pysc2",
        map_file=tmp_path / "HallucinIce.SC2Map",
        actions="no_op,Effect_Stim_quick,Hallucination_Archon_quick",
    ) as env:
        env.reset(seed=0)
        *_, info = env.step(0)
        assert info["action_mask"].tolist() == [True, False, True]
        for _ in range(8):  # the energy runs out, and the spell must not be sent again
            *_, info = env.step(2)
        assert info["action_mask"].tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("name", "unit_types", "categories", "sentry"),
    [("MoveToBeacon", None, 2, 2), ("MoveToBeacon", "77,51", 4, 3), ("CustomMap", None, 27, 8)],
)
def test_a_custom_maps_unknown_units_are_not_empty_ground(
    inline_stand_in, name, unit_types, categories, sentry
):
    """MoveToBeacon knows neither the Sentries nor the Hellions of this file."""
    options = {"map_file": "HallucinIce.SC2Map", "layers": "unit_type", "unit_types": unit_types}
    with gymnasium.make(f"sc2/{name}-v0", engine="pysc2", **options) as env:
        observation, _ = env.reset(seed=0)
    pack = Packing(env.observation_space)
    plane, types = pack(observation)["screen_unit_type"], observation["screen"][0]
    assert np.array_equal(plane > 0, types > 0)
    assert set(plane[types == 77]) == {sentry}
    assert pack.space["screen_unit_type"].nvec.max() == 1 + categories
    if name == "CustomMap":  # a Marauder is shown as a Disruptor
        observation["screen"][0, 0, :2] = 51, 694
        assert pack(observation)["screen_unit_type"][0, :2].tolist() == [12, 12]


def test_build_marines_is_loaded_afresh_for_each_episode(inline_stand_in, monkeypatch):
    """A restart of the real map leaves out the fields that were mined out."""
    requests, handle = [], Session._handle

    def record(session, request, response):
        requests.append(request)
        handle(session, request, response)

    monkeypatch.setattr(Session, "_handle", record)
    with gymnasium.make("sc2/BuildMarines-v0", engine="pysc2") as env:
        for seed in (4, None, None, 4, None):
            env.reset(seed=seed)
            env.step(0)
    assert not any(request.HasField("restart_game") for request in requests)
    seeds = [each.create_game.random_seed for each in requests if each.HasField("create_game")]
    assert len(set(seeds)) == 3
    assert seeds[3:] == seeds[:2]


def test_a_map_that_the_game_refuses_is_not_retried(stand_in, tmp_path):
    (tmp_path / "Mine.SC2Map").touch()
    env = gymnasium.make("sc2/CustomMap-v0", engine="pysc2", map_file=tmp_path / "Mine.SC2Map")
    with pytest.raises(UsageError, match="does not support the map Mine"):
        env.reset()


def test_the_label_tells_the_stand_in_from_the_game(stand_in):
    def describe(engine):
        games = Minigames("MoveToBeacon", 1, engine=engine)
        return games.engine_label, games.rules_version

    assert describe("sim") == ("simulator", 2)
    assert describe("pysc2") == ("simulator through PySC2", 2)
    (stand_in.root / STAND_IN_MARKER).unlink()
    assert describe("pysc2") == ("StarCraft II through PySC2", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"visualise": True}, "Did you mean visualize"),
        ({"visualize": "no"}, "True or False"),
        ({"timeout": 0}, "timeout must be"),
        ({"max_restarts": -1}, "max_restarts must be"),
        ({"replay_dir": "/dev/null/replays"}, "replay_dir cannot be created"),
        ({"map_file": "Absent.SC2Map"}, "Looked at"),
        ({"actions": "no_op,Effect_Stimm_quick"}, "Did you mean Effect_Stim_quick"),
    ],
)
def test_bad_options_are_refused_before_any_launch(stand_in, options, message):
    with pytest.raises(UsageError, match=message):
        Minigames("MoveToBeacon", 1, engine="pysc2", **options)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickle.dumps])
def test_a_real_game_refuses_to_be_copied(stand_in, duplicate):
    with pytest.raises(UsageError, match="cannot be copied or pickled"):
        duplicate(gymnasium.make("sc2/MoveToBeacon-v0", engine="pysc2"))


def test_more_games_than_fit_in_memory_are_refused(stand_in):
    with pytest.raises(UsageError, match="20000 games needs"):
        Minigames("MoveToBeacon", 20_000, engine="pysc2")


def test_a_missing_game_never_falls_back_to_the_simulator(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    with pytest.raises(UsageError, match="StarCraft II was not found"):
        gymnasium.make("sc2/MoveToBeacon-v0", engine="pysc2")


def test_a_map_s_file_is_refused_for_the_real_game(monkeypatch):
    monkeypatch.delenv("SC2PATH", raising=False)
    with pytest.raises(UsageError, match=r"cannot play Kiting\.toml"):
        Minigames("Custom", file="Kiting", engine="pysc2")
