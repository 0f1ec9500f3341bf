"""The command, on runs written by hand so that every figure is known."""

import base64
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image


def figures(row, *names):
    return [float(row[name]) for name in names]


@pytest.fixture
def sweep(make_run):
    for seed in range(3):
        make_run(f"sweep/slow/{seed}", "--n_step=2", seed=seed, final=1 + seed)
        flags = "--n_step=10", f"--log_interval={seed + 1}"
        make_run(f"sweep/fast/{seed}", *flags, seed=seed, final=5 + seed, slope=0.01 * (1 + seed))


def test_seeds_are_grouped_and_every_figure_is_right(sweep, report):
    made = report("sweep", "sweep/fast/0", draw=True)
    assert (made.status, made.err) == (0, "")
    slow, fast = made.rows()
    assert [(row["label"], row["seeds"]) for row in made.rows()] == [
        ("n_step=2", "3"), ("n_step=10", "3"),
    ]  # fmt: skip
    assert figures(fast, "final_mean", "final_low95", "final_high95", "seconds", "scripted") == (
        pytest.approx([6, 3.516, 8.484, 10, 20], abs=1e-3)
    )
    assert figures(slow, "gap_to_best", "gap_high95") == pytest.approx([-4, -1.733], abs=1e-3)
    assert "B (n_step=10) has the best mean: 6.00" in made.page
    assert "It beats A by more than" in made.page
    assert re.search(r"B  n_step=10 +6.00 +3.52 to 8.48 +3 seeds", made.out)

    ends = {row["axis"]: row for row in made.rows("-curves") if row["variant"] == "B"}
    for axis, x in (("steps", 1000), ("seconds", 10)):  # The last ten games are at 910 to 1000.
        wanted = [x, 19.1, 19.1 + 4.3027 * 9.55 / 3**0.5]
        assert figures(ends[axis], "x", "mean", "high95") == pytest.approx(wanted, abs=1e-3)

    (source,) = re.findall(r'(?:src|href)="([^"]*)"', made.page)
    assert base64.b64decode(source.partition("base64,")[2]) == Path("out/r.png").read_bytes()
    assert not re.search(r"<script|url\(|@import", made.page)
    assert Image.open("out/r.png").width > 1000
    assert report("sweep").status == 0


def test_a_lead_within_the_noise_is_not_called_one(make_run, report):
    for seed in range(2):
        make_run(f"runs/a{seed}", "--gamma=0.5", seed=seed, final=1 + 3 * seed)
        make_run(f"runs/b{seed}", "--gamma=0.6", seed=seed, final=2 + 3 * seed)
    make_run("runs/c", "--gamma=0.7", final=0)
    page = report("runs").page
    assert "do not tell it apart from A." in page
    assert "Comparing it with C takes at least two seeds" in page


def test_games_rules_and_engines_never_share_an_axis(make_run, report):
    make_run("runs/a")
    make_run("runs/b", "--env_option=size=20", "--env_option=death_reward=-3")
    make_run("runs/c", "--env_option=size=10")
    make_run("runs/d", "--env=MoveToBeacon", engine="sim")
    make_run("runs/e", "--env=MoveToBeacon", "--env_option=screen=16", engine="sim")
    make_run("runs/f", "--env=MoveToBeacon", "--engine=pysc2", engine="pysc2")
    make_run("runs/g", "--env=MoveToBeacon", "--engine=pysc2", engine="sim_via_pysc2")
    made = report("runs")
    assert [(row["game"], row["scripted"]) for row in made.rows()] == [
        ("MoveToBeacon (StarCraft II through PySC2)", "20"),
        ("MoveToBeacon (simulator through PySC2)", "20"),
        *[("MoveToBeacon (simulator)", "")] * 2,
        *[("Snake", "20")] * 2,
        ("Snake, size=10", "20"),
    ]
    assert made.page.count("<img") == len(list(Path("out").glob("*.png"))) == 5
    assert made.page.count("simulator, not from StarCraft II") == 2
    report("runs/a", "runs/c")
    assert sorted(path.name for path in Path("out").glob("*.png")) == ["r-2.png", "r.png"]


