"""Who plays: a run's best agent, one that ships, or a baseline; set up as it was trained."""

import dataclasses
from contextlib import closing
from os import PathLike
from typing import Any

import numpy as np

from sc2agent.agent.hooks import open_port
from sc2agent.core.errors import UsageError, check_choice, check_count, suggestion
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.seeds import Purpose, derive
from sc2agent.core.step import Step
from sc2agent.core.trees import stack
from sc2agent.experiment import framework, layering, recipes, scoring
from sc2agent.experiment.environments import (
    BUILT_IN_IDS,
    MINIGAME_IDS,
    engine_of,
    make_games,
    make_processor,
    runs_on_kernels,
    task_for,
    title_of,
)
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.player_env import PlayerEnv
from sc2agent.experiment.settings import CODE, Settings
from sc2agent.learning.actor import Actor

PRETRAINED = recipes.PRESETS / "agents"
"""A run folder for each game, under its name in lower case."""
AGENTS = (*scoring.BASELINES, "pretrained")
OF_AGENTS = ("value_test", "model", "processor")
SETTINGS = (
    "env",
    "env_option",
    "engine",
    "wrapper",
    "nb_max_episode_steps",
    "num_envs",
    *OF_AGENTS,
)
"""Those that can differ from training."""


class Player:
    """`make_env` and `act` between them hold all that `sc2agent test` does."""

    def __init__(self, run_dir: str | PathLike[str] | None, agent: str | None, given: Changes):
        if bool(run_dir) == bool(agent):
            raise UsageError(
                f"Give either --run_dir=RUN, or --env=NAME with --agent={'|'.join(AGENTS)}."
            )
        if fixed := [name for name in given if name not in SETTINGS]:
            raise UsageError(f"{fixed[0]} is for training. A player takes {', '.join(SETTINGS)}.")
        wanted, self._given = layering.changed(Settings(), given), given
        self._folder: RunFolder | None = None
        self._env: PlayerEnv | None = None
        self._agent: Any = None
        self._actor: Actor | None = None
        if agent and check_choice("agent", agent, AGENTS) in scoring.BASELINES:
            self.name, self.settings = agent, self._baseline_settings(wanted)
        else:
            self._folder = RunFolder(run_dir) if run_dir else _pretrained_folder(wanted.env)
            self.name = agent or str(self._folder.agent_file())
            self.settings = self._agent_settings(self._folder, wanted)
        folder_name = self._folder and self._folder.path.resolve().name
        self.label = f"{agent} agent" if agent else folder_name
        self._rng, self._age = np.random.default_rng(derive(0, Purpose.TESTING)), 0

    # Step by step.

    def make_env(self, render_mode: str | None = None) -> PlayerEnv:
        """A Gymnasium Env with the run's options, wrappers, processor and action repetition."""
        if render_mode:
            from sc2agent.experiment.filming import make_drawn_game

        games = make_drawn_game(self.settings) if render_mode else make_games(self.settings, 1)
        player = self.agent_for(games)
        processor = make_processor(self.settings) if isinstance(player, str) else player.processor
        options = scoring.play_options(player, games, self.settings)
        self._env, self._actor = PlayerEnv(open_port(games, processor), options, render_mode), None
        return self._env

    def reset(self, seed: int | None = None) -> None:
        """Begins an episode. A `seed` fixes the test policy's random choices from here on."""
        self._age = 0
        if seed is not None:
            self._rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state

    def act(self, observation: Any, info: dict[str, Any] | None = None) -> Any:
        """The action for what the environment has just given. `info` may hold a mask."""
        if self._actor is None:
            self._actor = self._new_actor()
        observations, mask = stack([observation]), (info or {}).get("action_mask")
        if self._agent and self._agent.task:
            observations = self._agent.task.packing(observations)
        masks = None if mask is None else np.array([mask], bool)
        step = Step(observations, masks, np.array([self._age]), np.ones(1, bool))
        self._actor.act(step)
        self._age += 1
        return step.actions[0] if step.actions.ndim > 1 else int(step.actions[0])

    # Whole episodes.

    def test(self, nb_episodes: int = 100, seed: int = 0) -> scoring.Scores:
        """As `sc2agent test`. Afterwards `title` and `engine` say what was played."""
        settings, nb_episodes = self.settings, check_count("nb_episodes", nb_episodes)
        with closing(
            make_games(settings, scoring.games_for_scoring(settings, nb_episodes))
        ) as games:
            self.title, self.engine = title_of(settings, games), engine_of(games)
            return scoring.play(self.agent_for(games), games, settings, nb_episodes, seed)

    def watch(self, out: str | PathLike[str] | None = None, **options: Any) -> str:
        """As `sc2agent watch`, with its flags as keywords. Returns a sentence on what was shown."""
        from sc2agent.experiment.filming import watch

        return watch(self, out, **options)

    @property
    def model(self) -> Any:
        """The Keras model. A baseline has none."""
        if self._folder and not self._agent:
            self.make_env().close()
        return self._agent and self._agent.model

    def agent_for(self, games: GameBatch) -> Any:
        """The agent, loaded on first use, or the name of the baseline."""
        if self._folder and not self._agent:
            self._check_fit(layering.stored_settings(self._folder), games)
            framework.load_quietly()
            from sc2agent.experiment.build import stored_agent

            path, may_rebuild = self._folder.agent_file(), "model" in self._given
            self._agent = stored_agent(self.settings, games, path, may_rebuild)
            self._agent.training = False
        return self._agent or self.name

    def _new_actor(self) -> Actor:
        if self._env is None:
            self.make_env().close()
        assert self._env
        if not self._agent:
            return scoring.baseline_actor(self.name, self._env.games, self._rng)
        self._agent.rng = self._rng
        return self._agent.new_actor(self._env.games)

    def _baseline_settings(self, wanted: Settings) -> Settings:
        if unused := [name for name in OF_AGENTS if name in self._given]:
            raise UsageError(f"--{unused[0]} is for a trained agent. A baseline needs none.")
        if wanted.env in MINIGAME_IDS:
            # The map's usual options, since a recipe's actions and layers suit only its agent.
            wanted = dataclasses.replace(
                wanted, env_option=wanted.env_option | {"actions": "spatial"}
            )
        return layering.changed(layering.recipe(wanted), self._given)

    def _agent_settings(self, folder: RunFolder, wanted: Settings) -> Settings:
        settings = layering.inherited_settings(folder, self._given, code=CODE[:-1])
        # How the real game is run belongs to this command, not to the stored run.
        options = layering.stored_settings(folder).rule_options | wanted.env_option
        if settings.engine == "pysc2" and "num_envs" not in self._given:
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
    return {
        "observations": task_for(settings, games).observation_space,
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
