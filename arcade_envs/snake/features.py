"""Snake's engineered observation: what each move leads to, the whole situation, and a close view.

Directions are as the snake sees them. A way is a shortest path through the cells that are free
just after the move.

Counts are squashed by n / (|n| + k), which keeps small ones apart. Each of the three moves has 14
numbers, for the board just after it:
- 0: the move is fatal, in which case the other 13 are 0.
- 1, 2: it eats; it gets nearer the food as the crow flies.
- 3, 4: the share of the head's three sides that are blocked; the head borders several regions.
- 5, 6: the share of free cells in reach; the share in the largest bordering region.
- 7: the best bordering region's area, less the moves until its border opens.
- 8-10: there is a way to the tail; its length; its excess over the shortest of the three moves.
- 11, 12: there is a way to the food; 1 if it is the shortest of the three, and less if longer.
- 13: the head borders a region that holds the food and touches the tail.

The situation follows:
- 42-44: length; hunger and its square root.
- 45-49: distances to the walls ahead and on the right; their parities, and the product of those.
- 50-55: offsets ahead and right of the tail, and of the food; the signs of the food's.
- 56, 57: the share of the food's sides that are blocked; the nearness of the food by its way.
- 58-60: for food out of reach, its region's area, and the moves until that opens, on two scales.
- From 61: the view, row by row.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcade_envs.arcade import Features, Record, Records
from arcade_envs.snake.rules import (
    NO_FOOD,
    Boards,
    distance,
    moves_left,
    next_segment,
    offset,
    turned,
)
from arcade_envs.snake.views import unturn
from sc2agent.core.jit import compiled

PER_MOVE = 14
(
    FATAL,
    EATS,
    APPROACHES,
    CONTACT,
    SPLITS,
    REACHABLE,
    LARGEST,
    SLACK,
    TAIL_REACHABLE,
    TAIL_WAY,
    TAIL_DETOUR,
    FOOD_REACHABLE,
    FOOD_DIRECTNESS,
    FOOD_WITH_TAIL,
) = range(PER_MOVE)
SITUATION = 3 * PER_MOVE
VIEW = SITUATION + 19

# A map for flooding holds, in rising order: the moves until a body cell frees, the wall, _REACHED
# plus the way to a flooded cell, and _FREE. So a flood needs only `min`, and no branches.
_BLOCKED = 1 << 28
_REACHED = 1 << 29
_FREE = 1 << 30
_NO_WAY = _FREE - _REACHED

type Map = NDArray[np.int32]
type Queue = NDArray[np.uint32]


def feature_count(view: int) -> int:
    return VIEW + view * view


@compiled
def _draw_map(ground: Map, board: Map, freed: int, head: int, length: int) -> None:
    """The board once the cells entered up to tick `freed` are free and the head is at `head`."""
    for cell in range(len(board)):
        left = board[cell] - freed
        ground[cell] = min(left, _BLOCKED) if left > 0 else _FREE
    ground[head] = length


@compiled
def _flood(ground: Map, queue: Queue, start: int, stride: int) -> tuple[int, int]:
    """Marks the ways from `start`. Gives the cells reached, and the moves until a border frees."""
    ground[start] = _REACHED
    queue[0] = start
    done, count, opens = 0, 1, _BLOCKED
    while done < count:
        cell = queue[np.uint32(done)]
        done += 1
        mark = ground[cell] + 1
        for step in (-stride, -1, 1, stride):
            neighbour = np.uint32(cell + step)
            found = ground[neighbour]
            opens = min(opens, found)
            ground[neighbour] = min(found, mark)
            queue[np.uint32(count)] = neighbour
            count += found == _FREE
    return count, opens


@compiled
def _surroundings(ground: Map, cell: int, stride: int) -> tuple[int, int]:
    """A cell's free sides, and how many groups they form when joined round its corners."""
    sides = joins = 0
    for heading in range(4):
        side, next_side = offset(heading, stride), offset((heading + 1) & 3, stride)
        if ground[cell + side] == _FREE:
            sides += 1
            joins += min(ground[cell + side + next_side], ground[cell + next_side]) == _FREE
    return sides, sides - joins


