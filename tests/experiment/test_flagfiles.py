"""Flag files as people save them."""

import random
from pathlib import Path

import pytest
from absl import flags

from sc2agent.cli import main
from sc2agent.core.errors import UsageError
from sc2agent.experiment import flagfiles, layering
from sc2agent.experiment.setting_flags import FIELDS, define_settings, to_flag_file
from sc2agent.experiment.settings import Settings

ROOT_FILE = Path(__file__).parents[2] / "flags.cfg"


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parsed(*arguments):
    define_settings(flag_values := flags.FlagValues())
    flagfiles.parse(flag_values, arguments)
    return layering.changed(Settings(), layering.changes_in(flag_values))


def read(content, *arguments):
    Path("my é.cfg").write_bytes(content.encode() if isinstance(content, str) else content)
    return parsed(*arguments, "--flagfile=my é.cfg")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff--env=b\r\n\r\n--seed=3000\r\n",
        "--env=b\r--seed=3000",
        "  --env = b  \n\t\n\t--seed=\u00a03e3\u00a0",
        "env=b\nseed 3_000",
        '-env b # note\n--seed=3000.0\t# it\'s = "three" --seed=4',
        "--env=b ; note\n; seed=1\n// seed=2\n--seed=3000 // note",
        "--env=\"b\" # note\n--seed='3000'",
        "--env=\u201cb\u201d\n--seed=\u20183000\u2019",
        "--env=b --seed=3000",
        "--env=b \\\n  --seed=3000",
    ],
)
def test_each_way_of_writing_means_the_same(text):
    assert read(text) == Settings(env="b", seed=3000)


@pytest.mark.parametrize(
    "written, meant",
    [
        ("Mes données/run 1", "Mes données/run 1"),
        ("Bob's runs # note", "Bob's runs"),
        (r"C:\new\table#2", r"C:\new\table#2"),
        ('"run #2 "', "run #2 "),
        ("//server/share", "//server/share"),
        (" # nothing yet", ""),
    ],
)
def test_paths(written, meant):
    assert read(f"--initial_weights={written}").initial_weights == meant


@pytest.mark.parametrize(
    "text, on",
    [("grey", True), ("--grey # note", True), ("--nogrey", False), ("grey = Off", False)],
)
def test_switches(text, on):
    assert read(text).grey is on


def test_options_of_the_game_get_their_types():
    lines = ["size=1e1", "size = 12", "grey=True", "limit=none", "code='007'", 'file="a #1.map"']
    options = read("\n".join(f"--env_option={line}" for line in lines)).env_option
    assert options == {"size": 12, "grey": True, "limit": None, "code": "007", "file": "a #1.map"}


@pytest.mark.parametrize(
    "line, message",
    [
        ("--sead=3", "Did you mean seed?"),
        ("seed: 3", "is not a flag"),
        ("[train]", "is not a flag"),
        ("\u2013seed=3", "is not a flag"),
        ("--seed", "needs a value"),
        ("--seed=3 4", "whole number"),
        ("--seed=-1", "from 0 to"),
        ("--nb_steps=100.000", "no separators, such as 100000"),
        ("--nb_steps=1,000,000", "no separators, such as 1000000"),
        ("--nb_steps=1.5", "whole number"),
        ("--nb_steps=" + "9" * 400, "whole number"),
        ("--gamma=0,99", "a number from 0 to 1"),
        ("--gamma=nan", "a number from 0 to 1"),
        ("--learning_rate=inf", "finite"),
        ("--grey=maybe", "one of true"),
        ("--policy=boltzman", "Did you mean boltzmann?"),
        ("--conv_layers=32,64", "FILTERSxKERNEL/STRIDE"),
        ("--env_option=size", "KEY=VALUE"),
        ('--env="b', "Close or remove"),
        ("--flagfile=absent.cfg", "no flag file absent.cfg"),
        ("--flagfile=my é.cfg", "include itself"),
    ],
)
def test_anything_else_names_the_file_and_line(line, message):
    with pytest.raises(UsageError, match=r"^my é.cfg, line 3: ") as refusal:
        read(f"# first\r\n\r\n{line}\r\n")
    assert message in str(refusal.value)


@pytest.mark.parametrize("encoding, line", [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_is_refused_with_the_cure(encoding, line):
    with pytest.raises(UsageError, match=f"line {line}: this is not UTF-8. Save it as UTF-8"):
        read("--seed=1\n# café".encode(encoding))


@pytest.mark.parametrize("line", ["--env=Snak", "--preset=nonesuch", "--env_option=size=1"])
def test_a_value_that_is_refused_later_is_traced_to_its_line(capsys, line):
    Path("f.cfg").write_text(f"--env=Snake\n--seed=1\n{line}")
    assert main(["train", "--flagfile=f.cfg"]) == 2
    assert capsys.readouterr().err.endswith(f".\n  f.cfg, line 3: {line}\n")


def test_a_repeated_flag_wins_but_not_in_silence(capsys):
    assert read("--seed=1\n--env_option=a=1\n--env_option=b=1\n--seed=2").seed == 2
    assert capsys.readouterr().err == "my é.cfg, line 4: --seed=2 replaces an earlier line.\n"


def test_a_file_includes_others_from_its_own_folder_and_the_command_line_wins():
    Path("sub").mkdir()
    Path("sub/outer.cfg").write_text("--flagfile=inner.cfg\n--n_step=2")
    Path("sub/inner.cfg").write_text("--n_step=1\n--seed=1\n--gamma=0.1")
    assert read("--flagfile=sub/outer.cfg", "--seed", "9") == Settings(n_step=2, seed=9, gamma=0.1)


def test_a_runs_flag_file_reads_back_as_its_settings():
    rng = random.Random(0)
    pieces = [" ", "#", ";", "//", "--a", "'", '"', "=", "\\", "é", "1", "true", "b"]
    for _ in range(200):
        first, second = ("".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(2))
        settings = Settings(
            env="Snake", initial_weights=first, wrapper=("a:b", "c:d"),
            env_option={"a": second, "b": None, "c": [0.5, "x"]},
            hidden_units=(3, 400), conv_layers=((8, 3, 2),), pooling=False, gamma=rng.random(),
        )  # fmt: skip
        assert read(to_flag_file(settings)) == settings


def test_the_root_file_in_a_windows_form_and_with_its_suggestions_taken():
    text = ROOT_FILE.read_text(encoding="utf-8")
    assert read("\ufeff" + text.replace("\n", " \r\n")) == parsed(f"--flagfile={ROOT_FILE}")
    Path("all.cfg").write_text(text.replace("\n# --", "\n--"), encoding="utf-8")
    lines = [each for each in flagfiles.read_file(Path("all.cfg")) if each.name != "run_dir"]
    assert layering.parse(lines)["env"]
    assert len(lines) > 2
    assert {each.name.removeprefix("no") for each in lines} <= {*FIELDS}
