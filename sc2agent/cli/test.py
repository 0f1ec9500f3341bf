"""`sc2agent test`: score an agent or a baseline on fresh episodes."""

import json
import sys
from contextlib import closing, redirect_stdout
from functools import partial

from absl import flags

from sc2agent.cli import agent_choice, flagfiles
from sc2agent.cli.agent_choice import AgentChoice
from sc2agent.cli.setting_flags import define, whole_number
from sc2agent.runs import scoring
from sc2agent.runs.games import engine_of, make_games, title_of


def run(arguments: list[str]) -> int:
    flag_values = _define_flags()
    given = flagfiles.read(flag_values, arguments)
    flagfiles.apply(flag_values, given)
    with flagfiles.tracing_to_files(given):
        _test(AgentChoice(flag_values, given), flag_values)
    return 0


def _test(choice: AgentChoice, flag_values: flags.FlagValues) -> None:
    name, settings = choice.name, choice.settings
    nb_episodes, seed = flag_values.nb_episodes, flag_values.seed
    count = scoring.games_for_scoring(settings, nb_episodes)
    # Whatever a game prints must stay out of the JSON.
    with redirect_stdout(sys.stderr), closing(make_games(settings, count)) as games:
        scores = scoring.score_player(choice.load(games), games, settings, nb_episodes, seed)
        title, engine = title_of(settings, games), engine_of(games)
    if flag_values.json:
        about = {"env": settings.env, "engine": engine, "agent": name, "seed": seed}
        print(json.dumps(about | {"mean": scores.mean, "std": scores.std} | scores._asdict()))
    else:
        print(
            f"{name} on {title}: mean {scores.mean:,.2f}, sd {scores.std:,.2f}, from "
            f"{min(scores.scores):,g} to {max(scores.scores):,g} over {nb_episodes} episodes, "
            f"{scores.capped} of them ended by a limit."
        )


def _define_flags() -> flags.FlagValues:
    flag_values = agent_choice.define_flags(["num_envs"])
    define(flag_values, "nb_episodes", 100, "Episodes to play.", partial(whole_number, low=1))
    flags.DEFINE_bool("json", False, "Print one JSON object, and nothing else.", flag_values)
    return flag_values