@compiled
def _squash(steps: float, half: float) -> float:
    """Into (-1, 1), keeping small numbers apart. `half` maps to 0.5."""
    return steps / (abs(steps) + half)


@compiled(error_model="numpy")
def _write_move(
    snake: Record, boards: Boards, game: int, size: int, target: int, ground: Map, queue: Queue,
    out: Features,
) -> tuple[int, int]:  # fmt: skip
    """Describes a move that is not fatal, and gives its ways to the food and to the tail."""
    stride = size + 2
    eats = target == snake.food
    length = snake.length + eats
    freed = snake.tick + 1 - length
    free_cells = max(size * size - length, 1)
    _draw_map(ground, boards[game], freed, target, length)
    sides, regions = _surroundings(ground, target, stride)

    reached, opens = _flood(ground, queue, target, stride)
    food_way = ground[snake.food] - _REACHED if ground[snake.food] >= _REACHED else _NO_WAY
    tail_way = _NO_WAY if length > 1 else 0
    if opens == 1:
        tail = snake.tail if eats else next_segment(boards, game, snake.tail, stride)
        for step in (-stride, -1, 1, stride):
            if ground[tail + step] >= _REACHED:
                tail_way = min(tail_way, ground[tail + step] - _REACHED + 1)

    largest, slack = reached - 1, reached - opens
    food_with_tail = food_way < _NO_WAY and tail_way < _NO_WAY
    if regions > 1 or tail_way == 1:  # the sides may not all lead to the tail: flood each alone
        _draw_map(ground, boards[game], freed, target, length)
        regions, largest, slack = 0, 0, 0 if tail_way == 1 else -_BLOCKED
        for step in (-stride, -1, 1, stride):
            if ground[target + step] == _FREE:
                food_unseen = ground[snake.food] == _FREE
                area, opens = _flood(ground, queue, target + step, stride)
                regions += 1
                largest, slack = max(largest, area), max(slack, area + 1 - opens)
                if food_unseen and ground[snake.food] != _FREE:
                    food_with_tail = opens == 1

    out[EATS] = eats
    out[APPROACHES] = distance(target, snake.food, stride) < distance(
        snake.head, snake.food, stride
    )
    out[CONTACT] = max(3 - sides, 0) / 3
    out[SPLITS] = regions > 1
    out[REACHABLE] = (reached - 1) / free_cells
    out[LARGEST] = largest / free_cells
    out[SLACK] = _squash(slack, 10.0) if length > 1 else 1.0
    out[TAIL_REACHABLE] = tail_way < _NO_WAY
    out[TAIL_WAY] = _squash(tail_way, float(size)) if tail_way < _NO_WAY else 0.0
    out[FOOD_REACHABLE] = food_way < _NO_WAY
    out[FOOD_WITH_TAIL] = food_with_tail
    return food_way, tail_way


@compiled(error_model="numpy")
def _seen_from_head(snake: Record, cell: int, stride: int) -> tuple[int, int]:
    """How far a cell lies ahead of the head, and to its right."""
    down, across = cell // stride - snake.head // stride, cell % stride - snake.head % stride
    ahead, right = (across, down) if snake.heading & 1 else (-down, across)
    return (-ahead, -right) if snake.heading & 2 else (ahead, right)


