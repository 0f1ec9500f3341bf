"""One simulated game, in the terms of the game's own protocol."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sc2agent.core.errors import UsageError, check_count
from sc2agent.starcraft import functions, layers
from sc2agent.starcraft.engine import Layers, Status
from sc2agent.starcraft.functions import ABILITIES, ARGUMENT_SIZES, FUNCTIONS
from sc2agent.starcraft.minigames import SCREEN_WIDTH, Minigame
from sc2agent.starcraft.sim import abilities, kinds, state
from sc2agent.starcraft.sim.calls import point_camera
from sc2agent.starcraft.sim.commands import issue
from sc2agent.starcraft.sim.jit import kernel
from sc2agent.starcraft.sim.kinds import KINDS
from sc2agent.starcraft.sim.spells import is_shielded
from sc2agent.starcraft.sim.state import CHOSEN, NOBODY, SELECTED, Games, is_visible
from sc2agent.starcraft.sim.world import Size, World

type Point = tuple[float, float]

_FUNCTIONS = {function.id: function for function in FUNCTIONS.values()}
_ABILITIES = {key: index for index, a in enumerate(ABILITIES) for key in (a.offered, a.sent)}
_TRAINING = {kinds.COMMAND_CENTER: abilities.TRAIN_SCV, kinds.BARRACKS: abilities.TRAIN_MARINE}
_ALLIANCES = {state.PLAYER: layers.SELF, state.ENEMY: layers.HOSTILE, state.NEUTRAL: layers.NEUTRAL}
_TAG_BASE = 1 << 32  # PySC2 takes small tags for places in its unit list
_MINING_RADIUS = 10


class Order(NamedTuple):
    ability_id: int
    point: Point | None = None
    target_tag: int | None = None
    progress: float = 0.0


class Unit(NamedTuple):
    """A unit, with the names of the protocol's raw interface."""

    tag: int
    unit_type: int
    alliance: int
    owner: int
    x: float
    y: float
    facing: float
    radius: float
    health: float
    health_max: float
    shield: float
    shield_max: float
    energy: float
    energy_max: float
    build_progress: float
    is_selected: bool
    is_on_screen: bool
    is_flying: bool
    is_hallucination: bool
    is_active: bool
    mineral_contents: int
    vespene_contents: int
    assigned_harvesters: int
    ideal_harvesters: int
    weapon_cooldown: float
    buff_ids: tuple[int, ...]
    orders: tuple[Order, ...]


@kernel
def _command_chosen(games: Games, ability: int, queued: int, x: float, y: float, at: int) -> bool:
    return issue(games[0], CHOSEN, ability, queued, x, y, at)


@kernel
def _point_camera(games: Games, x: float, y: float) -> None:
    point_camera(games[0], x, y)


@kernel
def _inspect(games: Games, slot: int) -> tuple[bool, bool]:
    game = games[0]
    return is_visible(game.units[slot]), is_shielded(game, game.units[slot])


