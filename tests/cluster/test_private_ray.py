"""The Ray that a command starts for itself: where it listens, and how it ends."""

import ipaddress
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from sc2agent.cli import main
from sc2agent.experiment.folder import RunFolder

# Every Python process that the command starts records whom it looks up or connects to, and is
# stopped before it reaches anything but loopback.
WATCHER = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    with open(os.environ["CONTACTS"], "a") as contacts:
        print(host, file=contacts)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise PermissionError(host)

sys.addaudithook(watch)
"""


def is_loopback(address):
    return ipaddress.ip_address(address.ip.removeprefix("::ffff:")).is_loopback


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_sweep_keeps_to_loopback_and_ctrl_c_saves_and_leaves_nothing(ray_home, tiny, tmp_path):
    (watcher := tmp_path / "watcher").mkdir()
    (watcher / "sitecustomize.py").write_text(WATCHER)
    Path("keras.py").write_text("raise SystemExit('The working folder came first.')")
    env = os.environ | {"PYTHONPATH": str(watcher), "CONTACTS": str(tmp_path / "contacts")}
    flags = ["--env=CartPole-v1", *tiny, "--nb_steps=1e9", "--checkpoint_interval=0", "--seeds=2"]
    env["RAY_OVERRIDE_RESOURCES"] = '{"CPU": 1}'  # So the second run waits.
    env.pop("TF_CPP_MIN_LOG_LEVEL", None)  # Importing TensorFlow here may have set it.
    command = [sys.executable, "-P", "-m", "sc2agent", "sweep", "--run_dir=sweep"]
    run = RunFolder("sweep/seed-0")
    with subprocess.Popen(
        [*command, *flags],
        env=env,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as sweep:
        try:
            deadline = time.monotonic() + 300
            while not run.latest.exists():
                assert sweep.poll() is None, sweep.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.1)
            first_save, leader = run.saved_step(), psutil.Process(sweep.pid)
            family = [leader, *leader.children(recursive=True)]
            sockets, command_lines = [], ""
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    sockets += process.net_connections("inet")
                    command_lines += " ".join(process.cmdline())
            os.killpg(sweep.pid, signal.SIGINT)  # As a terminal does.
            _, err = sweep.communicate(timeout=120)
        finally:
            sweep.kill()

    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 4
    assert all(is_loopback(end) for each in sockets for end in (each.laddr, each.raddr) if end)
    assert "raylet" in command_lines
    assert "dashboard.py" not in command_lines
    assert "127.0.0.1" in (contacts := set(Path("contacts").read_text().split()))
    assert contacts <= {"127.0.0.1", "::1", "localhost"}
    assert (sweep.returncode, err.strip()) == (130, "Stopped. Repeat the command to continue.")
    assert run.saved_step() > first_save
    assert not Path("sweep/seed-1").exists()
    assert not list(filter(is_alive, family))


@pytest.mark.parametrize("command", [["train"], ["sweep", "--run_dir=sweep"]])
def test_an_address_that_cannot_work_is_refused_at_once(command, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address, message in {
            f"127.0.0.1:{deaf.getsockname()[1]}": "Nothing answers",
            "locl": "must be local, auto or",
            "ray://127.0.0.1:1": "run this command on one of its machines",
        }.items():
            assert main([*command, "--env=CartPole-v1", f"--ray_address={address}"]) == 2
            assert message in capsys.readouterr().err
    assert not Path("sweep").exists()


@pytest.mark.parametrize("command", [["train", "--ray_address=local"], ["sweep", "--run_dir=s"]])
def test_without_ray_the_commands_say_how_to_install_it(command, monkeypatch, capsys):
    for name in list(sys.modules):
        if name.startswith(("sc2agent.cluster", "sc2agent.cli.sweep_worker")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main([*command, "--env=CartPole-v1"]) == 2
    assert 'pip install ".[ray]"' in capsys.readouterr().err


def test_a_stored_run_cannot_name_an_address(capsys):
    Path("run").mkdir()
    Path("run/run.json").write_text('{"format": 1}')
    Path("run/flags.cfg").write_text("--env=CartPole-v1\n--ray_address=local\n")
    assert main(["train", "--run_dir=run"]) == 2
    assert "There is no flag --ray_address" in capsys.readouterr().err
