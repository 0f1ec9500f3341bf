"""`sc2agent test`: score a run's best agent, or a baseline, on fresh episodes."""

import dataclasses
import json
import sys
from contextlib import closing, redirect_stdout
from functools import partial
from typing import Any

from absl import flags

from arcade_envs.batch import GameBatch
from arcade_envs.errors import UsageError
from sc2agent.cli import flagfiles, framework, layering
from sc2agent.cli.flagfiles import Assignment
from sc2agent.cli.setting_flags import define, define_settings, whole_number
from sc2agent.runs import agent_files, scoring
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import engine_of, make_games, title_of
from sc2agent.runs.settings import Settings

_SETTINGS = (
    "env", "env_option", "engine", "num_envs", "nb_max_episode_steps", "value_test", "model",
    "processor",
)  # fmt: skip
_OF_AGENTS = ("value_test", "model", "processor")


def run(arguments: list[str]) -> int:
    flag_values = _define_flags()
    given = flagfiles.read(flag_values, arguments)
    flagfiles.apply(flag_values, given)
    with flagfiles.tracing_to_files(given):
        _test(flag_values, [each for each in given if each.name in _SETTINGS])
    return 0


def _test(flag_values: flags.FlagValues, given: list[Assignment]) -> None:
    if bool(flag_values.run_dir) == bool(flag_values.agent):
        raise UsageError("Give either --run_dir=RUN, or --env=NAME with --agent=random|scripted.")
    folder = RunFolder(flag_values.run_dir) if flag_values.run_dir else None
    settings = _settings(folder, given)
    nb_episodes, seed = flag_values.nb_episodes, flag_values.seed
    count = scoring.games_for_scoring(settings, nb_episodes)
    # Whatever a game prints must stay out of the JSON.
    with redirect_stdout(sys.stderr), closing(make_games(settings, count)) as games:
        if folder:
            rebuild = any(each.name == "model" for each in given)
            agent = _load_agent(settings, games, folder, rebuild)
            scores = scoring.score_agent(agent, games, settings, nb_episodes, seed=seed)
        else:
            scores = scoring.score_baseline(flag_values.agent, games, settings, nb_episodes, seed)
        title, engine = title_of(settings, games), engine_of(games)
    name = str(folder.agent_file()) if folder else flag_values.agent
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
    flag_values = flags.FlagValues()
    flags.DEFINE_string("run_dir", "", "The run whose best agent plays.", flag_values)
    flags.DEFINE_enum("agent", None, scoring.BASELINES, "A baseline for --env.", flag_values)
    define(flag_values, "nb_episodes", 100, "Episodes to play.", partial(whole_number, low=1))
    text = "Picks the episodes. No seed gives those of training or its evaluations."
    define(flag_values, "seed", 0, text, whole_number)
    flags.DEFINE_bool("json", False, "Print one JSON object, and nothing else.", flag_values)
    define_settings(flag_values, _SETTINGS)
    return flag_values


def _settings(folder: RunFolder | None, given: list[Assignment]) -> Settings:
    if not folder:
        if unused := [each.name for each in given if each.name in _OF_AGENTS]:
            raise UsageError(f"--{unused[0]} is for a trained agent. A baseline needs none.")
        return layering.resolve(layering.game_defaults(layering.resolve(given)) + given)
    folder.agent_file()
    stored = layering.stored_flags(folder)
    settings = layering.resolve(stored + given)
    layering.check_imports_were_asked_for(settings, given, ("env", "processor"))
    # How the real game is run belongs to this command, not to the stored run.
    options = layering.resolve(stored).rule_options | layering.resolve(given).env_option
    if settings.engine == "pysc2" and not any(each.name == "num_envs" for each in given):
        settings = dataclasses.replace(settings, num_envs=1)
    return dataclasses.replace(settings, env_option=options)


def _load_agent(settings: Settings, games: GameBatch, folder: RunFolder, rebuild: bool) -> Any:
    framework.load_quietly()
    from sc2agent.runs.assembly import new_agent, saved_agent

    path = folder.agent_file()
    if not rebuild:
        return saved_agent(settings, games, path)
    agent = new_agent(settings, games)
    agent_files.load_into(agent, path)
    return agent
