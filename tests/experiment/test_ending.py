"""What ends a run: its stored scores, its clock, its baselines and its picture."""

import itertools
import json
import os
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from sc2agent.agent import curves
from sc2agent.experiment import results, score_chart, scripted
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.results import Baseline, Results
from sc2agent.experiment.settings import Settings
from sc2agent.experiment.tables import read_series
from sc2agent.experiment.train import _draw
from sc2agent.starcraft.minigames import MINIGAMES

RUN = RunFolder("run")


def snake(limit=0, **options):
    return Settings(env="Snake", env_option=options, nb_max_episode_steps=limit)


def test_stored_scores_are_those_of_test_and_reach_the_report(command, finished):
    stored = results.read(RUN)
    played = json.loads(command("test --run_dir=run --nb_episodes=3 --json").out)
    assert stored.scores == played["scores"]
    script = command("test --env=Snake --env_option=size=5 --agent=scripted --seed=9 --json")
    assert stored.baselines["scripted"].mean == pytest.approx(json.loads(script.out)["mean"], 0.03)
    assert stored.baselines["scripted"].nb_episodes >= 100
    assert stored.baselines["random"].mean < 2
    assert Image.open(RUN.picture).size == (1080, 624)
    assert results.is_complete(RUN, 600) and not results.is_complete(RUN, 700)
    assert f"{played['mean']:.2f}" in command("report run").out


def test_a_failure_to_draw_loses_nothing(train, finished, monkeypatch):
    monkeypatch.setattr("sc2agent.experiment.train._draw", _draw)
    monkeypatch.setattr(score_chart, "draw", lambda *_: 1 / 0)
    RUN.results.write_text("damaged")
    ended = train()
    assert (ended.status, "picture could not be drawn" in ended.err) == (0, True)
    assert "Best agent" in ended.out
    assert results.is_complete(RUN, 600)
    assert not RUN.picture.exists()


def test_a_continued_run_has_no_gap_in_its_clock_and_keeps_resaved_episodes(
    train, finished, monkeypatch
):
    before, episodes = read_series(RUN.clock, "seconds"), RUN.episodes.read_text()
    with RUN.clock.open("a") as file:
        file.write("650,9999\n66")  # What a kill leaves after the checkpoint.
    RUN.episodes.write_text(episodes.replace(",", ";"))
    assert "episodes.csv cannot be continued" in train("--nb_steps=700").err
    RUN.episodes.write_text(episodes, encoding="utf-8-sig", newline="\r\n")
    a_year_on = itertools.count(3e7, 0.01)
    clock = SimpleNamespace(monotonic=a_year_on.__next__, time=time.time)
    monkeypatch.setattr(curves, "time", clock)
    assert train("--nb_steps=700").status == 0
    after = read_series(RUN.clock, "seconds")
    assert after.values[: len(before.values)].tolist() == before.values.tolist()
    assert 0 < after.values[-1] - before.values[-1] < 5
    assert (after.steps[0], after.steps[-1]) == (0, RUN.saved_step())
    assert np.all(np.diff(after.steps) > 0) and np.all(np.diff(after.values) >= 0)
    assert RUN.episodes.read_text().startswith(episodes)


def test_a_million_games_are_sampled_and_all_count_in_the_mean():
    scores = np.tile([0.0, 2.0], 500_000)
    baselines = {"random": Baseline(0.5), "scripted": Baseline(400, is_lower_bound=True)}
    figure = score_chart.draw(scores, "Game", Results(1, 1, [], "", 1, [1, 2], 0, baselines), [])
    dots, mean, *_ = figure.axes[0].lines
    assert len(dots.get_xdata()) == 4000
    assert set(mean.get_ydata()[10:]) == {1}
    assert [text.get_text() for text in figure.legends[0].texts][1:] == [
        "mean of the last 5,000", "best agent on 2 fresh games: 1.5", "random play: 0.5",
        "scripted play: at least 400.0 (off the chart)",
    ]  # fmt: skip
    assert score_chart.running_mean(np.array([2.0, 4, 9]), 2).tolist() == [2, 3, 6.5]


def test_a_measured_script_stands_only_for_the_rules_that_it_played_by():
    def look_up(*limit, **options):
        return scripted.look_up(scripted.conditions_of(snake(*limit, **options)))

    assert look_up() == look_up(10**6, size=20, obs="pixels", food_reward=3) is not None
    assert look_up(size=10) not in (None, look_up())
    assert look_up(100) is look_up(hunger_limit=9) is look_up(size=11) is None
    for name in MINIGAMES:
        own_way = Settings(env=name, env_option={"layers": "selected", "actions": "no_op"})
        assert scripted.look_up(scripted.conditions_of(own_way))


@pytest.mark.parametrize("engine", ["sim", "pysc2"])
def test_under_other_rules_a_child_plays_the_script_but_never_the_real_game(engine):
    settings = snake(size=4)
    with closing(make_games(settings, 100)) as games:
        wanted = scripted.measure(scripted.conditions_of(settings), games)["mean"]
        settings = Settings(**vars(settings) | {"engine": engine})
        with closing(scripted.ScriptedScore(settings)) as script:
            script.on_progress()
            assert script.result(grace=120) == (
                Baseline(wanted, False, 100) if engine == "sim" else None
            )


def test_a_script_that_never_ends_gives_a_lower_bound_and_is_stopped():
    settings = Settings(env="FlappyBird", env_option={"max_pipes": None}, nb_max_episode_steps=0)
    with closing(scripted.ScriptedScore(settings)) as script:
        script.on_progress()
        process, reports = script._child
        while process.poll() is None and not os.fstat(reports.fileno()).st_size:
            time.sleep(0.05)
        found = script.result(grace=0)
    assert found.is_lower_bound and found.mean > 0
    assert process.returncode
