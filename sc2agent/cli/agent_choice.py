"""Who plays, for `test` and `watch`: a run's best agent, a pretrained one, or a baseline."""

import dataclasses
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from absl import flags

from sc2agent.cli import framework, layering
from sc2agent.cli.flagfiles import Assignment
from sc2agent.cli.setting_flags import define, define_settings, whole_number
from sc2agent.core.errors import UsageError, suggestion
from sc2agent.core.game_batch import GameBatch
from sc2agent.runs import agent_files, scoring
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import (
    BUILT_IN_IDS,
    MINIGAME_IDS,
    make_games,
    make_processor,
    runs_on_kernels,
)
from sc2agent.runs.settings import Settings

PRETRAINED = layering.PRESETS / "agents"
"""A run folder for each game, under its name in lower case."""

_AGENTS = (*scoring.BASELINES, "pretrained")
_OF_AGENTS = ("value_test", "model", "processor")
_SETTINGS = ("env", "env_option", "engine", "nb_max_episode_steps", *_OF_AGENTS)


def define_flags(more_settings: Iterable[str] = ()) -> flags.FlagValues:
    flag_values = flags.FlagValues()
    flags.DEFINE_string("run_dir", "", "The run whose best agent plays.", flag_values)
    text = "Who plays --env: a baseline, or the agent that comes with sc2agent."
    flags.DEFINE_enum("agent", None, _AGENTS, text, flag_values)
    text = "Picks the episodes. No seed gives those of training or its evaluations."
    define(flag_values, "seed", 0, text, whole_number)
    define_settings(flag_values, (*_SETTINGS, *more_settings))
    return flag_values


class AgentChoice:
    """The player that the flags name, and the settings that it plays with."""

    def __init__(self, flag_values: flags.FlagValues, given: list[Assignment]) -> None:
        run_dir, kind = flag_values.run_dir, flag_values.agent
        self._given = [each for each in layering.only_settings(given) if each.name != "seed"]
        wanted = layering.resolve(self._given)
        if bool(run_dir) == bool(kind):
            raise UsageError(
                f"Give either --run_dir=RUN, or --env=NAME with --agent={'|'.join(_AGENTS)}."
            )
        self.name: str = kind
        """A baseline's name, "pretrained", or the file of a run's agent."""
        self._folder = None
        if kind in scoring.BASELINES:
            self.settings = self._baseline_settings(wanted)
            return
        self._folder = RunFolder(run_dir) if run_dir else _pretrained_folder(wanted.env)
        path = self._folder.agent_file()
        self.name = kind or str(path)
        self.settings = self._agent_settings(layering.stored_flags(self._folder), wanted)

    def load(self, games: GameBatch) -> Any:
        """The agent for these games, or the name of the baseline."""
        if not self._folder:
            return self.name
        self._check_fit(layering.stored_settings(self._folder), games)
        framework.load_quietly()
        from sc2agent.runs.assembly import new_agent, saved_agent

        path = self._folder.agent_file()
        if not self._was_given("model"):
            return saved_agent(self.settings, games, path)
        agent = new_agent(self.settings, games)
        agent_files.load_into(agent, path)
        return agent

    def _was_given(self, name: str) -> bool:
        return any(each.name == name for each in self._given)

    def _baseline_settings(self, wanted: Settings) -> Settings:
        if unused := [name for name in _OF_AGENTS if self._was_given(name)]:
            raise UsageError(f"--{unused[0]} is for a trained agent. A baseline needs none.")
        if wanted.env in MINIGAME_IDS:
            # The map's usual options, since a recipe's actions and layers suit only its agent.
            wanted = dataclasses.replace(wanted, model="fully_conv")
        return layering.resolve(layering.game_defaults(wanted) + self._given)

    def _agent_settings(self, stored: list[Assignment], wanted: Settings) -> Settings:
        settings = layering.resolve(stored + self._given)
        layering.check_imports_were_asked_for(settings, self._given, ("env", "processor"))
        # How the real game is run belongs to this command, not to the stored run.
        options = layering.resolve(stored).rule_options | wanted.env_option
        if settings.engine == "pysc2" and not self._was_given("num_envs"):
            settings = dataclasses.replace(settings, num_envs=1)
        return dataclasses.replace(settings, env_option=options)

    def _check_fit(self, trained: Settings, games: GameBatch) -> None:
        """Refuses options that change what the agent sees or does, where that is cheap to tell."""
        own = trained.env_option
        changed = {k: v for k, v in self.settings.rule_options.items() if own.get(k) != v}
        if not (changed and runs_on_kernels(trained) and trained.env == self.settings.env):
            return
        with closing(make_games(trained, 1)) as known:
            before, now = _interface(self.settings, known), _interface(self.settings, games)
        if differing := [part for part in before if before[part] != now[part]]:
            options = " ".join(f"--env_option={key}={value}" for key, value in changed.items())
            raise UsageError(
                f"With {options}, {trained.env} has other {' and '.join(differing)} than this "
                "agent was trained on. Leave that out, or train an agent with it."
            )


def _interface(settings: Settings, games: GameBatch) -> dict[str, Any]:
    processor, space = make_processor(settings, games), games.observation_space
    layers = [layer.name for chosen in games.feature_layers.values() for layer in chosen]
    return {
        "observations": (processor.process_space(space) if processor else space, layers),
        "actions": (games.action_space, getattr(games, "action_names", ())),
    }


def _pretrained_folder(env: str) -> RunFolder:
    known = [name for name in BUILT_IN_IDS if (PRETRAINED / name.lower()).is_dir()]
    if env in known:
        return RunFolder(PRETRAINED / env.lower())
    choices = f"These games have one: {', '.join(known) or 'none'}."
    if not env:
        raise UsageError(f"Name the pretrained agent's game with --env. {choices}")
    raise UsageError(
        f"{env} has no pretrained agent.{suggestion(env, known)} {choices} For another, "
        "run `sc2agent train`, then name its folder as --run_dir."
    )
