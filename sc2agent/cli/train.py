"""`sc2agent train`: start a run, or continue the one in --run_dir."""

import psutil
from absl import flags

from sc2agent import api
from sc2agent.experiment import flagfiles
from sc2agent.experiment.layering import changes_in
from sc2agent.experiment.setting_flags import define_settings, to_flag_file


def run(arguments: list[str]) -> int:
    values = _define_flags()
    with flagfiles.tracing_to_files(flagfiles.parse(values, arguments)):
        result = api.train(
            run_dir=values.run_dir,
            preset=values.preset,
            ray_address=values.ray_address,
            dry_run=values.dry_run,
            began=psutil.Process().create_time(),
            **changes_in(values),
        )
    print(to_flag_file(result).rstrip() if values.dry_run else result.summary(values.ray_address))
    return 0


def _define_flags() -> flags.FlagValues:
    flag_values = flags.FlagValues()
    flags.DEFINE_string("preset", "", "Named settings from `sc2agent list`.", flag_values)
    text = "Where the run goes, or the run to continue. Default: a new folder under runs/."
    flags.DEFINE_string("run_dir", "", text, flag_values)
    # Not a setting, so a run neither stores it nor can name an address to connect to.
    text = "Play the games on Ray workers: local, auto, or a cluster's HOST:PORT."
    flags.DEFINE_string("ray_address", "", text, flag_values)
    text = "Print the settings that the run would have, as a flag file, and train nothing."
    flags.DEFINE_bool("dry_run", False, text, flag_values)
    define_settings(flag_values)
    return flag_values
