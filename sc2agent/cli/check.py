"""`sc2agent check`: examine a game in seconds, before training on it."""

import math
from functools import partial

from absl import flags

from sc2agent import api
from sc2agent.experiment import checking, flagfiles
from sc2agent.experiment.layering import changes_in
from sc2agent.experiment.setting_flags import define, define_settings, real_number


def run(arguments: list[str]) -> int:
    values = flags.FlagValues()
    define_settings(values, checking.SETTINGS)
    text = "About the most time to take. More finds rarer rewards and endings."
    define(values, "seconds", checking.SECONDS, text, partial(real_number, low=0, high=math.inf))
    with flagfiles.tracing_to_files(flagfiles.parse(values, arguments)):
        checkup = api.check(seconds=values.seconds, **changes_in(values))
    print(checkup)
    return 0 if checkup.is_sound else 2
