"""Snake against known answers and a plain model. Cells are complex numbers, column + row * 1j."""

import numpy as np
import pytest

from arcade_envs.envs import ArcadeEnv, make_games
from arcade_envs.snake import features as f
from arcade_envs.snake.rules import STRAIGHT, TURN_LEFT, TURN_RIGHT

HEADINGS = (-1j, 1, 1j, -1)
TURNS = (1, 1j, -1j)


def cell(games, index):
    row, column = divmod(int(index), games.size + 2)
    return complex(column - 1, row - 1)


def index(games, point):
    return int((point.imag + 1) * (games.size + 2) + point.real + 1)


def posed(body, food, **options):
    """An env whose snake lies on `body`, tail first."""
    env = ArcadeEnv("Snake", **options)
    env.reset(seed=0)
    games, snake = env.games, env.games.records[0]
    games.boards[0, snake["head"]] = 0
    for tick, point in enumerate(body, 1):
        games.boards[0, index(games, point)] = tick
    snake["length"] = snake["tick"] = len(body)
    snake["tail"], snake["head"] = index(games, body[0]), index(games, body[-1])
    snake["heading"], snake["food"] = HEADINGS.index(body[-1] - body[-2]), index(games, food)
    return env


def positions(size, seeds, blunders, **options):
    """Plays the env beside a list of cells, checks each step, and yields each position."""
    env = ArcadeEnv("Snake", size=size, win_reward=5, **options)
    games, script, rng = env.games, env.games.scripted_policy(), np.random.default_rng(0)
    board = {complex(x, y) for x in range(size) for y in range(size)}
    for seed in range(seeds):
        observation, _ = env.reset(seed=seed)
        body, heading, hunger, ended = [complex(size // 2, size // 2)], 1, 0, False
        while not ended:
            food = cell(games, games.records[0]["food"])
            assert food in board - set(body)
            assert cell(games, games.records[0]["tail"]) == body[0]
            yield observation, board, body, heading, food
            action = rng.integers(3) if rng.random() < blunders else script(None, None, None)[0]
            observation, reward, terminated, truncated, info = env.step(action)
            heading *= TURNS[action]
            target = body[-1] + heading
            dies, eats = target not in board - set(body[1:]), target == food
            body = body if dies else [*(body if eats else body[1:]), target]
            hunger, wins = 0 if eats else hunger + 1, len(body) == size**2
            assert (reward, terminated) == (eats - dies + 5 * wins, dies or wins)
            assert truncated == (hunger == 2 * size**2 and not dies)
            assert info["score"] == len(body) - 1
            assert observation in env.observation_space
            ended = terminated or truncated


def ways(start, free):
    found, frontier = {start: 0}, [start]
    for point in frontier:
        for neighbour in (point + step for step in HEADINGS):
            if neighbour in free and neighbour not in found:
                found[neighbour] = found[point] + 1
                frontier.append(neighbour)
    return found


@pytest.mark.parametrize("size", [2, 3, 6])
def test_classic_is_the_articles_eleven_booleans(size):
    for observation, board, body, heading, food in positions(size, 20, 0.05, obs="classic"):
        danger = [body[-1] + heading * turn not in board - set(body[1:]) for turn in TURNS]
        facing = [heading == direction for direction in (-1, 1, -1j, 1j)]
        gap = food - body[-1]
        bearing = [gap.real < 0, gap.real > 0, gap.imag < 0, gap.imag > 0]
        assert observation.tolist() == danger + facing + bearing


@pytest.mark.parametrize("size", [2, 4, 7])
def test_features_match_a_plain_search(size):
    for observation, board, body, heading, food in positions(size, 12, 0.03, view=3):
        moves, food_ways = observation[: f.SITUATION].reshape(3, -1), {}
        for action, move in enumerate(moves):
            head = body[-1] + heading * TURNS[action]
            if head not in board - set(body[1:]):
                assert move.tolist() == [1] + [0] * (f.PER_MOVE - 1)
                continue
            after = [*(body if head == food else body[1:]), head]
            free = board - set(after)
            reached, tail_way = ways(head, free), ways(head, free | {after[0]}).get(after[0])
            sides = [head + step for step in HEADINGS if head + step in free]
            regions = {frozenset(ways(side, free)) for side in sides}
            with_tail = [r for r in regions if any(after[0] + step in r for step in HEADINGS)]
            expected = {
                f.FATAL: 0,
                f.EATS: head == food,
                f.APPROACHES: abs(head - food) < abs(body[-1] - food),
                f.CONTACT: max(3 - len(sides), 0) / 3,
                f.SPLITS: len(regions) > 1,
                f.REACHABLE: (len(reached) - 1) / max(len(free), 1),
                f.LARGEST: max(map(len, regions), default=0) / max(len(free), 1),
                f.TAIL_REACHABLE: tail_way is not None,
                f.TAIL_WAY: (tail_way or 0) / ((tail_way or 0) + size),
                f.FOOD_REACHABLE: food in reached,
                f.FOOD_WITH_TAIL: any(food in region for region in with_tail)
                or (head == food and tail_way is not None),
            }
            np.testing.assert_allclose(move[list(expected)], list(expected.values()), atol=1e-6)
            if food in reached:
                food_ways[action] = reached[food]
        for action, way in food_ways.items():
            detour = way - min(food_ways.values())
            assert moves[action, f.FOOD_DIRECTNESS] == pytest.approx(2 / (2 + detour))
        view = [body[-1] + heading * complex(up, x) for up in (1, 0, -1) for x in (-1, 0, 1)]
        assert (observation[f.VIEW :] > 0).tolist() == [p in body or p not in board for p in view]


def test_features_are_the_same_however_the_board_is_turned():
    body, food, centre = [1, 2, 2 + 1j, 2 + 2j, 1 + 2j, 2j, 3j], 1j, 2.5 + 2.5j
    seen = []
    for turn in HEADINGS:
        *points, apple = (centre + (point - centre) * turn for point in (*body, food))
        seen.append(posed(points, apple, size=6).games.observe())
    for other in seen[1:]:
        np.testing.assert_array_equal(other, seen[0])


def test_features_of_food_that_the_body_encloses():
    body = [3, 2, 2 + 1j, 1 + 1j, 1j, 2j, 3j]
    situation = posed(body, 0j, size=6).games.observe()[0, f.SITUATION : f.VIEW]
    assert situation[10:14] == pytest.approx([-3 / 4.5, 0, -1, 0])  # three cells straight behind
    assert situation[14:] == pytest.approx([3 / 4, 0, 2 / 12, 2 / 8, 2 / 7])


@pytest.mark.parametrize("camera", ["fixed", "turning", "following"])
def test_grid_shows_the_position(camera):
    for grid, board, body, heading, food in positions(5, 3, 0.02, obs="grid", camera=camera):
        centre = body[-1] if camera == "following" else 2 + 2j
        up = -1j if camera == "fixed" else heading
        reach = len(grid) // 2
        for y, x in np.ndindex(grid.shape[:2]):
            point = centre + up * complex(reach - y, x - reach)
            assert grid[y, x].tolist() == [
                127 + 128 * (body.index(point) + 1) // len(body) if point in body else 0,
                255 * (point == body[-1]) + 128 * (point == body[-1] - heading and point in board),
                255 * (point == food),
                255 * (point not in board),
            ]


def test_pixels_are_whole_cells_inside_a_wall():
    frame = posed([0, 1, 2], 5 + 3j, obs="pixels").games.observe()[0]
    assert frame.shape == (84, 84, 3)
    assert (frame[2:6, 10:14] == 255).all()
    assert (frame[14:18, 22:26] == (255, 170, 200)).all()
    assert frame[2:-2, 2:-2].any(axis=2).sum() == 4 * 16
    assert (frame[:2] == (40, 45, 90)).all()


def test_the_head_may_take_the_cell_that_the_tail_leaves():
    ring = [0, 1, 1 + 1j, 1j]
    assert not posed(ring, 5).step(TURN_RIGHT)[2]
    assert posed([2, 1, 0, 1j, 1 + 1j], 5).step(TURN_LEFT)[2]


def test_a_cycle_fills_the_board_within_the_hunger_limit():
    env = ArcadeEnv("Snake", size=8, obs="classic", win_reward=10)
    env.reset(seed=0)
    snake, terminated = env.games.records[0], False
    while not terminated:
        head = cell(env.games, snake["head"])
        if head.real == 0:
            direction = -1j if head.imag else 1
        elif head.imag % 2:
            direction = 1j if head.real == 1 and head.imag < 7 else -1
        else:
            direction = 1j if head.real == 7 else 1
        action = TURNS.index(direction / HEADINGS[snake["heading"]])
        observation, reward, terminated, truncated, info = env.step(action)
        assert not truncated
    assert (reward, info["score"]) == (11, 63)
    assert not observation[7:].any()


def test_hunger_truncates():
    env = posed([5, 6], 15 + 15j, hunger_limit=4, hunger_reward=-2, step_reward=-0.5)
    outcomes = [env.step(TURN_RIGHT)[1:4] for _ in range(4)]
    assert outcomes == [(-0.5, False, False)] * 3 + [(-2.5, False, True)]


def test_rewards_are_adjustable():
    env = posed([1j, 1 + 1j], 3 + 1j, food_reward=10, death_reward=-7, approach_reward=0.25)
    assert [env.step(STRAIGHT)[1] for _ in range(2)] == [0.25, 10]
    env.games.records["food"] = index(env.games, 9j)
    assert [env.step(action)[1] for action in (TURN_LEFT, STRAIGHT)] == [-0.25, -7]


def test_food_is_uniform_over_free_cells():
    games = make_games("Snake", 4000, size=3, obs="grid")
    games.reset(np.ones(4000, bool), range(4000))
    counts = (games.observe()[..., 2] > 0).sum(axis=0)
    np.testing.assert_allclose(counts.ravel(), [500] * 4 + [0] + [500] * 4, rtol=0.15)


def test_script_nearly_fills_the_board_and_never_crashes():
    games, playing = make_games("Snake", 20, size=10), np.ones(20, bool)
    games.reset(playing, range(20))
    script = games.scripted_policy()
    while playing.any():
        outcome = games.step(script(None, None, None), playing)
        assert outcome.reward.min() >= 0
        playing &= ~(outcome.terminated | outcome.truncated)
    assert games.scores().mean() > 85
