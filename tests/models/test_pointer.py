"""What `pointer` must keep, whatever its weights."""

import keras
import numpy as np
import pytest
from gymnasium import spaces

from sc2agent import Task, dense, pointer
from sc2agent.core.spaces import Orders, Points


def shaken(model):
    rng = np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.3, each.shape) for each in model.get_weights()])
    return model


def for_units(nb_units, nb_rows):
    orders = Orders(nb_units, nb_rows, ["carry_on"], ["Move"], ["Smart"])
    space = spaces.Dict(
        units=spaces.Box(-9, 9, (nb_rows, 3)), unit_type=spaces.MultiDiscrete([3] * nb_rows)
    )
    return shaken(pointer(Task(space, nb_units * len(orders.weights), orders=orders), 8))


def values(model, kinds, table):
    return np.array(model([np.float32(kinds)[None, None], np.float32(table)[None, None]]))[0]


def test_the_order_of_rows_and_empty_rows_change_nothing():
    table, kinds = np.random.default_rng(1).normal(size=(5, 3)), np.array([1, 1, 2, 2, 1])
    model, swap = for_units(2, 5), [1, 0, 4, 2, 3]
    usual = values(model, kinds, table).reshape(2, -1)
    swapped = values(model, kinds[swap], table[swap]).reshape(2, -1)[::-1]
    assert swapped[:, :9] == pytest.approx(usual[:, :9], abs=1e-4)
    assert swapped[:, 9:] == pytest.approx(usual[:, 9:][:, swap], abs=1e-4)
    assert np.ptp(usual[0, 9:]) > 0.01

    rows = [0, 1, 3, 4, 5]
    wider_kinds, wider_table = np.zeros(7), np.zeros((7, 3))
    wider_kinds[rows], wider_table[rows] = kinds, table
    wider = values(for_units(3, 7), wider_kinds, wider_table).reshape(3, -1)[:2]
    assert wider[:, [*range(9), *np.add(rows, 9)]] == pytest.approx(usual, abs=1e-4)


def test_on_an_image_it_begins_by_favouring_the_occupied_pixels_of_each_command():
    space = spaces.Dict(screen=spaces.Box(0, 255, (6, 9), np.uint8))
    screen = np.zeros((1, 1, 6, 9), np.uint8)
    screen[..., [1, 4], [7, 2]] = 255
    outputs = np.array(pointer(Task(space, 1 + 2 * 54, 1, {"screen": 2}))(screen))[0]
    assert np.flatnonzero(outputs > 1).tolist() == [1 + 16, 1 + 38, 55 + 16, 55 + 38]


def test_points_are_a_set_in_which_zeros_are_nothing():
    few, many = (shaken(pointer(Task(Points(0, 800, (n,)), 3), 8)) for n in (6, 8))
    usual = np.array(few(np.float32([[[50, 60, 90, 70, 300, 40]]])))
    assert np.array(many(np.float32([[[50, 60, 300, 40, 0, 0, 90, 70]]]))) == pytest.approx(usual)
    assert np.array(few(np.float32([[[50, 60, 90, 90, 300, 40]]]))) != pytest.approx(usual)


def test_a_dense_head_gives_neighbouring_pixels_like_values():
    keras.utils.set_random_seed(0)
    space = spaces.Dict(screen=spaces.Box(0, 255, (32, 32), np.uint8))
    model = dense(Task(space, 2 + 1024, 1, {"screen": 1}))
    heights = np.array(model(np.full((1, 1, 32, 32), 255, np.uint8)))[0, 2:].reshape(32, 32)
    assert np.abs(np.diff(heights)).mean() < heights.std() / 3
