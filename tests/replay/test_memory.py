import numpy as np
import pytest

from sc2agent import PrioritizedSampler, SequentialMemory, UsageError
from sc2agent.core.step import Step
from sc2agent.replay.replay import Request

GAMES, GAMMA = 3, 0.5


def play(memory, ticks, seed, recurrent=False):
    """Random episodes whose frames are serial numbers. Returns what happened at each frame."""
    rng, log = np.random.default_rng(seed), {}
    ages, resting = np.zeros(GAMES, int), np.zeros(GAMES, bool)
    for tick in range(ticks):
        frames = 1 + tick * GAMES + np.arange(GAMES)
        ends = ~resting & (rng.random(GAMES) < 0.25)
        terminated = ends & (rng.random(GAMES) < 0.5)
        rewards, masks = rng.integers(1, 9, GAMES) * ~resting, rng.random((GAMES, 11)) < 0.5
        state = frames[:, None].astype(np.float32) if recurrent else None
        shown = frames, masks, ages, ~resting
        memory.add_step(Step(*shown, frames % 11, None, state, rewards, ~resting, terminated))
        for game, frame in enumerate(frames):
            log[frame] = (ages[game], rewards[game], resting[game], terminated[game], masks[game])
        ages, resting = np.where(resting, 0, ages + 1), ends
    return log


def window(log, frame, length):
    return [(frame - back * GAMES) * (back <= log[frame][0]) for back in reversed(range(length))]


def transition(log, frame, n_step):
    """Return, discount and span, worked out the slow way."""
    total, span = 0, 0
    while span < n_step and frame + GAMES in log and not log[frame][2]:
        total, span = total + GAMMA**span * log[frame][1], span + 1
        if log[frame][3]:
            return [total, 0, span]
        frame += GAMES
    return [total, GAMMA**span * bool(span), span]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sampler", [None, PrioritizedSampler])
@pytest.mark.parametrize(("length", "n_step", "ticks"), [(1, 1, 10), (4, 3, 15), (3, 5, 77)])
def test_samples_match_what_was_played(seed, sampler, length, n_step, ticks):
    memory = SequentialMemory(61, window_length=length, sampler=sampler and sampler())
    memory.seed(seed)
    log = play(memory, ticks, seed)
    sample = memory.draw_batch(Request(300, GAMMA, n_step))
    for index, (start, end) in enumerate(zip(*sample.windows.tolist(), strict=True)):
        frame = start[-1]
        span = (end[-1] - frame) // GAMES
        assert not log[frame][2], "a final observation starts no transition"
        assert [sample.returns[0, index], sample.discounts[0, index], span] == transition(
            log, frame, n_step
        )
        assert (sample.actions[0, index], sample.weights[0, index]) == (frame % 11, 1)
        assert start == window(log, frame, length)
        assert end == window(log, frame + GAMES * span, length)
        legal = np.unpackbits(sample.illegal_bits[1, index])[:11] == 0
        assert (legal == log[end[-1]][4]).all()


@pytest.mark.parametrize("ticks", [9, 90])
def test_sequences_run_on_through_episode_ends(ticks):
    memory = SequentialMemory(90)
    memory.seed(0)
    log = play(memory, ticks, seed=1, recurrent=True)
    sample = memory.draw_batch(Request(100, GAMMA, n_step=2, sequence_length=5, burn_in=3))
    for index, frames in enumerate(sample.windows[..., 0].T.tolist()):
        expected = [frames[3] + GAMES * offset for offset in range(-3, 7)]
        assert frames == [frame * (frame in log) for frame in expected]
        assert sample.recurrent_state[index, 0] == frames[0]
        assert sample.continues[:, index].tolist() == [f > 0 and log[f][0] > 0 for f in frames]
        for step, frame in enumerate(expected[3:8]):
            column = [
                each[step, index] for each in (sample.returns, sample.discounts, sample.spans)
            ]
            assert column == transition(log, frame, 2)
            assert sample.weights[step, index] == (column[2] > 0)


def test_priorities_set_the_chances_and_the_weights():
    memory = SequentialMemory(7, sampler=PrioritizedSampler(alpha=0.5, beta=1))
    memory.seed(0)
    for frame in range(4):
        memory.append(frame, 0, 0.0, False)
    memory.learned(memory.gather(np.arange(3), Request(3, 1.0)), np.array([[1.0, 4.0, 25.0]]))
    sample = memory.draw_batch(Request(20_000, 1.0))
    assert np.bincount(sample.slots) / 20_000 == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.01)
    assert sample.weights[0] == pytest.approx(np.array([1, 0.5, 0.2])[sample.slots], 1e-3)


def test_each_frame_is_held_once_in_its_own_dtype():
    memory = SequentialMemory(100, window_length=4)
    memory.append({"screen": np.ones((84, 84), np.uint8), "speed": np.float16(2)}, 0, 0.0, False)
    frames = memory.store.frames
    assert (frames["screen"].nbytes, frames["speed"].dtype) == (101 * 84 * 84, np.float16)


def test_fractions_survive_a_first_observation_that_was_whole():
    memory = SequentialMemory(10)
    memory.append(38, 0, 0.0, False)
    memory.append(37.5, 0, 0.0, False)
    assert memory.sample(1)[0].state1.tolist() == [37.5]


def test_a_cut_joins_nothing_across_it():
    memory = SequentialMemory(10)
    for frame in (1, 2):
        memory.append(frame, 0, 0.0, False)
    memory.cut()
    for frame in (11, 12):
        memory.append(frame, 0, 0.0, False)
    assert {(each.state0[0], each.state1[0]) for each in memory.sample(99)} == {(1, 2), (11, 12)}


def test_a_replay_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(UsageError, match=r"needs 7,069\.0 GB"):
        SequentialMemory(10**9).append(np.zeros((84, 84), np.uint8), 0, 0.0, False)
