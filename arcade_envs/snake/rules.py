"""The rules of Snake.

A board is a flat array of cells inside a ring of wall. Each cell holds the tick at which the head
last entered it, so the body is the cells entered in the last `length` ticks, and a move writes
one cell however long the snake is.

The snake begins one cell long in the middle, heading east. Eating grows it at once, and new food
falls uniformly on a free cell. The head may take the cell that the tail is leaving. In the source
article growth is delayed, the tail's cell is fatal, and food avoids two edges.
"""

import numpy as np
from numpy.typing import NDArray

from arcade_envs.arcade import Record, Records, Result
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.jit import compiled
from sc2agent.core.rng import Streams, below

type Boards = NDArray[np.int32]

STRAIGHT, TURN_RIGHT, TURN_LEFT = range(3)
NORTH, EAST, SOUTH, WEST = range(4)
WALL = 2**31 - 1
NO_FOOD = 0  # a corner of the wall: where the food is once the board is full

SNAKE = np.dtype(
    [
        (name, np.int32)
        for name in ("head", "tail", "heading", "length", "tick", "food", "hunger", "score")
    ]
)


@compiled
def turned(heading: int, action: int) -> int:
    return (heading + (action == TURN_RIGHT) - (action == TURN_LEFT)) & 3


@compiled
def offset(heading: int, stride: int) -> int:
    """From a cell to its neighbour, on a board whose rows are `stride` cells apart."""
    return (1 if heading & 1 else -stride) * (1 - (heading & 2))


@compiled
def moves_left(snake: Record, entered: int) -> int:
    """How many moves until the body leaves a cell: 1 at the tail, 0 or less if it is free."""
    return entered - (snake.tick - snake.length)


@compiled
def distance(cell: int, other: int, stride: int) -> int:
    return abs(cell // stride - other // stride) + abs(cell % stride - other % stride)


@compiled
def next_segment(boards: Boards, game: int, cell: int, stride: int) -> int:
    """The body's next cell towards the head. The head has none, and gives itself."""
    found = cell
    for neighbour in (cell - stride, cell - 1, cell + 1, cell + stride):
        if boards[game, neighbour] == boards[game, cell] + 1:
            found = neighbour
    return found


@compiled
def _place_food(snake: Record, streams: Streams, boards: Boards, game: int) -> None:
    """Uniform over the free cells, by drawing until one is hit. There must be one."""
    snake.food = NO_FOOD
    while moves_left(snake, boards[game, snake.food]) > 0:
        snake.food = below(streams, game, boards.shape[1])


@compiled
def restart_games(
    snakes: Records, streams: Streams, settings: Records, boards: Boards, which: Flags
) -> None:
    size = settings[0].side
    stride = size + 2
    for game in range(len(snakes)):
        if which[game]:
            for cell in range(boards.shape[1]):
                boards[game, cell] = WALL
            for row in range(1, size + 1):
                for column in range(1, size + 1):
                    boards[game, row * stride + column] = 0
            snake = snakes[game]
            snake.head = snake.tail = (size // 2 + 1) * (stride + 1)
            snake.heading = EAST
            snake.length = snake.tick = boards[game, snake.head] = 1
            snake.hunger = snake.score = 0
            _place_food(snake, streams, boards, game)


@compiled(forceinline=True, error_model="numpy")
def step_game(
    snakes: Records, streams: Streams, settings: Records, boards: Boards, game: int, action: int
) -> Result:
    snake, rules = snakes[game], settings[0]
    stride = rules.side + 2
    snake.heading = turned(snake.heading, action)
    target = snake.head + offset(snake.heading, stride)
    if moves_left(snake, boards[game, target]) > 1:
        return rules.death_reward, True, False

    reward = rules.step_reward
    eats = target == snake.food
    if not eats:
        follower = next_segment(boards, game, snake.tail, stride)
        snake.tail = follower if snake.length > 1 else target
        if rules.approach_reward != 0:
            gain = distance(snake.head, snake.food, stride) - distance(target, snake.food, stride)
            reward += rules.approach_reward * gain
    snake.head = target
    snake.tick += 1
    boards[game, target] = snake.tick
    snake.hunger += 1
    if eats:
        snake.length += 1
        snake.score += 1
        snake.hunger = 0
        reward += rules.food_reward
        if snake.length == rules.side * rules.side:
            snake.food = NO_FOOD
            return reward + rules.win_reward, True, False
        _place_food(snake, streams, boards, game)
    if snake.hunger >= rules.hunger_limit:
        return reward + rules.hunger_reward, False, True
    return reward, False, snake.tick >= WALL - 2  # the ticks must stay below the wall's


@compiled
def step_games(
    snakes: Records,
    streams: Streams,
    settings: Records,
    boards: Boards,
    actions: Actions,
    active: Flags,
    reward: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
) -> None:
    for game in range(len(snakes)):
        if active[game]:
            result = step_game(snakes, streams, settings, boards, game, actions[game])
            reward[game], terminated[game], truncated[game] = result
