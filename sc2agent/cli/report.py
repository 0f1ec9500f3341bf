"""`sc2agent report`: compare runs in one HTML page, with PNG and CSV beside it."""

from absl import flags

from sc2agent import api
from sc2agent.core.errors import UsageError
from sc2agent.experiment import flagfiles

_USAGE = "sc2agent report DIR... --out=FILE.html"


def run(arguments: list[str]) -> int:
    flag_values = flags.FlagValues()
    text = "The page to write. Its PNG and CSV files go beside it."
    flags.DEFINE_string("out", "report.html", text, flag_values)
    if {"--help", "-h"} & set(arguments):
        print(f"Usage: {_USAGE}\nEach DIR is a run, or a folder with runs anywhere under it.\n")
    _, folders = flagfiles.parse_with_words(flag_values, arguments)
    if not folders:
        raise UsageError(f"Name the runs to compare, or a folder of runs: {_USAGE}")
    api.report(*folders, out=flag_values.out)
    return 0
