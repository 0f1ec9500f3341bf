"""Remote games and sweeps on a real cluster of two nodes, on loopback."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from benchmarks.kill_and_resume import fingerprint
from sc2agent.agent.curves import ClockTable
from sc2agent.cli import main
from sc2agent.cluster import connection, crew
from sc2agent.cluster.remote_games import make_remote_games
from sc2agent.core.checkpoints import list_checkpoints, read_checkpoint
from sc2agent.core.errors import RunError, UsageError
from sc2agent.experiment.environments import engine_of, make_games
from sc2agent.experiment.settings import Settings
from sc2agent.replay.slots import MOVED
from sc2agent.starcraft.server.stand_in import create_stand_in

SNAKE = ["--env=Snake", "--env_option=size=5", "--env_option=obs=classic"]
# A killed node refuses connections, and is soon known for dead. A slow one still has a minute.
HEALTH_CHECKS = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 200,
    "health_check_timeout_ms": 20_000,
    "health_check_failure_threshold": 3,
    "enable_worker_prestart": False,
    "worker_niceness": 0,
}


@pytest.fixture(scope="module")
def head(ray_home):
    from ray.cluster_utils import Cluster  # Only after sc2agent.cluster has set Ray's settings.

    cluster = Cluster()
    try:
        with connection.without_probes():
            cluster.add_node(include_dashboard=False, _system_config=HEALTH_CHECKS)
        assert cluster.address.startswith("127.0.0.1:")
        yield cluster
    finally:
        cluster.shutdown()


@pytest.fixture
def cluster(head):
    if not head.worker_nodes:
        with connection.without_probes():
            head.add_node()
    return head


def kill_a_node(cluster):
    cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)


def play(games, nb_steps, seeds=None):
    """All that the games show. Some rest on each step."""
    rng, everyone = np.random.default_rng(0), np.ones(games.num_games, bool)
    if seeds:
        games.reset(everyone, seeds)
    seen = []
    for _ in range(nb_steps):
        masks = games.action_masks()
        chances = rng.random((games.num_games, games.action_space.n))
        actions = (chances if masks is None else chances * masks).argmax(axis=1)
        outcome = games.step(actions, rng.random(games.num_games) < 0.8)
        seen.append([games.observe(), masks, games.scores(), *outcome[:3]])
        games.reset(outcome.terminated | outcome.truncated)
    return seen


@pytest.mark.parametrize(
    "settings",
    [
        Settings(env="Snake", env_option={"size": 5}),
        Settings(env="MoveToBeacon", env_option={"max_episode_steps": 9}),
        Settings(env="mine:snake"),
    ],
    ids=lambda settings: settings.env,
)
def test_remote_games_play_and_save_as_local_ones_do(cluster, settings):
    seeds = [5, 6] if settings.env == "mine:snake" else [5, 6, 7]
    local = make_games(settings, len(seeds))
    with (
        connection.connected(cluster.address),
        closing(make_remote_games(settings, len(seeds))) as remote,
    ):
        assert engine_of(remote) == engine_of(local)
        np.testing.assert_equal(play(remote, 30, seeds), play(local, 30, seeds))
        saved = local.get_state()
        if settings.env != "mine:snake":
            np.testing.assert_equal(remote.get_state(), saved)
            shown = local.observe(), local.action_masks(), np.ones(len(seeds), bool)
            assert list(remote.scripted_policy()(*shown)) == list(local.scripted_policy()(*shown))
        from_remote = remote.get_state()
        play(remote, 5), play(local, 7)
        remote.set_state(saved), local.set_state(from_remote)
        np.testing.assert_equal(play(remote, 30), play(local, 30))


def test_a_remote_game_plays_through_pysc2(cluster, ray_home):
    create_stand_in(ray_home / "stand-in")
    settings = Settings(env="MoveToBeacon", engine="pysc2")
    with (
        connection.connected(cluster.address),
        closing(make_remote_games(settings, 1)) as remote,
    ):
        assert engine_of(remote) == "sim_via_pysc2"
        expected = play(make_games(Settings(env="MoveToBeacon"), 1), 10, [3])
        np.testing.assert_equal(play(remote, 10, [3]), expected)
        assert remote.get_state() is None


def test_a_game_that_cannot_be_made_or_keeps_crashing_is_named(cluster, monkeypatch):
    monkeypatch.setattr(crew, "_MOST_LOSSES", 1)
    with connection.connected(cluster.address):
        with pytest.raises(UsageError, match=r"^There is no game 'Snak'"):
            make_remote_games(Settings(env="Snak"), 1)
        settings = Settings(env="mine:Counting", env_option={"crashes": True})
        with (
            closing(make_remote_games(settings, 1)) as games,
            pytest.raises(RunError, match="lost 2 times with no whole episode"),
        ):
            play(games, 20, [0])


def test_training_outlives_a_node_and_stores_only_what_happened(cluster, tiny, monkeypatch, capsys):
    def on_progress(self):
        if self.model.step >= 106 and cluster.worker_nodes:
            kill_a_node(cluster)

    monkeypatch.setattr(ClockTable, "on_progress", on_progress)
    command = ["train", "--run_dir=run", "--env=mine:Counting", "--processor=mine:PaidByAge"]
    assert main([*command, *tiny, f"--ray_address={cluster.address}"]) == 0
    assert "was lost, and its open episodes with it" in capsys.readouterr().err
    assert "ray" not in Path("run/flags.cfg").read_text()

    state = read_checkpoint(list_checkpoints(Path("run/checkpoints"))[-1])
    stored = state["loop"]["agent"]["memory"]["store"]["arrays"]
    frames, flags, rewards = (np.concatenate(stored[key]) for key in ("frames", "flags", "rewards"))
    moved = np.flatnonzero(flags[:-2] & MOVED)
    assert len(moved) >= 298
    np.testing.assert_array_equal(frames[moved + 2], frames[moved] + [0, 1])
    np.testing.assert_array_equal(rewards[moved], frames[moved + 2, 1])
    episodes = np.genfromtxt("run/episodes.csv", delimiter=",", names=True)
    assert set(episodes["score"]) == {10}


def test_a_sweep_outlives_a_node_and_a_failed_run(cluster, tiny, capsys):
    flags = [*SNAKE, *tiny]
    Path("victim").write_text(next(iter(cluster.worker_nodes)).node_id)
    sweep = ["sweep", *flags, "--seeds=2", "--run_dir=sweep", f"--ray_address={cluster.address}"]

    def kill_once_stalled():
        while not Path("stalled").exists():
            time.sleep(0.05)
        kill_a_node(cluster)

    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_once_stalled)
        try:
            status = main([*sweep, "--vary=processor=mine:Stalling,mine:Failing"])
        finally:
            Path("stalled").touch()
        killing.result()
    out, err = capsys.readouterr()
    assert status == 1
    assert out.count("FAILED. The lens is cracked.") == 2
    assert "2 of 4 runs failed" in err
    assert Path("sweep/report.html").is_file()
    (variant,) = Path("sweep").glob("*Stalling*")
    (log,) = (log for log in variant.glob("*.log") if "Continuing from step 10" in log.read_text())
    Path("victim").unlink()
    alone = ["--processor=mine:Stalling", f"--seed={log.stem[-1]}", "--run_dir=twin"]
    assert main(["train", *flags, *alone]) == 0
    assert fingerprint(variant / log.stem) == fingerprint(Path("twin"))

    again = [*sweep, "--vary=processor=mine:Stalling"]
    assert main(again) == 0
    assert "2 of 2 runs in sweep are finished" in capsys.readouterr().out
    changes = {"--seeds=3": "2 of 3", "--nb_steps=400": "0 of 2", "--max_episodes=999": "0 of 2"}
    for more, finished in changes.items():
        assert main([*again, more, "--ray_address=stops here"]) == 2
        assert f"{finished} runs in sweep are finished" in capsys.readouterr().out
    assert main([*again, "--gamma=0.5", "--seeds=3"]) == 2
    assert "--gamma: was 0.99, is now 0.5" in capsys.readouterr().err


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs a path of one process's own")
def test_a_folder_that_the_workers_do_not_share_is_refused(cluster, tmp_path, capsys):
    descriptor = os.open(tmp_path, os.O_RDONLY)
    private = f"--run_dir=/proc/self/fd/{descriptor}/sweep"
    status = main(["sweep", *SNAKE, private, f"--ray_address={cluster.address}"])
    os.close(descriptor)
    assert status == 2
    assert "does not share" in capsys.readouterr().err
    assert not list(Path("sweep").glob("seed-*"))
