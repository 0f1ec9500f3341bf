"""The players whose real scores are known, and ways to run them on the simulator."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

import sc2agent.starcraft.game  # noqa: F401  (lets PySC2 be imported)
from sc2agent.starcraft import MINIGAMES
from sc2agent.starcraft.engine import PLAYER_FIELDS, Calls, Interface
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.functions import CALL_WIDTH, FUNCTIONS
from sc2agent.starcraft.random_calls import RandomCalls
from sc2agent.starcraft.sim.engine import SimEngine
from sc2agent.starcraft.unit_types import UnitType

type Player = Callable[[SimEngine], Callable[[], Calls]]


class Results(NamedTuple):
    """A number for each episode."""

    scores: np.ndarray
    loops: np.ndarray


def play(name: str, player: Player, episodes: int, screen: int) -> Results:
    engine = SimEngine(MINIGAMES[name], episodes, Interface(screen, minimap=64, step_mul=8))
    playing = np.ones(episodes, bool)
    engine.reset(playing, range(episodes))
    if MINIGAMES[name].first_episode_differs:
        engine.reset(playing, [None] * episodes)
    choose = player(engine)
    while playing.any():
        calls = choose()
        calls[~engine.status.available[np.arange(episodes), calls[:, 0]]] = 0
        engine.step(calls, playing)
        playing &= ~engine.status.ended
    return Results(engine.status.score, engine.status.game_loop)


def _call(function: str | int, *numbers: int) -> list[int]:
    function_id = FUNCTIONS[function].id if isinstance(function, str) else function
    return [function_id, *numbers, *[0] * (CALL_WIDTH - 1 - len(numbers))]


def random_player(engine: SimEngine) -> Callable[[], Calls]:
    return RandomCalls(engine, seed=0)


def pysc2_script(engine: SimEngine) -> Callable[[], Calls]:
    """PySC2's own agent for the map, unmodified, shown the two things that it reads."""
    from pysc2.agents import scripted_agent

    agent = getattr(scripted_agent, engine.world.minigame.name)()

    def choose() -> Calls:
        calls = np.zeros((engine.num_games, CALL_WIDTH), np.int64)
        sides = engine.layers("screen", ("player_relative",))[:, 0]
        for game in np.flatnonzero(~engine.status.ended):
            observation = SimpleNamespace(
                available_actions=np.flatnonzero(engine.status.available[game]).tolist(),
                feature_screen=SimpleNamespace(player_relative=sides[game]),
            )
            function, arguments = agent.step(SimpleNamespace(observation=observation, reward=0))
            calls[game] = _call(int(function), *(int(n) for each in arguments for n in each))
        return calls

    return choose


def baneling_hunter(engine: SimEngine) -> Callable[[], Calls]:
    """Attacks the southernmost Baneling, and does nothing once there is none."""

    def call_for(types: np.ndarray) -> list[int]:
        rows, columns = np.nonzero(types == UnitType.Baneling)
        if not len(rows):
            return _call("no_op")
        return _call("Attack_screen", 0, columns[rows.argmax()], rows.max())

    return lambda: np.array(
        [call_for(types) for (types,) in engine.layers("screen", ["unit_type"])]
    )


def marine_farmer(engine: SimEngine) -> Callable[[], Calls]:
    """Plays BuildMarines at 84 px with 30 SCVs, 5 Depots and 10 Barracks.

    It has its Marines shoot each other, to save on Depots.
    """
    farms = [_farm(engine, game) for game in range(engine.num_games)]
    return lambda: np.array([next(farm) for farm in farms])


def _farm(engine: SimEngine, game: int) -> Iterator[list[int]]:
    depots = [(x, 5) for x in range(20, 49, 7)]
    barracks = [(x, 60) for x in range(15, 82, 11)] + [(26, 49), (37, 49), (48, 49)]
    first_barracks, workers, builders = barracks[0], 12, 0

    def build(structure: str, site: tuple[int, int]) -> Iterator[list[int]]:
        nonlocal builders
        yield _call("select_control_group", 0, 0)
        yield _call("select_unit", 0, builders % 12)
        yield _call(f"Build_{structure}_screen", 0, *site)
        yield _call("Harvest_Gather_screen", 1, 14, 14)
        builders += 1

    yield _call("select_rect", 0, 0, 0, 83, 83)
    yield _call("select_control_group", 1, 0)
    while True:
        player = dict(zip(PLAYER_FIELDS, engine.status.player[game], strict=True))
        minerals, spare = player["minerals"], player["food_cap"] - player["food_used"]
        can_train = minerals >= 50 and spare > 0
        if depots and minerals >= 100 and spare <= 2:
            yield from build("SupplyDepot", depots.pop(0))
        elif can_train and workers < min(30, player["food_workers"] + 5):
            yield _call("select_point", 0, 35, 29)
            workers += engine.status.available[game, FUNCTIONS["Train_SCV_quick"].id]
            yield _call("Train_SCV_quick")
        elif barracks and minerals >= 150 and player["food_cap"] > 15:
            yield from build("Barracks", barracks.pop(0))
        elif player["army_count"] > 5:
            yield _call("select_army")
            yield _call("Attack_screen", 1, 60, 29)
        elif can_train and first_barracks not in barracks:
            yield _call("select_point", 2, *first_barracks)
            yield _call("Train_Marine_quick")
        else:
            yield _call("no_op")


def play_our_script(name: str, episodes: int, actions: str) -> np.ndarray:
    games, playing = Minigames(name, episodes, actions=actions), np.ones(episodes, bool)
    games.reset(playing, range(episodes))
    script, begun = games.scripted_policy(), playing.copy()
    while playing.any():
        outcome = games.step(script(games.observe(), games.action_masks(), begun), playing)
        playing &= ~(outcome.terminated | outcome.truncated)
        begun[:] = False
    return games.scores()


def play_random_agent(name: str, episodes: int) -> Results:
    """PySC2's RandomAgent and SC2Env at 32 px, against whatever SC2PATH holds."""
    from absl import flags
    from pysc2.agents import random_agent
    from pysc2.env import sc2_env

    flags.FLAGS.mark_as_parsed()
    np.random.seed(0)  # RandomAgent draws from NumPy's global stream
    agent, results = random_agent.RandomAgent(), []
    with sc2_env.SC2Env(
        map_name=name,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=sc2_env.parse_agent_interface_format(32, 32),
        step_mul=8,
        random_seed=0,
    ) as env:
        agent.setup(env.observation_spec()[0], env.action_spec()[0])
        for _ in range(episodes):
            (step,) = env.reset()
            while not step.last():
                (step,) = env.step([agent.step(step)])
            results.append((step.observation.score_cumulative[0], step.observation.game_loop[0]))
    return Results(*np.array(results).T)
