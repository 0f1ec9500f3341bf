"""Who plays: a run's best agent, one that ships, or a baseline; set up as it was trained."""

import dataclasses
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sc2agent.agent.hooks import open_port
from sc2agent.core.errors import UsageError, check_choice, check_count, suggestion
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.seeds import Purpose, derive
from sc2agent.core.spaces import Orders
from sc2agent.core.step import Step
from sc2agent.core.trees import stack
from sc2agent.experiment import agent_files, framework, layering, recipes, scoring
from sc2agent.experiment.environments import (
    BUILT_IN_IDS,
    MINIGAME_IDS,
    engine_of,
    game_key,
    kin_of,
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
from sc2agent.starcraft.map_files import MapFile

PRETRAINED = recipes.PRESETS / "agents"
"""Run folders, named GAME or GAME-VIEW in lower case. A view is an `interface` or an `obs`."""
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
_TABLE_SIZE = ("nb_units", "nb_rows")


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
            self._folder = RunFolder(run_dir) if run_dir else _pretrained_folder(wanted)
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

    def test(self, nb_episodes: int = 100, seed: int = 0, verbose: bool = False) -> scoring.Scores:
        """As `sc2agent test`. Afterwards `title` and `engine` say what was played."""
        settings, nb_episodes = self.settings, check_count("nb_episodes", nb_episodes)
        with closing(
            make_games(settings, scoring.games_for_scoring(settings, nb_episodes))
        ) as games:
            self.title, self.engine = title_of(settings, games), engine_of(games)
            shown = [scoring.ProgressLines(self.title, nb_episodes)] * verbose
            player = self.agent_for(games)
            return scoring.play(player, games, settings, nb_episodes, seed, observers=shown)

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
            is_resized = self._check_fit(layering.stored_settings(self._folder), games)
            framework.load_quietly()
            from sc2agent.experiment.build import stored_agent

            path, may_rebuild = self._folder.agent_file(), "model" in self._given
            if is_resized:
                self._agent = _resized_agent(self.settings, games, path)
            else:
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
        if wanted.env not in MINIGAME_IDS:
            return layering.changed(layering.recipe(wanted), self._given)
        # The map's usual options, since a recipe's actions and layers suit only its agent.
        clicking = layering.recipe(
            layering.changed(wanted, {"env_option": [("actions", "spatial")]})
        )
        return layering.changed(dataclasses.replace(clicking, env_option={}), self._given)

    def _agent_settings(self, folder: RunFolder, wanted: Settings) -> Settings:
        settings = layering.inherited_settings(folder, self._given, code=CODE[:-1])
        trained = layering.stored_settings(folder)
        # How the real game is run belongs to this command, not to the stored run.
        options = trained.rule_options
        if _is_another_map(trained.env, settings.env):
            kept = {name: value for name, value in options.items() if name not in _TABLE_SIZE}
            options = {"like": trained.env} | kept
        options |= wanted.env_option
        if settings.engine == "pysc2" and "num_envs" not in self._given:
            settings = dataclasses.replace(settings, num_envs=1)
        return dataclasses.replace(settings, env_option=options)

    def _check_fit(self, trained: Settings, games: GameBatch) -> bool:
        """Refuses options that change what the agent sees or does, where that is cheap to tell.

        Returns whether the table of units has another size, which the same weights can serve.
        """
        own, env = trained.env_option, self.settings.env
        changed = {k: v for k, v in self.settings.rule_options.items() if own.get(k) != v}
        is_moved = _is_another_map(trained.env, env)
        if not (runs_on_kernels(trained) and (is_moved or (changed and trained.env == env))):
            return False
        with closing(make_games(trained, 1)) as known:
            before, now = _interface(self.settings, known), _interface(self.settings, games)
            has_same_orders = _orders(known) and _orders(known) == _orders(games)
        differing = [part for part in before if before[part] != now[part]]
        if differing and not has_same_orders:
            changed.pop("like", None)
            options = " ".join(f"--env_option={key}={value}" for key, value in changed.items())
            raise UsageError(
                f"With {options}, {env} has other {' and '.join(differing)} than this "
                "agent was trained on. Leave that out, or train an agent with it."
            )
        return bool(differing)


def _is_another_map(trained: str, played: str) -> bool:
    """Whether these are two minigames, of which at least one is a file."""
    has_file = isinstance(trained, MapFile) or isinstance(played, MapFile)
    both = trained in MINIGAME_IDS and played in MINIGAME_IDS
    return has_file and both and game_key(trained) != game_key(played)


def _interface(settings: Settings, games: GameBatch) -> dict[str, Any]:
    return {
        "observations": task_for(settings, games).observation_space,
        "actions": (games.action_space, getattr(games, "action_names", ())),
    }


def _orders(games: GameBatch) -> Any:
    """What orders by unit mean, whatever the table's size."""
    space = games.action_space
    return isinstance(space, Orders) and (space.plain, space.directed, space.pointed)


def _resized_agent(settings: Settings, games: GameBatch, path: Path) -> Any:
    from sc2agent.experiment.build import new_agent

    agent = new_agent(settings, games, path)
    try:
        agent_files.load_into(agent, path)
    except UsageError as error:
        raise UsageError(
            f"{settings.env} has a table of another size than this agent knows, and the weights "
            f"in {path} do not fit it. Those of --model=pointer fit any. Train such an agent, or "
            "give the old size with --env_option=nb_units=N --env_option=nb_rows=N."
        ) from error
    agent.step = agent_files.read_note(path).step
    return agent


def _pretrained_folder(wanted: Settings) -> RunFolder:
    env, known = kin_of(wanted.env), [n for n in BUILT_IN_IDS if (PRETRAINED / n.lower()).is_dir()]
    if env in known:
        option, usual = ("interface", "screen") if env in MINIGAME_IDS else ("obs", "features")
        views = {each.name.partition("-")[2]: each for each in PRETRAINED.glob(f"{env.lower()}-*")}
        views[usual] = PRETRAINED / env.lower()
        view = str(wanted.env_option.get(option, usual))
        if view not in views:
            raise UsageError(
                f"{env} has no pretrained agent for {option}={view}. It has one for "
                f"{' and '.join(f'{option}={each}' for each in sorted(views))}."
            )
        return RunFolder(views[view])
    choices = f"These games have one: {', '.join(known) or 'none'}."
    if not env:
        raise UsageError(f"Name the pretrained agent's game with --env. {choices}")
    raise UsageError(
        f"{env} has no pretrained agent.{suggestion(env, known)} {choices} For another, "
        "run `sc2agent train`, then name its folder as --run_dir."
    )
