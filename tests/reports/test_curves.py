"""Evaluation curves, and the choice between a band and each seed's line."""

from pathlib import Path

import pytest

from sc2agent.experiment.events import read_evaluations
from sc2agent.reports import figure
from sc2agent.reports.comparing import compare
from sc2agent.reports.reading import read_runs


def charts():
    (game,) = compare(read_runs([Path("runs")])[0])
    return {axes.get_title(): axes for axes in figure.draw(game).axes}


def test_evaluations_are_averaged_while_all_seeds_have_them(make_run, evaluate, report):
    evaluate(make_run("runs/a"), {200: 1, 600: 3, 1000: 5})
    evaluate(make_run("runs/b", seed=1), {400: 10, 1000: 40}, engine="sim")
    made = report("runs")
    points = [(row["axis"], row["x"], row["mean"]) for row in made.rows("-evaluations")]
    assert points[:3] == [
        ("steps", "400", "6"),
        ("steps", "600", "11.5"),
        ("steps", "1000", "22.5"),
    ]
    assert points[-1] == ("seconds", "10", "22.5")
    assert "no evaluation curves" not in made.page


@pytest.mark.parametrize("nb_seeds, nb_lines, nb_bands", [(1, 1, 0), (4, 5, 0), (5, 1, 1)])
def test_too_few_seeds_for_a_band_get_a_line_each(make_run, evaluate, nb_seeds, nb_lines, nb_bands):
    for seed in range(nb_seeds):
        evaluate(make_run(f"runs/{seed}", seed=seed, final=None), {500: seed, 1000: 2 * seed})
    drawn = charts()
    counts = [(len(axes.lines), len(axes.collections)) for axes in drawn.values()]
    assert counts == [(nb_lines, nb_bands)] * 4
    ends = [line.get_ydata()[-1] for line in drawn["Evaluation score by steps"].lines]
    assert ends == [nb_seeds - 1, 0, 2, 4, 6][:nb_lines]


def test_a_lone_evaluation_gets_advice_and_no_chart(make_run, evaluate, report):
    evaluate(make_run("runs/a"), {1000: 1})
    assert "lower --eval_interval" in report("runs").page
    assert not any(title.startswith("Evaluation") for title in charts())


def test_a_growing_or_damaged_file_costs_no_run(make_run, evaluate, report):
    path = evaluate(folder := make_run("runs/a"), {100: 1, 200: 2, 300: 3})
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    assert read_evaluations(folder.tensorboard).values.tolist() == [1, 2]
    path.write_bytes(whole.replace(b"\x10evaluation/score", b"\xffevaluation/score"))
    (run,) = report("runs").rows("-runs")
    assert run["remarks"].startswith("no evaluations: tensorboard/events")


def test_a_run_of_the_first_format_has_its_evaluations():
    folder = Path(__file__).parent.parent / "experiment" / "format-1" / "tensorboard"
    assert read_evaluations(folder).steps[-1] == 6000
