import numpy as np
import pygame
import pytest

from arcade_envs.window import Match


def advance(match, steps):
    for _ in range(steps):
        match.advance()
    return match.games.records[0]


def test_two_quick_taps_make_a_u_turn_and_reversing_is_ignored():
    match = Match("Snake", {}, seed=0)
    for key in (pygame.K_LEFT, pygame.K_UP, pygame.K_a):
        match.press(key)
    assert [advance(match, 1)["heading"] for _ in range(3)] == [0, 3, 3]


def test_a_bird_flaps_once_per_press():
    match = Match("FlappyBird", {}, seed=0)
    match.press(pygame.K_SPACE)
    assert [advance(match, 1)["velocity"] for _ in range(3)] == [-9, -8, -7]


def test_a_jet_follows_the_latest_key_held():
    match = Match("Jet", {}, seed=0)
    match.press(pygame.K_DOWN)
    advance(match, 2)
    match.press(pygame.K_RIGHT)
    advance(match, 1)
    match.controls.release(pygame.K_RIGHT)
    advance(match, 1)
    match.controls.release(pygame.K_DOWN)
    jet = advance(match, 5)
    assert (jet["x"], jet["y"]) == (7, 21)


@pytest.mark.parametrize("game", ["Snake", "FlappyBird", "Jet"])
def test_a_match_waits_at_the_start_on_a_pause_and_after_a_game(game):
    match = Match(game, {}, seed=0)
    steps = match.games.episode_steps
    advance(match, 3)
    assert steps[0] == 0
    assert (match.picture() != match.games.render(0)).any()
    match.press(pygame.K_SPACE)
    advance(match, 2)
    np.testing.assert_array_equal(match.picture(), match.games.render(0))
    match.press(pygame.K_p)
    advance(match, 3)
    assert steps[0] == 2
    match.press(pygame.K_p)
    advance(match, 2000)
    match.press(pygame.K_SPACE)
    advance(match, 1)
    assert match.scores == match.games.scores().tolist()
    assert match.banner == f"Score {match.scores[0]}"
    match.press(pygame.K_RETURN)
    assert (steps[0], match.banner) == (0, "Ready?")
