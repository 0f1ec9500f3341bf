"""`sc2agent train` and `sc2agent test` on the PySC2 engine."""

import csv
import json
import subprocess
import sys
import time

from sc2agent.cli import main

SMALL = [
    "--env=CollectMineralShards",
    "--env_option=actions=spatial",
    "--env_option=screen=12",
    "--env_option=step_mul=48",  # episodes of 40 steps
    "--num_envs=1",
    "--eval_interval=0",
    "--eval_episodes=1",
    "--memory_limit=6000",
    "--nb_steps_warmup=5000",
    "--log_interval=40",
]


def episodes_of(run_dir):
    table = run_dir / "episodes.csv"
    return list(csv.DictReader(table.read_text().splitlines())) if table.exists() else []


def test_an_agent_from_the_simulator_scores_the_same_through_pysc2(
    inline_stand_in, tmp_path, capsys
):
    run = f"--run_dir={tmp_path / 'run'}"
    assert main(["train", run, *SMALL, "--nb_steps=40"]) == 0
    results = {}
    for engine in ("sim", "pysc2"):
        capsys.readouterr()
        command = ["test", run, f"--engine={engine}", "--nb_episodes=1", "--value_test=0.5"]
        assert main([*command, "--json"]) == 0
        results[engine] = json.loads(capsys.readouterr().out)
    assert results["pysc2"]["scores"] == results["sim"]["scores"]
    assert sum(results["sim"]["scores"]) > 0
    assert results["pysc2"]["engine"] == "sim_via_pysc2"


def test_training_survives_a_killed_game_and_saves_when_restarts_are_spent(stand_in, tmp_path):
    run_dir = tmp_path / "run"
    command = [sys.executable, "-m", "sc2agent", "train", f"--run_dir={run_dir}", *SMALL]
    command += ["--engine=pysc2", "--env_option=max_restarts=1"]

    def wait_for_episodes(more):
        wanted, deadline = len(episodes_of(run_dir)) + more, time.monotonic() + 120
        while len(episodes_of(run_dir)) < wanted:
            assert training.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training:
        try:
            wait_for_episodes(1)
            stand_in.games()[0].kill()
            wait_for_episodes(2)  # the first may have ended before the kill
            stand_in.refuse_to_start()
            stand_in.games()[0].kill()
            errors = training.communicate(timeout=120)[1]
        finally:
            training.kill()
    assert training.returncode == 1
    assert errors.count("Game 0 is lost") == 3  # two kills and one failed launch
    assert "max_restarts is 1" in errors and "Traceback" not in errors
    assert list((run_dir / "checkpoints").iterdir())
    assert {(row["length"], row["engine"]) for row in episodes_of(run_dir)} == {
        ("40", "sim_via_pysc2")
    }


def test_without_the_game_both_commands_stop_at_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for command in (["train"], ["test", "--agent=random"]):
        assert main([*command, "--env=MoveToBeacon", "--engine=pysc2"]) == 2
        assert "StarCraft II was not found" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
