"""The server's answers, read by PySC2's own feature code, with no socket between."""

import numpy as np
import pytest

from sc2agent.starcraft.server.session import Session

# isort: split
from pysc2.agents.random_agent import RandomAgent
from pysc2.env.environment import StepType, TimeStep
from pysc2.lib import actions, features
from pysc2.lib.renderer_human import RendererHuman
from pysc2.lib.static_data import StaticData
from s2clientprotocol import error_pb2, sc2api_pb2

from sc2agent.starcraft.minigames import MINIGAMES

FUNCTIONS = actions.FUNCTIONS
CAMERA = {"width": 24, "resolution": {"x": 48, "y": 48}, "minimap_resolution": {"x": 32, "y": 32}}
PLAYER = {"type": sc2api_pb2.Participant}


class Game:
    def __init__(self):
        self.session = Session()

    def ask(self, **request):
        message = sc2api_pb2.Request(**request).SerializeToString()
        return sc2api_pb2.Response.FromString(self.session.answer(message))

    def create(self, name, **more):
        game = {"local_map": {"map_path": f"mini_games/{name}.SC2Map"}, "player_setup": [PLAYER]}
        return self.ask(create_game=game | {"random_seed": 1} | more)

    def join(self, **more):
        options = {"score": True, "raw": True, "feature_layer": CAMERA} | more
        return self.ask(join_game={"race": 1, "options": options})

    def start(self, name, **more):
        self.create(name)
        assert self.join(**more).status == sc2api_pb2.in_game
        self.features = features.features_from_game_info(
            self.ask(game_info={}).game_info, use_feature_units=True, use_raw_units=True
        )
        return self.observe()

    def observe(self):
        self.last = self.ask(observation={}).observation
        return self.features.transform_obs(self.last)

    def act(self, call, loops=8):
        action = self.features.transform_action(self.last.observation, call)
        assert not self.ask(action={"actions": [action]}).error
        assert not self.ask(step={"count": loops}).error
        return self.observe()


@pytest.fixture
def game():
    return Game()


