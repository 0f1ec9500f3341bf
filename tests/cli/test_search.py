"""A search's ranges and books, with scores that are a known function of the settings."""

import csv
import math
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import sc2agent
from sc2agent.cli import main
from sc2agent.cli.ranges import read_space
from sc2agent.cli.sweep_runs import Workers
from sc2agent.core.errors import UsageError
from sc2agent.experiment import results, search
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.launch import launch
from sc2agent.experiment.layering import stored_settings

RATES = "learning_rate=1e-5..1e-1"


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def opened(*ranges, vary=(), trials=8, path="a?b%20.db", **given):
    space, _ = read_space([*ranges], [*vary], "", {"env": "Snake", "nb_steps": 1000} | given)
    with search.opened(Path(path), space, trials, 0) as books:
        yield books


def score(settings):
    return -abs(math.log10(settings.learning_rate) + 3)


def play(books, nb_legs=math.inf):
    legs = []
    while len(legs) < nb_legs and (leg := books.next_leg()):
        legs.append(leg)
        books.record(leg, score(leg.settings))
    return legs


def test_poor_trials_stop_early_the_best_wins_and_a_kill_changes_nothing():
    with opened(RATES, path="whole.db") as books:
        legs = play(books)
        best = max(legs, key=lambda leg: score(leg.settings))
        assert books.winner.number == best.number
        books.write_table(Path("trials.csv"), "arcade")
    assert abs(score(best.settings)) < 0.5
    assert [leg.settings.nb_steps for leg in legs if leg.number == best.number] == [250, 500, 1000]
    rows = list(csv.DictReader(Path("trials.csv").read_text().splitlines()))
    assert len({row["learning_rate"] for row in rows}) == 8
    assert sum(row["state"] == "stopped" for row in rows) >= 2
    assert float(rows[best.number]["learning_rate"]) == best.settings.learning_rate

    with opened(RATES) as books:
        before = play(books, 7)
        books.next_leg()  # It is lost with the process.
    with opened(RATES) as books:
        assert before + play(books) == legs
    with opened(RATES) as books:
        assert books.is_over
    with opened(RATES, trials=9) as books:
        assert {leg.number for leg in play(books)} == {8}
    assert {path.name for path in Path().glob("*.db")} == {"whole.db", "a?b%20.db"}


def test_whole_numbers_options_and_lists_are_sampled_and_limits_are_shared_out():
    ranges = "n_step=1..3", "env_option=size=6..9", "gamma=0.999..0.9999"
    with opened(*ranges, vary=["hidden_units=[8,8],16"], trials=5, max_seconds=80.0) as books:
        tried = [leg.settings for leg in play(books)]
    assert [each.max_seconds for each in tried[:3]] == [20, 20, 40]
    assert {each.hidden_units for each in tried} == {(8, 8), (16,)}
    assert {each.n_step for each in tried} <= {1, 2, 3}
    assert {each.env_option["size"] for each in tried} <= {6, 7, 8, 9}
    assert len({each.gamma for each in tried if 0.999 <= each.gamma <= 0.9999}) == 5


def test_a_failed_trial_is_made_up_for_by_the_next_command_if_nothing_has_changed():
    with opened(RATES, trials=1) as books:
        books.fail(books.next_leg().number)
        assert (books.next_leg(), books.winner) == (None, None)
    with opened(RATES, trials=1) as books:
        assert books.next_leg().number == 1
    with (
        pytest.raises(UsageError, match="--nb_steps: was 1000, is now 9"),
        opened(RATES, nb_steps=9),
    ):
        pass
    with pytest.raises(UsageError, match="--search: was"), opened("learning_rate=0.1..0.2"):
        pass


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--search=learning_rate=1e-2..1e-4", "lower number first"),
        ("--search=learning_rate=0.1,0.2", "add --vary"),
        ("--search=gamma=0...9", "is no range"),
        ("--search=lerning_rate=1..2", "Did you mean learning_rate?"),
        ("--search=model=1..2", "cannot sample 'model'"),
        ("--search=n_step=1..2.5", "whole number"),
        ("--search=gamma=0.5..2", "from 0 to 1"),
        ("--search=nb_steps=10..20", "only with one --nb_steps"),
        ("--search=gamma=0..1 --vary=gamma=0.5,0.6", "searched twice"),
        ("--search=clip_ratio=0.1..0.3", "is for --algorithm=ppo"),
        (
            "--search=priority_alpha=0..1 --noprioritized_replay",
            "no effect without --prioritized_replay",
        ),
        ("--trials=5", "needs a range"),
    ],
)
def test_a_bad_search_is_refused_before_anything_starts(flags, message, capsys):
    assert (
        main(
            ["sweep", "--env=CartPole-v1", "--run_dir=search", "--ray_address=none", *flags.split()]
        )
        == 2
    )
    assert message in capsys.readouterr().err
    assert not Path("search").exists()


def test_the_command_scores_its_winner_on_fresh_seeds_and_writes_its_flags(monkeypatch, capsys):
    """It trains here, in place of on Ray, which tests/cluster covers."""

    def performing(self, next_run, at_once=0):
        while named := next_run():
            folder = RunFolder(Path("search", named[0]))
            yield named[0], launch(named[1], folder, not folder.holds_a_run(), time.time())

    monkeypatch.setattr(Workers, "performing", performing)
    monkeypatch.setattr(Workers, "rehearse", lambda *_: None)
    monkeypatch.setattr("sc2agent.experiment.train._draw", lambda *_: None)
    monkeypatch.setattr("sc2agent.experiment.train.log_clip", lambda *_: None)
    command = (
        f"sweep --env=CartPole-v1 --search={RATES} --trials=1 --seeds=1 --run_dir=search "
        "--nb_steps=40 --num_envs=1 --hidden_units=4 --eval_episodes=1 --memory_limit=100"
    ).split()
    assert main(command) == 0
    assert "after 10 steps: goes on" in capsys.readouterr().out
    fresh = RunFolder("search/trial-000/seed-1")
    best = sc2agent.train(flagfile="search/best.cfg", seed=1, dry_run=True)
    assert (best, best.nb_steps) == (stored_settings(fresh), 40)
    assert Path("search/report.html").is_file()
    monkeypatch.setattr(Workers, "performing", None)
    assert main(command) == 0
    assert f"On fresh seeds they score {results.read(fresh).mean:.2f}" in capsys.readouterr().out
