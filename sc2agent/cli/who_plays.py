"""The flags that `test` and `watch` share."""

from absl import flags

from sc2agent.experiment import player
from sc2agent.experiment.layering import changes_in
from sc2agent.experiment.setting_flags import define, define_settings, whole_number


def define_flags() -> flags.FlagValues:
    flag_values = flags.FlagValues()
    flags.DEFINE_string("run_dir", "", "The run whose best agent plays.", flag_values)
    text = "Who plays --env: a baseline, or the agent that comes with sc2agent."
    flags.DEFINE_enum("agent", None, player.AGENTS, text, flag_values)
    text = "Picks the episodes. No seed gives those of training or its evaluations."
    define(flag_values, "seed", 0, text, whole_number)
    define_settings(flag_values, player.SETTINGS)
    return flag_values


def load(flag_values: flags.FlagValues) -> player.Player:
    given = {name: value for name, value in changes_in(flag_values).items() if name != "seed"}
    return player.Player(flag_values.run_dir, flag_values.agent, given)