class Simulator:
    """Episode 1 is ready on construction. Actions take effect at once, and time only on request."""

    def __init__(
        self,
        minigame: Minigame | str,
        seed: int | None = None,
        screen: Size = (84, 84),
        minimap: Size = (64, 64),
        camera_width: float = SCREEN_WIDTH,
    ) -> None:
        self.world = World(minigame, 1, screen, minimap, camera_width)
        self.world.load(0, seed)
        self.minigame = self.world.minigame
        self._status = Status.zeros(1)
        self._active = np.ones(1, bool)

    @property
    def _game(self) -> state.Game:
        return self.world.games[0]

    def restart(self) -> None:
        self.world.restart(0)

    def advance(self, loops: int) -> None:
        """Runs the game, but not past the map's timer."""
        self.world.advance(self._active, loops)

    @property
    def game_loop(self) -> int:
        return int(self._game["loop"])

    @property
    def score(self) -> int:
        return int(self._game["score"])

    @property
    def ended(self) -> bool:
        return bool(self._report().ended[0])

    @property
    def victory(self) -> bool:
        """The maps report the end of their timer as a victory too."""
        game = self._game
        is_won = game["over"] and game["plan"]["can_win"]
        return bool(is_won or game["loop"] >= game["timer"])

    @property
    def camera(self) -> Point:
        return float(self._game["camera_x"]), float(self._game["camera_y"])

    def call(self, function_id: int, *numbers: int) -> bool:
        """Makes a PySC2 function call. Returns False if it was a command that no unit obeyed."""
        if function_id not in _FUNCTIONS:
            raise UsageError(f"The simulator has no PySC2 function {function_id}.")
        function = _FUNCTIONS[function_id]
        limits: list[int] = []
        for name in function.arguments:
            is_point = name in functions.POINT_ARGUMENTS
            limits += self.world.sizes[name.rstrip("2")] if is_point else [ARGUMENT_SIZES[name]]
        if len(numbers) != len(limits):
            raise UsageError(f"{function.name} takes {len(limits)} numbers, not {len(numbers)}.")
        calls = np.zeros((1, functions.CALL_WIDTH), np.int64)
        calls[0, 0] = function_id
        for place, (number, limit) in enumerate(zip(numbers, limits, strict=True), 1):
            calls[0, place] = check_count(
                f"Number {place} of {function.name}", number, 0, limit - 1
            )
        return bool(self.world.call(calls, self._active)[0]) or not function.ability

    def command(
        self,
        ability_id: int,
        queued: bool = False,
        screen: tuple[int, int] | None = None,
        minimap: tuple[int, int] | None = None,
    ) -> bool:
        """Commands the selection. Returns whether any unit obeyed."""
        if ability_id not in _ABILITIES:
            return False
        ability = ABILITIES[_ABILITIES[ability_id]]
        function_id = ability.screen if screen else ability.minimap if minimap else ability.quick
        pixel = screen or minimap or ()
        return function_id is not None and self.call(function_id, int(queued), *pixel)

    def command_units(
        self,
        ability_id: int,
        tags: Iterable[int],
        queued: bool = False,
        point: Point | None = None,
        target_tag: int | None = None,
    ) -> bool:
        """Commands units by tag, leaving the selection alone. Returns whether any obeyed."""
        if ability_id not in _ABILITIES:
            return False
        ability = _ABILITIES[ability_id]
        units = self._units()
        target = int(NOBODY)
        if target_tag is not None:
            matches = [slot for slot in self._slots() if self._tag(slot) == target_tag]
            if not matches:
                return False
            point = units[matches[0]]["x"], units[matches[0]]["y"]
            target = matches[0] if KINDS[units[matches[0]]["kind"]].targetable else target
        x, y = map(float, point or (0, 0))
        if (point is None) != (ABILITIES[ability].screen is None) or not math.isfinite(x + y):
            return False
        wanted = set(tags)
        units["groups"][[s for s in range(len(units)) if self._tag(s) in wanted]] |= CHOSEN
        obeyed = _command_chosen(self.world.games, ability, int(queued), x, y, target)
        units["groups"] &= ~CHOSEN
        return obeyed

    def move_camera(self, x: float, y: float) -> None:
        if math.isfinite(x + y):
            _point_camera(self.world.games, float(x), float(y))

    def player(self) -> list[int]:
        return self._report().player[0].tolist()

    def totals(self) -> dict[str, int]:
        names = ("collected_minerals", "collected_vespene", "spent_minerals")
        return {name: int(self._game[name]) for name in names}

    def abilities(self) -> list[tuple[int, bool]]:
        """The selection's abilities: each one's id, and whether it needs a point."""
        available = self._report().available[0]
        return [(a.offered, a.quick is None) for a in ABILITIES if available[a.quick or a.screen]]

    def layers(self, surface: str, names: Sequence[str]) -> Layers:
        return self.world.layers(surface, names)[0]

    def units(self) -> list[Unit]:
        """The units that the player can see."""
        return [self._describe(slot) for slot in self._slots()]

    def living_tags(self) -> set[int]:
        """Of all units, seen or not."""
        return {self._tag(slot) for slot in np.flatnonzero(self._units()["kind"]).tolist()}

    def selection(self) -> list[Unit]:
        return [self._describe(slot) for slot in self._members(SELECTED)]

    def production(self) -> list[tuple[int, int, float]]:
        """The unit type, ability and progress of all that a lone selected structure has queued."""
        selected = self._members(SELECTED)
        orders = self._training(selected[0]) if len(selected) == 1 else []
        return [
            (int(KINDS[kinds.PRODUCT[_ABILITIES[ability]]].type), ability, progress)
            for ability, _, _, progress in orders
        ]

    def control_groups(self) -> list[tuple[int, int, int]]:
        """The number, first unit's type and size of each group that has units."""
        groups = {number: self._members(1 << number) for number in range(10)}
        return [
            (number, int(KINDS[self._units()[slots[0]]["kind"]].type), len(slots))
            for number, slots in groups.items()
            if slots
        ]

    def _report(self) -> Status:
        self.world.report(self._status)
        return self._status

    def _units(self) -> np.ndarray:
        return self._game["units"][: self._game["count"]]

    def _slots(self) -> list[int]:
        return [s for s in range(self._game["count"]) if _inspect(self.world.games, s)[0]]

    def _members(self, group: int) -> list[int]:
        return np.flatnonzero(self._units()["groups"] & group).tolist()

    def _tag(self, slot: int) -> int:
        return _TAG_BASE + int(self._game["units"]["tag"][slot])

    def _training(self, slot: int) -> list[Order]:
        unit = self._units()[slot]
        if not unit["queued"]:
            return []
        ability, left = _TRAINING[unit["kind"]], int(unit["training_left"])
        progress = 1 - left / KINDS[kinds.PRODUCT[ability]].build_loops if left else 0.0
        waiting = Order(ABILITIES[ability].offered)
        return [waiting._replace(progress=progress)] + [waiting] * (unit["queued"] - 1)

    def _order(self, ability: int, target: int, _deposit: int, x: float, y: float) -> Order:
        order = Order(ABILITIES[ability].offered)
        if target != NOBODY:
            return order._replace(target_tag=self._tag(target))
        return order._replace(point=(x, y)) if ABILITIES[ability].screen else order

    def _harvesters(self, slot: int) -> tuple[int, int]:
        """How many workers a base or a Refinery has, and how many it should."""
        units = self._units()
        unit = units[slot]
        if unit["kind"] not in (kinds.COMMAND_CENTER, kinds.REFINERY) or unit["work_left"]:
            return 0, 0
        sources, ideal = [slot], 3
        if unit["kind"] == kinds.COMMAND_CENTER:
            near = np.hypot(units["x"] - unit["x"], units["y"] - unit["y"]) < _MINING_RADIUS
            sources = np.flatnonzero(near & (units["kind"] == kinds.MINERAL_FIELD)).tolist()
            ideal = 2 * len(sources)
        current = units["orders"][units["num_orders"] > 0, 0]
        mining = (current["ability"] == abilities.GATHER) & np.isin(current["target"], sources)
        return int(mining.sum()), ideal

    def _describe(self, slot: int) -> Unit:
        record = self._units()[slot]
        unit = dict(zip(record.dtype.names, record.item(), strict=True))
        kind, x, y = self.world.kinds[unit["kind"]], unit["x"], unit["y"]
        own = unit["owner"] == state.PLAYER
        orders = [self._order(*order) for order in unit["orders"][: unit["num_orders"]].tolist()]
        orders += self._training(slot)
        width, height = self.world.sizes["screen"]
        half = self._game["view_width"] / 2
        camera_x, camera_y = self.camera
        on_screen = (
            abs(x - camera_x) < half + kind.radius
            and abs(y - camera_y) < half * height / width + kind.radius
        )
        facing = math.atan2(unit["facing_y"], unit["facing_x"])
        assigned, ideal = self._harvesters(slot)
        is_field = unit["kind"] == kinds.MINERAL_FIELD
        buffs = {
            layers.GUARDIAN_SHIELD_BUFF: _inspect(self.world.games, slot)[1],
            layers.CARRYING_MINERALS: unit["cargo_minerals"],
            layers.CARRYING_GAS: unit["cargo_gas"],
        }
        return Unit(
            tag=self._tag(slot),
            unit_type=int(kind.type),
            alliance=_ALLIANCES[unit["owner"]],
            owner=unit["owner"],
            x=x,
            y=y,
            facing=facing % math.tau,
            radius=kind.radius,
            health=unit["health"],
            health_max=kind.health,
            shield=unit["shield"],
            shield_max=kind.shield,
            energy=unit["energy"],
            energy_max=kind.energy,
            build_progress=1 - unit["work_left"] / (kind.build_loops or 1),
            is_selected=bool(unit["groups"] & SELECTED),
            is_on_screen=bool(on_screen),
            is_flying=kind.flying,
            is_hallucination=kind.hallucination,
            is_active=bool(orders),
            mineral_contents=unit["contents"] * int(is_field),
            vespene_contents=unit["contents"] * int(not is_field),
            assigned_harvesters=assigned,
            ideal_harvesters=ideal,
            weapon_cooldown=max(unit["cooldown"], 0.0) if own else 0.0,
            buff_ids=tuple(buff for buff, has in buffs.items() if has),
            orders=tuple(orders) if own else (),
        )