@compiled(error_model="numpy")
def _write_situation(
    snake: Record, board: Map, rules: Record, food_way: int, ground: Map, queue: Queue,
    out: Features,
) -> None:  # fmt: skip
    size, stride = rules.side, rules.side + 2
    out[0] = snake.length / (size * size)
    out[1] = min(snake.hunger / rules.hunger_limit, 1.0)
    out[2] = math.sqrt(out[1])

    # Opposite corners of the board give the distances to all four walls.
    ahead, right = _seen_from_head(snake, stride + 1, stride)
    other_ahead, other_right = _seen_from_head(snake, size * (stride + 1), stride)
    to_front, to_right = max(ahead, other_ahead), max(right, other_right)
    out[3] = 2 * to_front / (size - 1) - 1
    out[4] = 2 * to_right / (size - 1) - 1
    out[5] = 2 * (to_front & 1) - 1
    out[6] = 2 * (to_right & 1) - 1
    out[7] = out[5] * out[6]

    ahead, right = _seen_from_head(snake, snake.tail, stride)
    out[8], out[9] = _squash(ahead, size / 4), _squash(right, size / 4)
    if snake.food == NO_FOOD:
        return
    ahead, right = _seen_from_head(snake, snake.food, stride)
    out[10], out[11] = _squash(ahead, size / 4), _squash(right, size / 4)
    out[12], out[13] = (ahead > 0) - (ahead < 0), (right > 0) - (right < 0)
    for step in (-stride, -1, 1, stride):
        out[14] += 0.25 * (moves_left(snake, board[snake.food + step]) > 0)
    if food_way < _NO_WAY:
        out[15] = 1 - _squash(food_way, float(size))
    else:
        _draw_map(ground, board, snake.tick - snake.length, snake.head, snake.length)
        food: Any = np.int64(snake.food)  # as elsewhere, so that the flood is compiled once
        area, opens = _flood(ground, queue, food, stride)
        out[16] = _squash(area, 10.0)
        out[17] = _squash(opens, float(size))
        out[18] = opens / snake.length


@compiled(error_model="numpy")
def _write_view(snake: Record, board: Map, size: int, view: int, out: Features) -> None:
    """0 where free, 1 at the wall, and the body from 0.5 at the tail to 1 at the head."""
    stride, reach = size + 2, view // 2
    head_row, head_column = snake.head // stride, snake.head % stride
    slope = 0.5 / snake.length
    for y in range(view):
        for x in range(view):
            down, across = unturn(snake.heading, reach - y, x - reach)
            row = min(max(head_row + down, 0), size + 1)
            entered = board[row * stride + min(max(head_column + across, 0), size + 1)]
            left = moves_left(snake, entered)
            out[y * view + x] = min(0.5 + slope * left, 1.0) * (left > 0)


@compiled(error_model="numpy")
def write_features(
    snakes: Records, boards: Boards, settings: Records, view: int, ground: Map, queue: Queue,
    out: Features,
) -> None:  # fmt: skip
    """`out` starts as zeros. `ground` and `queue` are scratch space, each as long as a board."""
    size = settings[0].side
    for game in range(len(snakes)):
        snake, row = snakes[game], out[game]
        best_food_way = best_tail_way = _NO_WAY
        for action in range(3):
            move = row[action * PER_MOVE :]
            target = snake.head + offset(turned(snake.heading, action), size + 2)
            if moves_left(snake, boards[game, target]) > 1:
                move[FATAL] = 1
                continue
            food_way, tail_way = _write_move(snake, boards, game, size, target, ground, queue, move)
            best_food_way, best_tail_way = (
                min(best_food_way, food_way),
                min(best_tail_way, tail_way),
            )
            move[FOOD_DIRECTNESS], move[TAIL_DETOUR] = food_way, tail_way  # compared just below
        for action in range(3):
            move = row[action * PER_MOVE :]
            food_detour = (move[FOOD_DIRECTNESS] - best_food_way) * move[FOOD_REACHABLE]
            move[FOOD_DIRECTNESS] = (1 - _squash(food_detour, 2.0)) * move[FOOD_REACHABLE]
            tail_detour = (move[TAIL_DETOUR] - best_tail_way) * move[TAIL_REACHABLE]
            move[TAIL_DETOUR] = _squash(tail_detour, 2.0)
        board = boards[game]
        _write_situation(snake, board, settings[0], best_food_way, ground, queue, row[SITUATION:])
        _write_view(snake, board, size, view, row[VIEW:])
