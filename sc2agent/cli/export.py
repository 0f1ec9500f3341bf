"""`sc2agent export`: write an agent as one ONNX file."""

import os
import sys
from functools import partial

from absl import flags

from sc2agent.experiment import exporting, flagfiles, player
from sc2agent.experiment.layering import changes_in
from sc2agent.experiment.setting_flags import define, define_settings, whole_number

_SETTINGS = [name for name in player.SETTINGS if name != "num_envs"]


def run(arguments: list[str]) -> int:
    values = _define_flags()
    if "keras" not in sys.modules:  # The converter needs it, and a saved agent suits any backend.
        os.environ["KERAS_BACKEND"] = "tensorflow"
    with flagfiles.tracing_to_files(flagfiles.parse(values, arguments)):
        who = player.Player(values.run_dir, values.agent, changes_in(values))
        print(exporting.export(who, values.out, values.compared_steps))
    return 0


def _define_flags() -> flags.FlagValues:
    flag_values = flags.FlagValues()
    flags.DEFINE_string("run_dir", "", "The run whose best agent is exported.", flag_values)
    text = "With --env: the agent that comes with sc2agent."
    flags.DEFINE_enum("agent", None, ["pretrained"], text, flag_values)
    flags.DEFINE_string("out", "", "The file to write, ending in .onnx.", flag_values)
    text = "Steps of play on which ONNX Runtime must agree with Keras."
    define(
        flag_values, "compared_steps", exporting.COMPARED_STEPS, text, partial(whole_number, low=1)
    )
    define_settings(flag_values, _SETTINGS)
    return flag_values