@pytest.fixture
def viewer(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    viewer = RendererHuman()
    viewer._game_times.append((1, 1))  # `render` does this before it queues a frame
    yield viewer
    viewer.close()


def pixel_of(observation, unit_type):
    unit = next(unit for unit in observation.feature_units if unit.unit_type == unit_type)
    return unit.x, unit.y


def test_states_follow_the_protocol(game):
    assert game.ask(ping={}, id=7).id == 7
    assert "not valid in state launched" in game.join().error[0]
    assert game.create("MoveToBeacon").status == sc2api_pb2.init_game
    assert game.join().join_game.player_id == 1
    game.ask(step={"count": 5000})
    last = game.ask(observation={})
    assert last.status == sc2api_pb2.ended
    assert last.observation.observation.game_loop == 1920
    assert last.observation.player_result[0].result == sc2api_pb2.Victory
    assert game.ask(step={}).error == ["Game has already ended"]
    assert game.ask(restart_game={}).status == sc2api_pb2.in_game
    assert game.ask(observation={}).observation.observation.game_loop == 0
    assert game.ask(leave_game={}).status == sc2api_pb2.launched
    assert game.session.answer(sc2api_pb2.Request(quit={}).SerializeToString()) is None


def test_layers_have_the_bit_depths_of_a_recorded_real_observation(game):
    """The depths are those of the ladder game in the test data of PySC2's converter."""
    game.start("MoveToBeacon")
    data = game.last.observation.feature_layer_data
    screen = {field.name: image.bits_per_pixel for field, image in data.renders.ListFields()}
    minimap = {
        field.name: image.bits_per_pixel for field, image in data.minimap_renders.ListFields()
    }
    assert (len(screen), len(minimap)) == (27, 11)
    wide = {"unit_type", "unit_hit_points", "unit_energy", "unit_shields", "buffs"}
    assert {name for name, bits in screen.items() if bits == 32} == wide
    assert {screen[name] for name in ("creep", "power", "selected", "hallucinations", "blip")} == {
        1
    }
    assert {screen[name] for name in ("height_map", "player_relative", "effects")} == {8}
    assert [minimap[name] for name in ("camera", "alerts", "unit_type")] == [1, 8, 32]


def test_units_stand_where_the_screen_draws_them(game):
    observation = game.start("DefeatRoaches")
    assert len(observation.raw_units) == len(observation.feature_units) == 13
    for unit in observation.feature_units:
        assert observation.feature_screen.unit_type[unit.y, unit.x] == unit.unit_type


def test_a_flatter_screen_is_the_middle_of_the_square_one(game):
    square = game.start("DefeatRoaches").feature_screen
    flat = game.start("DefeatRoaches", feature_layer=CAMERA | {"resolution": {"x": 48, "y": 36}})
    np.testing.assert_array_equal(np.asarray(flat.feature_screen), np.asarray(square)[:, 6:42])


@pytest.mark.parametrize("allowed", [False, True])
def test_the_minimap_shows_unit_types_only_on_request(game, allowed):
    camera = CAMERA | {"allow_cheating_layers": allowed}
    assert (
        game.start("MoveToBeacon", feature_layer=camera).feature_minimap.unit_type.any() == allowed
    )


def test_panels_groups_and_last_actions(game):
    assert sorted(game.start("DefeatRoaches").available_actions) == [0, 1, 2, 3, 4, 7]
    observation = game.act(FUNCTIONS.no_op(), loops=1)
    assert observation.multi_select.tolist() == [[48, 1, 45, 0, 0, 0, 0]] * 9
    game.act(FUNCTIONS.select_control_group("set", 4), loops=1)
    observation = game.act(FUNCTIONS.select_unit("select", 2), loops=1)
    assert observation.single_select.tolist() == [[48, 1, 45, 0, 0, 0, 0]]
    assert observation.control_groups[4].tolist() == [48, 9]
    assert observation.last_actions.tolist() == [FUNCTIONS.select_unit.id]
    assert len(game.act(FUNCTIONS.select_control_group("recall", 4), loops=1).multi_select) == 9


def test_the_production_panel_shows_and_cancels_training(game):
    observation = game.start("CollectMineralsAndGas")
    game.act(FUNCTIONS.select_point("select", pixel_of(observation, 18)))
    observation = game.act(FUNCTIONS.Train_SCV_quick("now"), loops=136)
    assert observation.player.minerals == 0
    ((ability, progress),) = observation.production_queue
    assert (ability, progress) == (524, pytest.approx(50, abs=1))
    assert game.act(FUNCTIONS.build_queue(0)).player.minerals == 50


@pytest.mark.parametrize("name", MINIGAMES)
def test_pysc2s_random_agent_can_send_all_that_it_is_offered(game, viewer, name):
    np.random.seed(0)
    observation = game.start(name)
    agent = RandomAgent()
    agent.setup(game.features.observation_spec(), game.features.action_spec())
    viewer.init(game.ask(game_info={}).game_info, StaticData(game.ask(data={}).data))
    called = set()
    for step in range(300):
        if step % 30 == 0:  # drawn here, since the viewer's own thread would swallow errors
            viewer.prepare_actions(game.last)
            viewer.render_obs(game.last)
        call = agent.step(TimeStep(StepType.MID, 0, 1, observation))
        called.add(call.function)
        observation = game.act(call, loops=24)
        if game.last.player_result:
            game.ask(restart_game={})
            observation = game.observe()
    assert {FUNCTIONS.select_rect.id, FUNCTIONS.Smart_screen.id} <= called


def test_bad_actions_fail_without_harm(game, capsys):
    game.start("DefeatRoaches")
    game.act(FUNCTIONS.no_op())
    commands = [
        {"ability_id": 3674, "target_screen_coord": {"x": 48, "y": 0}},
        {"ability_id": 3675},
        {"ability_id": 3674, "target_screen_coord": {"x": 47, "y": 0}},
    ]
    sent = [{"action_feature_layer": {"unit_command": command}} for command in commands]
    results = game.ask(action={"actions": sent}).action.result
    assert results == [error_pb2.Error, error_pb2.NotSupported, error_pb2.Success]
    assert "does not support ability 3675" in capsys.readouterr().err
    assert game.observe().last_actions.tolist() == [FUNCTIONS.Attack_screen.id]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda game: game.create("Simple64"), "support the map Simple64"),
        (lambda game: game.create("MoveToBeacon", player_setup=[PLAYER] * 2), "a second player"),
        (lambda game: game.create("MoveToBeacon", realtime=True) and game.join(), "realtime"),
        (
            lambda game: game.create("FindAndDefeatZerglings", disable_fog=True) and game.join(),
            "disable_fog",
        ),
        (lambda game: game.join(render=CAMERA), "RGB"),
        (lambda game: game.join(raw_crop_to_playable_area=True), "raw_crop"),
        (lambda game: game.join(feature_layer={"width": 24}), "must be"),
        (lambda game: game.join(feature_layer=CAMERA | {"width": -1}), "must be"),
        (lambda game: game.ask(start_replay={}), "replays"),
        (lambda game: game.ask(debug={}), "debug"),
        (lambda game: game.ask(), "empty"),
    ],
)
def test_what_cannot_be_simulated_is_refused_clearly(game, ask, message):
    game.create("MoveToBeacon")
    response = ask(game)
    assert response.error or getattr(response, response.WhichOneof("response")).HasField("error")
    assert message in str(response)
    assert response.status == sc2api_pb2.init_game


def test_a_bot_may_sit_beside_the_agent(game):
    players = [PLAYER, {"type": sc2api_pb2.Computer}]
    assert game.create("DefeatRoaches", player_setup=players).status == sc2api_pb2.init_game


def test_garbage_is_an_error_and_not_a_crash(game):
    assert "not a Request" in sc2api_pb2.Response.FromString(game.session.answer(b"\xff")).error[0]
