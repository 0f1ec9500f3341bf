import random
import subprocess
import sys

import pytest

from sc2agent.starcraft.game.repair import _shuffle, repair_pysc2

HOST = """
import argparse, random, sys
from absl import flags
shuffle, argv = random.shuffle, list(sys.argv)
flags.DEFINE_integer("mine", 3, "The host's own flag.")
argparse.ArgumentParser().parse_known_args()

import sc2agent.starcraft.game
assert "pysc2" not in sys.modules
from pysc2 import run_configs
from pysc2.lib import features
from tensorboard.compat.proto import event_pb2

with run_configs.get().start(want_rgb=False) as controller:
    print(controller.ping().base_build)
assert event_pb2.Event.FromString(event_pb2.Event(step=7).SerializeToString()).step == 7
assert random.shuffle is shuffle and sys.argv == argv
assert not flags.FLAGS.is_parsed() and flags.FLAGS["mine"].value == 3
"""


def test_pysc2_works_in_an_argparse_program_and_leaves_it_as_it_was(stand_in):
    result = subprocess.run(
        [sys.executable, "-c", HOST, "--mine=4", "--other"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == ["75689"]


def test_our_engine_defines_none_of_pysc2s_flags_in_the_host():
    code = (
        "import sc2agent.starcraft.game.engine; from absl import flags;"
        "assert not [name for name in flags.FLAGS if name.startswith('sc2')]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_repairing_twice_adds_one_hook():
    hooks = list(sys.meta_path)
    repair_pysc2()
    assert sys.meta_path == hooks


def test_the_bindings_speak_the_wire_format():
    from s2clientprotocol import sc2api_pb2

    request = sc2api_pb2.Request(step=sc2api_pb2.RequestStep(count=8))
    assert request.SerializeToString() == b"\x62\x02\x08\x08"  # field 12, holding field 1 = 8
    assert sc2api_pb2.Status.Name(sc2api_pb2.in_game) == "in_game"


def test_pysc2_still_obeys_its_flags(monkeypatch):
    from absl import flags
    from pysc2 import run_configs
    from pysc2.lib.sc_process import SC2LaunchError

    monkeypatch.setattr(flags.FLAGS["sc2_run_config"], "value", "Amiga")
    with pytest.raises(SC2LaunchError, match="Invalid run_config"):
        run_configs.get()


def test_the_shuffle_follows_its_source_of_numbers():
    state, items = random.getstate(), [0, 1, 2, 3, 4]
    _shuffle(items, lambda: 0.5)
    assert items == [0, 3, 1, 4, 2]
    assert random.getstate() == state
