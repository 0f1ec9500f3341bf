"""`check` on a sound game, and on that game with one fault at a time."""

import itertools
import random
import time

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sc2agent
from sc2agent.experiment.checking import pace, playing, replays


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(playing, "_ENOUGH_STEPS", 300)
    monkeypatch.setattr(playing, "_MOST_STEPS", 1000)
    monkeypatch.setattr(replays, "_MOST_STEPS", 300)
    monkeypatch.setattr(pace, "USUAL_LIMIT", 1000)


class Corridor(gymnasium.Env):
    """Walk to either end. The right one pays."""

    observation_space = spaces.Box(0, 6, (1,), np.float32)
    action_space = spaces.Discrete(2)
    pay = 1.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.start()
        return self.show(), self.info()

    def step(self, action):
        self.place += self.stride(action)
        return self.show(), self.pay * (self.place == 6), self.is_over(), False, self.info()

    def start(self):
        return self.np_random.integers(2, 5)

    def stride(self, action):
        return {0: -1, 1: 1}.get(action, 0)

    def show(self):
        return np.array([self.place], np.float32)

    def info(self):
        return {}

    def is_over(self):
        return bool(self.place in (0, 6))


def check(settings=None, **changes):
    return sc2agent.check(env=type("Game", (Corridor,), changes), seconds=60, **settings or {})


def reusing(self, array=np.zeros(1, np.float32)):  # noqa: B008
    array[0] = self.place
    return array


def unseeded(self, *, seed=None, options=None):
    self.place = 3
    return self.show(), {}


def endless(self, action):
    self.place = (self.place + self.stride(action)) % 7
    return self.show(), float(self.place == 6), False, False, {}


def stale(self):
    return np.array([self.np_random_seed % 7], np.float32)


FAULTS = {
    "reached 6 at index [0], outside its space, which runs from 0 to 5": (
        {"observation_space": spaces.Box(0, 5, (1,))}, "Widen observation_space"),
    "has shape (1,), outside its space, of shape (2,)": (
        {"observation_space": spaces.Box(0, 6, (2,))}, "match what reset"),
    "holds NaN": (
        {"show": lambda self: np.array([self.place or np.nan], np.float32)}, "division by zero"),
    "holds fractions": (
        {"observation_space": spaces.Box(0, 6, (1,), int),
         "show": lambda self: np.array([self.place / 2])}, "Box of float32"),
    "of type Text": (
        {"observation_space": spaces.Text(1), "show": lambda self: str(self.place)}, "--wrapper"),
    "is constant, so": ({"show": lambda self: np.ones(1, np.float32)}, "new state"),
    "constant within each episode": ({"show": stale}, "new state"),
    "reuses one array": ({"show": reusing}, "copy"),
    "The actions do nothing": ({"stride": lambda self, action: 1}, "uses its action"),
    "The actions [2, 3] did the same": ({"action_space": spaces.Discrete(4)}, "a branch in step"),
    "No reward came": ({"pay": 0.0}, "returns the reward"),
    "huge, up to 20,000": ({"pay": 2e4}, "--reward_scale=0.0001"),
    "may never end": ({"step": endless}, "--nb_max_episode_steps"),
    "the same seed and actions gave another result": (
        {"start": lambda self, own=random.Random(0): own.randint(2, 4)}, "self.np_random"),  # noqa: B008
    "The seed is ignored. Every seed": ({"reset": unseeded}, "super().reset(seed=seed)"),
    "raised IndexError('list index out of range') in <lambda>, at ": (
        {"stride": lambda self, action: [1][action]}, "action_mask"),
    "Play stopped": ({"pay": np.nan}, "Rewards must be finite"),
}  # fmt: skip


@pytest.mark.parametrize("what", FAULTS)
def test_each_fault_is_the_one_problem_found_and_has_its_cure(what):
    changes, cure = FAULTS[what]
    (found,) = check(**changes).problems
    assert what in found.what
    assert cure in found.cure


def test_a_sound_game_has_no_finding():
    checkup = check()
    assert (checkup.findings, checkup.nb_steps) == ([], 300)
    assert 0.3 < np.mean(checkup.scores) < 0.7


@pytest.mark.parametrize(
    ("changes", "what"),
    [
        ({"action_space": spaces.Discrete(3)}, "Action 2 did nothing"),
        ({"start": lambda self: 3}, "Every seed gives the same game"),
        ({"pay": 1e-5}, "Rewards are tiny"),
        ({"show": lambda self: np.array([self.place], float)}, "dtype to be float32"),
    ],
)
def test_what_a_sound_game_may_do_is_only_a_note(changes, what):
    checkup = check(**changes)
    assert checkup.is_sound
    assert [what in each.what for each in checkup.findings] == [True]


def test_the_cures_that_are_flags_work():
    assert check({"reward_scale": 1e-4}, pay=2e4).is_sound
    assert check({"nb_max_episode_steps": 50}, step=endless).is_sound


@pytest.mark.parametrize("culprit", ["step", "reset"])
def test_a_slow_game_is_named_with_where_its_time_goes(culprit, monkeypatch):
    late = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda real=time.perf_counter: real() + late[0])

    part = {"step": "stride", "reset": "start"}[culprit]

    def slowly(self, *given):
        late[0] += 0.1
        return getattr(Corridor, part)(self, *given)

    (found,) = check(**{part: slowly}).problems
    assert f"most of it in {culprit}" in found.what


def test_no_illegal_action_is_ever_tried():
    def stride(self, action):
        assert self.info()["action_mask"][action]
        return (-1, 1, 2)[action]

    checkup = check(
        action_space=spaces.Discrete(3),
        stride=stride,
        info=lambda self: {"action_mask": np.array([1, 1, self.place == 1], np.int8)},
    )
    assert checkup.findings == []


def test_an_old_style_game_is_examined_too():
    class Old:
        observation_space, action_space = Corridor.observation_space, Corridor.action_space

        def reset(self):
            self.ages = itertools.count(1)
            return np.zeros(1)

        def step(self, action):
            age = next(self.ages)
            return np.array([age]), float(action), age == 7, {}

    (found,) = sc2agent.check(env=Old, seconds=60).problems
    assert "reached 7" in found.what


def test_the_command_exits_with_2_only_for_a_problem(command):
    status, out, _ = command("check --env=Snake --env_option=size=5")
    assert (status, out.splitlines()[-1]) == (0, "The game is sound.")
    status, out, _ = command("check --env=tests.experiment.toys:Treadmill")
    assert status == 2
    assert "Problem: The observation is constant" in out
    assert "DiscretizeAction" in command("check --env=Pendulum-v1").err
