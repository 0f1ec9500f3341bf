"""The thin wrapper that turns either engine into a batch of games, and so into Gymnasium envs.

Two maps set up their first episode differently from all later ones: HallucinIce with other armies,
and CollectMineralsAndGas with fuller fields. So a freshly loaded game is restarted once, and
evaluation plays the same episodes as training. A seed counts modulo 2^32.

The game reports a map's timer as a victory. Here it is a truncation, so agents bootstrap through
it.
"""

import secrets
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, check_choice, check_count, check_number, suggestion
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome, Script
from sc2agent.core.optional import require
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.core.spaces import Commands, Counts, FeatureLayers
from sc2agent.core.to_gymnasium import GameEnv, GameVectorEnv
from sc2agent.starcraft.actions import ActionSet
from sc2agent.starcraft.aims import centre, centred_on
from sc2agent.starcraft.custom import minigame_from, played_like
from sc2agent.starcraft.engine import PLAYER_FIELDS, Engine, Interface
from sc2agent.starcraft.layers import admit_strangers, choose_layers
from sc2agent.starcraft.map_files import MapFile, read_map_file
from sc2agent.starcraft.minigames import CUSTOM, CUSTOM_MAP, MINIGAMES, Minigame
from sc2agent.starcraft.picture import draw_picture
from sc2agent.starcraft.scripts import scripted_policy

if TYPE_CHECKING:
    from sc2agent.starcraft.units.damage import DamageMeter
    from sc2agent.starcraft.units.interface import UnitInterface

ENGINES = ("sim", "pysc2")
INTERFACES = ("screen", "units")
_SIM_OPTIONS = (
    "interface", "screen", "minimap", "step_mul", "actions", "layers", "view", "nb_units",
    "nb_rows", "orders", "reach", "damage_reward", "like", "max_episode_steps",
)  # fmt: skip
_REACH = 4.0
_PLAYBACK_LOOPS_PER_SECOND = 80  # five times Normal speed
_ARMY_COUNT = PLAYER_FIELDS.index("army_count")
_LONGEST_EPISODE = 1 << 17  # loops; the real game must be relaunched before twice as many
_TIMER_SLACK = 8  # loops; a real map's timer may have started before the first observation
_SEED_BITS = 32  # all that the game's protocol carries
_NEVER_LOADED = -1


def _find_minigame(name: str, file: str | PathLike[str] | None) -> Minigame:
    maps = MINIGAMES | {CUSTOM_MAP.name: CUSTOM_MAP}
    if (name == CUSTOM) != (file is not None):
        raise UsageError(f'A map\'s file needs both the id "sc2/{CUSTOM}-v0" and file="NAME.toml".')
    if file is not None:
        return minigame_from(read_map_file(file))
    return maps[check_choice("The minigame", name, maps)]


def _as_known_to(like: str, minigame: Minigame, by_unit: bool) -> Minigame:
    if not minigame.scenario:
        raise UsageError(f"{minigame.name} has no option 'like'. Leave it out.")
    if isinstance(like, MapFile):
        return played_like(minigame, minigame_from(like), by_unit)
    return played_like(minigame, MINIGAMES[check_choice("like", like, MINIGAMES)], by_unit)


def _build_engine(
    name: str, minigame: Minigame, num_games: int, interface: Interface, options: dict[str, Any]
) -> Engine:
    """Imports only the engine that is asked for, since each is slow to load."""
    if minigame.name == CUSTOM_MAP.name and (name != "pysc2" or "map_file" not in options):
        raise UsageError("CustomMap needs the options engine=pysc2 and map_file=FILE.SC2Map.")
    if name == "pysc2":
        require("pysc2", "engine=pysc2")
        from sc2agent.starcraft.game.engine import PySC2Engine

        return PySC2Engine(minigame, num_games, interface, **options)
    if options:
        option = next(iter(options))
        raise UsageError(
            f"The simulator has no option {option!r}.{suggestion(option, _SIM_OPTIONS)} It takes "
            f"{', '.join(_SIM_OPTIONS)}. The real game's options, such as map_file and replay_dir, "
            "need engine=pysc2."
        )
    from sc2agent.starcraft.sim.engine import SimEngine

    return SimEngine(minigame, num_games, interface)


def _refuse_options(interface: str, **given: bool) -> None:
    """`given` says which options of the other interface are set."""
    for option in filter(given.get, given):
        other = INTERFACES[1 - INTERFACES.index(interface)]
        raise UsageError(
            f"The option {option} belongs to interface={other}, and means nothing with "
            f"interface={interface}. Leave one of them out."
        )


