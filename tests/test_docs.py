"""The manual: its links lead somewhere, and its commands and Python run, at tiny sizes."""

import importlib
import re
import runpy
import shlex
import shutil
import sys
from collections import deque
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import pytest

import sc2agent
from sc2agent import api
from sc2agent.cli import main, sweep_worker
from sc2agent.cluster import connection, jobs
from sc2agent.experiment import framework, scripted, train
from sc2agent.experiment.player import Player

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|shell|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"(?:^|uv run )(sc2agent .*|python examples/.*)", re.MULTILINE)
FILE_NAME = re.compile(r"# (\w+\.(?:py|toml))\n")
"""A block that begins so is a file for the reader to save."""

BRIEFLY = {
    "nb_steps": 24,
    "num_envs": 2,
    "batch_size": 4,
    "eval_episodes": 1,
    "nb_max_episode_steps": 9,
}
REPLAY = {"nb_steps_warmup": 16, "train_interval": 4, "memory_limit": 200}
SWEEP = " ".join(f"--{name}={value}" for name, value in (BRIEFLY | REPLAY).items())
SMALL = {
    "check": "--seconds=1",
    "export": "--compared_steps=5",
    "sweep": f"{SWEEP} --seeds=1",
    "test": "--nb_episodes=1 --nb_max_episode_steps=9",
    "watch": "--seconds=0.2 --skip=0 --speed=1",
    "examples/play_onnx.py": "--nb_episodes=1",
}


class JobsHere:
    """Stands in for Ray's workers, which tests/cluster tests."""

    def __init__(self, function, waiting, cpus):
        self._function, self.unfinished = function, deque(waiting)
        self.add = self.unfinished.append

    def wait(self, seconds):
        job = self.unfinished.popleft()
        return jobs.Ended(job, self._function(job))


@pytest.fixture
def _reader(tmp_path, monkeypatch):
    """An empty working folder, in which everything that plays or trains is cut short."""
    shutil.copy(ROOT / "flags.cfg", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    whole_train, whole_fit, whole_test = api.train, sc2agent.Agent.fit, Player.test

    def train_briefly(**given):
        settings = whole_train(**given | {"dry_run": True})
        if given.get("dry_run"):
            return settings
        own = REPLAY if settings.algorithm == "dqn" else {"rollout_length": 4}
        return whole_train(**given | BRIEFLY | own | {"began": None})  # The process may be old.

    monkeypatch.setattr(api, "train", train_briefly)
    monkeypatch.setattr(
        sc2agent.Agent, "fit", lambda self, env, nb_steps, **more: whole_fit(self, env, 24, **more)
    )
    monkeypatch.setattr(
        Player, "test", lambda self, nb_episodes, *more, **rest: whole_test(self, 1, *more, **rest)
    )
    # A run's clip and its scripted baseline, which takes a process, would cost more than the run.
    monkeypatch.setattr(scripted, "runs_on_kernels", lambda settings: False)
    monkeypatch.setattr(train, "log_clip", lambda *arguments: None)
    monkeypatch.setattr(connection, "connected", nullcontext)
    monkeypatch.setattr(connection, "count_cpus", lambda: 1)
    monkeypatch.setattr(sweep_worker, "_load_framework", framework.load_quietly)
    monkeypatch.setattr(jobs, "Jobs", JobsHere)


def run_command(words, monkeypatch):
    program, name, *flags = words
    if name == "pysc2" or (name == "test" and "--engine=pysc2" in flags):
        return  # It needs the game, or processes of its own. tests/starcraft stands in for those.
    flags += SMALL.get(name, "").split()
    flags += ["--dry_run"] * ("--engine=pysc2" in flags)
    flags += ["--trials=1"] * any(flag.startswith("--search") for flag in flags)
    if program == "python":
        monkeypatch.setattr(sys, "argv", [name, *flags])
        runpy.run_path(str(ROOT / name), run_name="__main__")
    else:
        assert main([name, *flags]) == 0, words
    for flag in flags:
        assert not flag.startswith("--out=") or Path(flag[6:]).stat().st_size, words


def run_python(code, names):
    if "sb3_contrib" in code:
        if not find_spec("sb3_contrib"):  # The extra `dev` leaves it out.
            compile(code, "manual", "exec")
            return
        code = re.sub(r"\.learn\([\d_]+\)", ".learn(1)", code)
    exec(code, names)


@pytest.mark.usefixtures("_reader")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_a_page_can_be_followed_from_top_to_bottom(page, monkeypatch):
    names = {"__name__": "manual"}
    for language, text in BLOCK.findall(page.read_text()):
        if file_name := FILE_NAME.match(text):
            Path(file_name[1]).write_text(text)
            importlib.invalidate_caches()
        if language == "python":
            run_python(text, names)
        elif language == "toml":
            assert file_name, "Name the map's file in its first line, so that a command plays it."
        else:
            for line in COMMAND.findall(text.replace("\\\n", " ")):
                run_command(shlex.split(line, comments=True), monkeypatch)


def test_the_examples_cover_the_commands_that_need_no_screen():
    blocks = "".join(text for page in PAGES for _, text in BLOCK.findall(page.read_text()))
    shown = {line.split()[1] for line in COMMAND.findall(blocks)}
    assert shown >= {*SMALL, "train", "report", "list", "doctor", "pysc2"}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_modules_that_pages_send_readers_to_say_more_than_a_line():
    for page in PAGES:
        for module in re.findall(r'help\("([\w.]+)"\)', page.read_text()):
            assert "\n" in importlib.import_module(module).__doc__, module
