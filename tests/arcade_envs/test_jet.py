import gymnasium
import numpy as np
import pytest
from pygame import Rect

from arcade_envs.envs import ArcadeEnv, make_games
from arcade_envs.jet.rules import BACK, DOWN, FORWARD, STAY, UP

MOVES = {STAY: (0, 0), UP: (0, -7), DOWN: (0, 7), FORWARD: (7, 0), BACK: (-7, 0)}
SCREEN = Rect(0, 0, 800, 600)


def missiles(jet):
    columns = (jet[name][: jet["flying"]] for name in ("missile_x", "missile_y", "missile_speed"))
    return [(Rect(x, y, 20, 10), int(speed)) for x, y, speed in zip(*columns, strict=True)]


def test_rules_match_a_model_made_of_rectangles():
    env = ArcadeEnv("Jet", obs="classic", step_reward=2, death_reward=-5)
    jet, rng, launches = env.games.records[0], np.random.default_rng(0), []
    for seed in range(40):
        observation, _ = env.reset(seed=seed)
        assert not observation.any()
        plane, flying, hit, steps = Rect(0, 0, 62, 25), [], False, 0
        chances = rng.dirichlet(np.ones(5) / 2)
        while not hit:
            action = rng.choice(5, p=chances)
            observation, reward, terminated, truncated, info = env.step(action)
            steps += 1
            plane = plane.move(MOVES[action]).clamp(SCREEN)
            launched = 20 - len(flying)
            flying = [(box.move(-speed, 0), speed) for box, speed in flying]
            flying = [(box, speed) for box, speed in flying if box.right >= 0]
            new = missiles(jet)[len(flying) :]
            assert len(new) == launched
            launches += [(box.centerx + speed, box.centery, speed) for box, speed in new]
            flying += new
            corners = [*plane.topleft, *(edge for box, _ in flying for edge in box.topleft)]
            assert observation.tolist() == corners + [0] * (42 - len(corners))
            hit = any(plane.colliderect(box) for box, _ in flying)
            assert (reward, terminated, truncated) == (2 - 5 * hit, hit, False)
            assert info["score"] == steps
    np.testing.assert_allclose(np.min(launches, axis=0), (820, 0, 5), atol=0.9)
    np.testing.assert_allclose(np.max(launches, axis=0), (1200, 600, 25), atol=0.9)


@pytest.mark.parametrize("edge", [0, 575])
def test_jet_stays_on_the_screen(edge):
    env = ArcadeEnv("Jet", obs="classic")
    env.reset(seed=0)
    env.games.records["x"], env.games.records["y"] = 735, abs(edge - 3)
    env.step(FORWARD)
    assert env.step(DOWN if edge else UP)[0][:2].tolist() == [738, edge]


def test_an_idle_jet_lasts_about_110_steps():
    games, alive = make_games("Jet", 3000), np.ones(3000, bool)
    games.reset(alive, range(3000))
    while alive.any():
        alive &= ~games.step(np.zeros(3000, np.int64), alive).terminated
    assert games.scores().mean() == pytest.approx(110, abs=6)


def test_script_reaches_the_cap_which_truncates():
    assert gymnasium.make("arcade/Jet-v0").spec.max_episode_steps == 10_000
    envs = gymnasium.make_vec("arcade/Jet-v0", 4)
    envs.reset(seed=0)
    script = envs.games.scripted_policy()
    for _ in range(10_000):
        _, _, terminated, truncated, info = envs.step(script(None, None, None))
    assert truncated.all()
    assert not terminated.any()
    assert info["score"].tolist() == [10_000] * 4


def lane_features(jet, lane):
    """By flying every missile past a jet parked in the lane."""
    top = jet["y"] + 7 * lane
    plane = Rect(jet["x"], top, 62, 25).clamp(SCREEN)
    flying = [missile for missile in missiles(jet) if abs(missile[0].y - plane.y) < 40]
    busy = [
        abs(plane.y - top) >= 7 or any(plane.colliderect(b.move(-v * t, 0)) for b, v in flying)
        for t in range(1, 41)
    ]
    changes = [*np.flatnonzero(np.diff([False, *busy])), 40, 40, 40]
    return [(1 - step / 40) ** 2 for step in changes[:3]]


def test_features_time_the_missiles_in_each_lane():
    games, everyone = make_games("Jet", 60, lanes=6), np.ones(60, bool)
    games.reset(everyone, range(60))
    for _ in range(70):
        games.step(np.zeros(60, np.int64), everyone)
    rng = np.random.default_rng(0)
    games.records["x"] = rng.integers(739, size=60) * rng.integers(2, size=60)
    games.records["y"] = [0, 3, 7, 16, 560, 571, 575, *rng.integers(576, size=53)]
    features = games.observe()
    for jet, row in zip(games.records, features, strict=True):
        expected = np.transpose([lane_features(jet, lane) for lane in range(-6, 7)])
        np.testing.assert_allclose(row[:-4].reshape(3, 13), expected, atol=1e-6)
    assert features[:, 26:39].any()
    np.testing.assert_allclose(features[[0, 6], -3], (-1, 1))


def test_pixels_at_full_size_are_the_rectangles():
    env = ArcadeEnv("Jet", obs="pixels", width=800, height=600, grey=True)
    env.reset(seed=0)
    for _ in range(30):
        frame = env.step(DOWN)[0]
    expected = np.zeros((600, 800), bool)
    for box in [Rect(0, 210, 62, 25), *(box for box, _ in missiles(env.games.records[0]))]:
        box = box.clip(SCREEN)
        expected[box.top : box.bottom, box.left : box.right] = True
    assert expected.sum() > 62 * 25
    np.testing.assert_array_equal(frame > 0, expected)
