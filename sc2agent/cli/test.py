"""`sc2agent test`: score an agent or a baseline on fresh episodes."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial

from absl import flags

from sc2agent.cli import who_plays
from sc2agent.experiment import flagfiles
from sc2agent.experiment.setting_flags import define, whole_number


def run(arguments: list[str]) -> int:
    values = who_plays.define_flags()
    define(values, "nb_episodes", 100, "Episodes to play.", partial(whole_number, low=1))
    flags.DEFINE_bool("json", False, "Print one JSON object, and nothing else.", values)
    # Whatever a game prints must stay out of the JSON.
    with (
        flagfiles.tracing_to_files(flagfiles.parse(values, arguments)),
        redirect_stdout(sys.stderr),
    ):
        player = who_plays.load(values)
        scores = player.test(values.nb_episodes, values.seed, verbose=True)
    if values.json:
        about = {"env": player.settings.env, "engine": player.engine, "agent": player.name}
        found = {"seed": values.seed, "mean": scores.mean, "std": scores.std}
        print(json.dumps(about | found | scores._asdict()))
    else:
        print(
            f"{player.name} on {player.title}: mean {scores.mean:,.2f}, sd {scores.std:,.2f}, from "
            f"{min(scores.scores):,g} to {max(scores.scores):,g} over {values.nb_episodes} "
            f"episodes, {scores.capped} of them ended by {scores.cut_by or 'a limit'}."
        )
    return 0
