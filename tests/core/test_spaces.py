import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sc2agent  # noqa: F401
from sc2agent.core.foreign_spaces import ActionList


def test_gymnasium_samples_with_our_masks():
    env = gymnasium.make("sc2/MoveToBeacon-v0")
    mask = env.reset(seed=0)[1]["action_mask"]
    assert not mask.all()
    assert all(mask[env.action_space.sample(mask)] for _ in range(20))
    envs = gymnasium.make_vec("sc2/MoveToBeacon-v0", 3)
    masks = envs.reset(seed=0)[1]["action_mask"]
    assert masks[range(3), envs.action_space.sample(masks)].all()


@pytest.mark.parametrize(
    ("space", "listed"),
    [
        (spaces.Discrete(2, start=5), [5, 6]),
        (spaces.MultiDiscrete([2, 2], start=[0, -1]), [[0, -1], [0, 0], [1, -1], [1, 0]]),
        (spaces.MultiBinary(2), [[0, 0], [0, 1], [1, 0], [1, 1]]),
        (spaces.Tuple([spaces.Discrete(1), spaces.Discrete(2, start=3)]), [[0, 3], [0, 4]]),
    ],
)
def test_each_combination_of_dials_is_one_action(space, listed):
    actions = ActionList(space)
    found = actions.each(np.arange(actions.space.n))
    assert np.array(found).tolist() == listed
    assert all(map(space.contains, found))


def test_masks_for_each_dial_forbid_their_combinations():
    mask = ActionList(spaces.MultiDiscrete([2, 3])).mask(([0, 1], [1, 0, 1]))
    assert mask.nonzero()[0].tolist() == [3, 5]
