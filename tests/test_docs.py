"""The manual: its links lead somewhere, and its commands run, at small sizes."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sc2agent.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BRIEFLY = "--nb_steps=24 --num_envs=2 --batch_size=4 --eval_episodes=1 --nb_max_episode_steps=9"
BRIEF_TRAINING = f"{BRIEFLY} --nb_steps_warmup=16 --train_interval=4 --memory_limit=200"
SMALL = {
    "train": BRIEF_TRAINING,
    "sweep": f"{BRIEF_TRAINING} --seeds=1",
    "test": "--nb_episodes=1 --nb_max_episode_steps=9",
    "watch": "--seconds=0.2 --skip=0 --speed=1",
}
# These need the real game, a cluster or a screen. The tests of each stand in for those.
NEEDS_MORE = re.compile(r"pysc2|--ray_address=auto|^play|^watch(?!.*--out)")


def commands(page):
    blocks = "\n".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    lines = re.findall(r"(?:^|&& )sc2agent (.*)", blocks.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines if not NEEDS_MORE.search(line)]


def test_the_commands_run_in_the_order_of_the_pages(tmp_path, monkeypatch):
    shutil.copy(ROOT / "flags.cfg", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT)
    documented = [words for page in PAGES for words in commands(page)]
    assert {words[0] for words in documented} >= {*SMALL, "report", "list", "doctor"}
    for words in documented:
        small = words + SMALL.get(words[0], "").split()
        if "--algorithm=ppo" in words:
            small = words + f"{BRIEFLY} --rollout_length=4".split()
        if words[0] == "sweep":  # Ray keeps its settings for the life of a process.
            status = subprocess.run([sys.executable, "-m", "sc2agent", *small]).returncode
        else:
            status = main(small)
        assert status == 0, words
        for word in words:
            assert not word.startswith("--out=") or Path(word[6:]).stat().st_size, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