class Minigames(GameBatch):
    """N games of one map, with the same spaces, layers, actions and masks on either engine.

    Args:
        file: With the name "Custom", the map's TOML file.
        like: A minigame whose unit types, layers, actions and orders replace this one's.
        engine: "sim" for the simulator, or "pysc2" for the real game.
        interface: "screen" for feature layers and clicks, or "units" for a table and orders.
        screen, minimap: Their sides, in pixels.
        step_mul: Game loops per call. A step is one call, or two in an action set with pairs.
        actions: "spatial", "compact", "article", or PySC2 functions by name.
        layers: PySC2 feature layers by name; a minimap layer is "minimap:NAME".
        view: "fixed", or "following" to show each surface centred on the selected units.
        nb_units, nb_rows: How many of the table's rows take orders, and how many it has.
        orders: Abilities by name, such as "Stop", "Move:direction" or "Smart:unit".
        reach: How many cells from a unit an order in a direction lands.
        damage_reward: Reward for each hit point that visible enemies lose. It is not score.
        map_file: A .SC2Map for the real game to load.
        timer_loops: When that map's timer runs out, so that it counts as a truncation.
        unit_types: The ids of that map's other unit types, to give each a category of its own.
        engine_options: For the real game, such as `replay_dir`.
    """

    def __init__(
        self,
        name: str,
        num_games: int = 1,
        *,
        file: str | PathLike[str] | None = None,
        like: str | None = None,
        engine: str = "sim",
        interface: str = "screen",
        screen: int = 32,
        minimap: int = 32,
        step_mul: int = 8,
        actions: str | Sequence[str] = "spatial",
        layers: str | Sequence[str] | None = None,
        view: str = "fixed",
        nb_units: int | None = None,
        nb_rows: int | None = None,
        orders: str | Sequence[str] | None = None,
        reach: float = _REACH,
        damage_reward: float = 0.0,
        map_file: str | None = None,
        timer_loops: int | None = None,
        unit_types: int | str | Sequence[int] | None = None,
        max_episode_steps: int | None = None,
        **engine_options: Any,
    ) -> None:
        super().__init__(num_games, max_episode_steps)
        self.minigame = _find_minigame(name, file)
        if map_file is not None:
            if file is not None:
                raise UsageError(f"{self.minigame.name} is the map already. Leave out map_file.")
            engine_options["map_file"] = map_file
        if timer_loops is not None:
            if map_file is None:
                raise UsageError("timer_loops describes a map_file. Try max_episode_steps.")
            self.minigame = self.minigame._replace(loops=check_count("timer_loops", timer_loops))
        self.engine_name = check_choice("engine", engine, ENGINES)
        by_unit = check_choice("interface", interface, INTERFACES) == "units"
        if like is not None:
            self.minigame = _as_known_to(like, self.minigame, by_unit)
        if by_unit:
            _refuse_options(
                interface,
                actions=actions != "spatial",
                layers=layers is not None,
                view=view != "fixed",
                unit_types=unit_types is not None,
            )
        else:
            _refuse_options(
                interface,
                nb_units=nb_units is not None,
                nb_rows=nb_rows is not None,
                orders=orders is not None,
                reach=reach != _REACH,
            )
        self._damage_reward = check_number("damage_reward", damage_reward, -1000, 1000)
        self.interface = Interface(
            screen=check_count("screen", screen, 8, 256),
            minimap=check_count("minimap", minimap, 8, 256),
            step_mul=check_count("step_mul", step_mul, 1, 1 << 16),
            raw=by_unit or self._damage_reward != 0,
        )
        if unit_types is not None and map_file is None:
            raise UsageError("unit_types describes a map_file. The minigames know their own.")
        self.feature_layers = {} if by_unit else choose_layers(self.minigame, layers)
        if map_file is not None or like is not None:
            self.feature_layers = admit_strangers(self.feature_layers, unit_types)
        self._layer_names = {
            surface: tuple(layer.name for layer in chosen)
            for surface, chosen in self.feature_layers.items()
        }
        self._follows = check_choice("view", view, ("fixed", "following")) == "following"
        self.observation_space = self._observation_space()

        self.engine = _build_engine(
            engine, self.minigame, self.num_games, self.interface, engine_options
        )
        self.engine_label, self.rules_version = self.engine.label, self.engine.rules_version
        self._seeds = np.full(self.num_games, _NEVER_LOADED)
        """What each game's map was last loaded with."""
        self._damage: DamageMeter | None = None
        if self._damage_reward:
            from sc2agent.starcraft.units import damage

            self._damage = damage.DamageMeter(self.engine, self.minigame)
        self.units: UnitInterface | None = None
        """With interface=units. Otherwise there is an `action_set`."""
        if by_unit:
            self._offer_orders(nb_units, nb_rows, orders, reach)
        else:
            self._offer_actions(actions)

    def _offer_orders(self, *options: Any) -> None:
        from sc2agent.starcraft.units import interface

        self.units = interface.UnitInterface(self.engine, self.minigame, *options)
        self.observation_space = self.units.observation_space
        self.action_space = self.units.space
        self.action_names = self.units.names
        self.action_weights = self.units.space.weights
        self.spatial_commands: dict[str, int] = {}
        self.render_fps = _PLAYBACK_LOOPS_PER_SECOND / self.interface.step_mul

    def _offer_actions(self, actions: str | Sequence[str]) -> None:
        self.action_set = ActionSet(actions, self.engine, self.minigame)
        loops_per_step = self.interface.step_mul * self.action_set.calls_per_step
        self.render_fps = _PLAYBACK_LOOPS_PER_SECOND / loops_per_step
        self.action_space = Commands(self.action_set.weights, self.action_set.spatial_commands)
        self.action_names = tuple(command.name for command in self.action_set.commands)
        self.action_weights = self.action_set.weights
        self.spatial_commands = self.action_set.spatial_commands
        if self._follows and self.spatial_commands:
            raise UsageError(
                "With view=following, the pixels seen are not those clicked. "
                "Use actions=compact, or give each command an aim."
            )

    def _observation_space(self) -> spaces.Dict:
        sides = {surface: getattr(self.interface, surface) for surface in self._layer_names}
        shapes = {
            surface: (
                len(names),
                *[2 * sides[surface] - 1 if self._follows else sides[surface]] * 2,
            )
            for surface, names in self._layer_names.items()
        }
        nb_bytes = 2 * self.num_games * sum(int(np.prod(shape)) for shape in shapes.values())
        check_fits_in_memory("One observation of all games", nb_bytes, "Use fewer games or pixels.")
        stacks = {s: FeatureLayers(self.feature_layers[s], shapes[s]) for s in shapes}
        return spaces.Dict(stacks | {"player": Counts((len(PLAYER_FIELDS),))})

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        no_seeds: list[int | None] = [None] * self.num_games
        game_seeds, loading = list(no_seeds), np.zeros(self.num_games, bool)
        for game in np.flatnonzero(which).tolist():
            seed = None if seeds is None else seeds[game]
            if seed is None and self._seeds[game] == _NEVER_LOADED:
                seed = secrets.randbits(_SEED_BITS)
            elif seed is None and self.minigame.loads_every_episode:
                seed = int(np.random.default_rng(self._seeds[game]).integers(1 << _SEED_BITS))
            if seed is not None:
                game_seeds[game], loading[game] = int(seed) % (1 << _SEED_BITS), True
        self.engine.reset(which, game_seeds)
        self._seeds[loading] = [seed for seed in game_seeds if seed is not None]
        if self.minigame.first_episode_differs and loading.any():
            # Skipping it makes fresh games play the same episodes as those long in training.
            self.engine.reset(loading, no_seeds)
        if self.units:
            self.units.look(which)

    def _step(self, actions: Actions, active: Flags) -> Outcome:
        status = self.engine.status
        score_before = status.score.copy()
        enemies = self._damage.enemies(active) if self._damage else None
        if self.units:
            broken = self.units.play(actions, active)
        else:
            broken = self.action_set.play(actions * active, active)
        reward = (status.score - score_before).astype(np.float64)
        if self._damage and enemies:
            reward += self._damage_reward * self._damage.lost_since(enemies, active)
        ended = status.ended & active & ~broken
        timed_out = ended & (status.game_loop >= (self.minigame.loops or np.inf) - _TIMER_SLACK)
        if timed_out.any() and self.minigame.mortal:
            timed_out &= status.player[:, _ARMY_COUNT] > 0
        overlong = active & ~ended & (status.game_loop >= _LONGEST_EPISODE)
        return Outcome(
            reward=reward,
            terminated=ended & ~timed_out,
            truncated=timed_out | broken | overlong,
            broken=broken if self.engine_name == "pysc2" else None,
        )

    def observe(self) -> dict[str, NDArray[Any]]:
        if self.units:
            return self.units.observe()
        observations: dict[str, NDArray[Any]] = {
            surface: self.engine.layers(surface, names)
            for surface, names in self._layer_names.items()
        }
        if self._follows:
            for surface, layers in observations.items():
                selected = self.engine.layers(surface, ("selected",))[:, 0] > 0
                observations[surface] = centred_on(centre(selected), layers)
        observations["player"] = self.engine.status.player.copy()
        return observations

    def action_masks(self) -> Flags:
        return (self.units or self.action_set).masks()

    def info_arrays(self) -> dict[str, NDArray[Any]]:
        return super().info_arrays() | (self.units.info_arrays() if self.units else {})

    def scores(self) -> NDArray[np.float64]:
        return self.engine.status.score.astype(np.float64)

    def render(self, game: int) -> NDArray[np.uint8]:
        return draw_picture(self.engine, game, self.minigame, self.units is not None)

    def scripted_policy(self) -> Script:
        if self.units:
            raise UsageError(
                "The scripted baseline plays by the screen. Leave out interface=units, or use "
                "the random baseline."
            )
        if self._follows:
            raise UsageError("The scripted baseline needs the fixed view. Leave out view.")
        return scripted_policy(self.minigame, self._layer_names, self.action_set, self.num_games)

    def state_arrays(self) -> dict[str, NDArray[Any]] | None:
        arrays = self.engine.state_arrays()
        if arrays is None:
            return None
        return arrays | {"seeds": self._seeds} | (self.units.state_arrays() if self.units else {})

    def close(self) -> None:
        self.engine.close()


class MinigameEnv(GameEnv):
    """What `gymnasium.make` builds. The options are those of `Minigames`."""

    def __init__(self, name: str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(Minigames(name, 1, **options), render_mode)


class MinigameVectorEnv(GameVectorEnv):
    """What `gymnasium.make_vec` builds."""

    def __init__(
        self, name: str, num_envs: int = 1, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(Minigames(name, num_envs, **options), render_mode)
