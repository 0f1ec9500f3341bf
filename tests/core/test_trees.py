import numpy as np
import pytest

from sc2agent.core.trees import count_rows, map_leaves, named_leaves, row, stack


@pytest.mark.parametrize(
    ("observation", "shapes"),
    [
        (3, {"": (5,)}),
        ((1, 2.5, True), {"": (5, 3)}),
        ([[1, 2], [3, 4]], {"": (5, 2, 2)}),
        ([np.ones(3), np.ones(3)], {"": (5, 2, 3)}),
        ((np.ones(3), np.ones(3)), {"0": (5, 3), "1": (5, 3)}),
        ([[1, 2, 3], 4], {"0": (5, 3), "1": (5,)}),
        ((1, {"a": 2}), {"0": (5,), "1_a": (5,)}),
        ({"b": {"c": 1}, "a": np.ones((2, 2))}, {"a": (5, 2, 2), "b_c": (5,)}),
    ],
)
def test_what_is_one_array_and_what_is_several(observation, shapes):
    batch = stack([observation] * 5)
    assert {name: part.shape for name, part in named_leaves(batch).items()} == shapes
    assert count_rows(batch) == 5


def test_parts_are_matched_by_key_copied_and_keep_their_types():
    pixels = np.ones(2, np.uint8)
    batch = stack([{"a": pixels, "b": 0.5}, {"b": 1.5, "a": pixels * 2}])
    pixels[:] = 9
    np.testing.assert_equal(batch, {"a": [[1, 1], [2, 2]], "b": [0.5, 1.5]})
    assert row(batch, 1)["a"].dtype == np.uint8
    assert map_leaves(np.add, batch, batch)["b"].tolist() == [1, 3]