def test_only_finished_runs_with_current_scores_and_new_seeds_count(make_run, report):
    make_run("runs/good", final=3)
    shutil.copytree("runs/good", "runs/good copy")
    make_run("runs/halted", seed=1, step=400, final=None)
    make_run("runs/older", seed=2, final=None).clock.unlink()
    resumed = make_run("runs/resumed", seed=3, step=500, final=99)
    resumed.checkpoints.mkdir()
    (resumed.checkpoints / "step-000000000700.npz").touch()
    made = report("runs", draw=True)
    (variant,) = made.rows()
    assert (variant["seeds"], variant["final_mean"], variant["final_low95"]) == ("1", "3", "")
    runs = {row["run"]: row for row in made.rows("-runs")}
    assert [name for name, row in runs.items() if row["counted"] == "1"] == ["good", "older"]
    assert "repeats the seed of good" in runs["good copy"]["remarks"]
    assert runs["halted"]["remarks"] == "unfinished: at step 400 of 1,000"
    assert re.search("no scores on fresh games.*no times", runs["older"]["remarks"])
    assert re.search("at step 700 .*continued since", runs["resumed"]["remarks"])
    assert "2 of 5 runs are unfinished" in made.page


@pytest.mark.parametrize(
    "file, content, cause",
    [
        ("run.json", "{", "run.json is damaged"),
        ("run.json", '{"format": 99}', "upgrade sc2agent"),
        ("results.json", '{"step": 1000}', "results.json is damaged"),
        ("flags.cfg", "--gamma=high", "--gamma=high"),
        ("flags.cfg", "--flagfile=../good/flags.cfg", "--flagfile cannot stand here"),
        ("episodes.csv", None, "episodes.csv is missing"),
    ],
)
def test_an_unreadable_run_is_named_and_the_rest_go_on(make_run, report, file, content, cause):
    make_run("runs/good")
    path = make_run("runs/broken", seed=1).path / file
    path.unlink() if content is None else path.write_text(content)
    made = report("runs", "nowhere")
    assert made.status == 0
    assert [row["run"] for row in made.rows("-runs")] == ["good"]
    for text in (made.err, made.page):
        assert "broken: " in text and cause in text and "nowhere is not a folder" in text
    assert report("runs/broken").status == 2


def _sorted_by_score(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *reversed(rows)])


def _reordered(text):
    return "\n".join(",".join(reversed(line.split(","))) for line in text.splitlines())


@pytest.mark.parametrize(
    "resave, cause",
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n") + ",,,,,,\r\n", None),
        (lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text.replace("score", "Score")), None),
        (lambda text: text + "10", None),
        (_sorted_by_score, None),
        (_reordered, None),
        (lambda text: text.replace(",", ";").replace(".", ","), "has ';' between its columns"),
        (lambda text: text.replace(",0.2,", ',"0,2",'), "line 3: the score '0,2'"),
        (lambda text: text.replace("\n1000,", '\n"1,000",'), "line 101: the step '1,000'"),
        (lambda text: "My run\n" + text, "its first line is 'My run'"),
        (lambda text: text[: text.index("\n510,")], "has 50 episodes, and the run played 100"),
    ],
)
def test_episodes_saved_from_a_spreadsheet_read_the_same_or_say_why_not(
    make_run, report, resave, cause
):
    episodes = make_run("run").episodes
    before = report("run").rows("-curves")
    episodes.write_bytes(resave(episodes.read_text()).encode())
    made = report("run")
    assert made.status == (2 if cause else 0)
    assert cause in made.err if cause else made.rows("-curves") == before


def test_names_stay_text_and_named_modules_stay_unimported(make_run, report):
    names = ["=1+1", "@a;-2", "<img src=x>", "_$\\frac$ 蛇"]
    for seed, name in enumerate(names):
        make_run(f"runs/{name}", f"--env=mine:{name}" if seed > 1 else "", seed=seed)
    Path("mine.py").write_text("raise SystemExit")
    made = report("runs", draw=True)  # As mathtext, the last name would not parse.
    assert made.status == 0
    assert [row["run"] for row in made.rows("-runs")] == ["'=1+1", "'@a;'-2", *names[2:]]
    assert "&lt;img src=x&gt;" in made.page and "<img src=x" not in made.page


def test_a_report_replaces_no_file_but_its_own(make_run, report):
    episodes = make_run("run").episodes
    before = episodes.read_bytes()
    assert "would replace run/episodes.csv" in report("run", "--out=run/episodes.html").err
    assert episodes.read_bytes() == before
    assert not Path("run/episodes.html").exists()
    assert "End it in .html" in report("run", "--out=run").err
    assert "Name the runs" in report().err


def test_a_stored_run_is_reported_without_keras():
    run = Path(__file__).parent.parent / "experiment" / "format-1"
    program = (
        "import sys; from sc2agent.cli import main;"
        "sys.modules.update(keras=None, tensorflow=None); sys.exit(main(sys.argv[1:]))"
    )
    subprocess.run([sys.executable, "-c", program, "report", run], check=True)
    assert "no scores on fresh games" in Path("report.html").read_text(encoding="utf-8")
