"""Scripts for the economy maps."""

from sc2agent.starcraft.scripts.seat import Moves, Seat
from sc2agent.starcraft.unit_types import UnitType

_PRICE_OF_UNIT, _PRICE_OF_REFINERY, _PRICE_OF_DEPOT, _PRICE_OF_BARRACKS = 50, 75, 100, 150
_SCV_LOOPS, _MARINE_LOOPS, _DEPOT_LOOPS = 272, 400, 480
_COMMAND_CENTER_SUPPLY, _DEPOT_SUPPLY = 15, 8
_WALKING_LOOPS = 160


class _Base:
    """A player's bookkeeping, which counts on what it ordered and on the clock."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.built = dict.fromkeys(UnitType, 0)
        self._ordered_at = dict.fromkeys(UnitType, -1000)

    def since(self, unit: UnitType) -> int:
        """The loops since one was last ordered."""
        return self.seat.game_loop - self._ordered_at[unit]

    def affords(self, price: int) -> bool:
        return self.seat.player["minerals"] >= price

    def spare_supply(self) -> int:
        """Counts Depots that are on their way."""
        supply = self.seat.player["food_cap"]
        if self.since(UnitType.SupplyDepot) < _DEPOT_LOOPS + _WALKING_LOOPS:
            supply = _COMMAND_CENTER_SUPPLY + _DEPOT_SUPPLY * self.built[UnitType.SupplyDepot]
        return supply - self.seat.player["food_used"]

    def can_order(self, structure: UnitType) -> bool:
        """A site looks free until its builder gets there."""
        return self.since(structure) > _WALKING_LOOPS

    def _pay(self, unit: UnitType, action: int | None) -> Moves:
        before = self.seat.player["minerals"]
        yield action
        if self.seat.player["minerals"] < before:
            self.built[unit] += 1
            self._ordered_at[unit] = self.seat.game_loop

    def train(self, unit: UnitType, structure: UnitType) -> Moves:
        function = f"Train_{unit.name}_quick"
        if not self.seat.can(function):
            yield self.seat.aim("select_point", structure.name)
        yield from self._pay(unit, self.seat.do(function))

    def build(self, structure: UnitType, aim: str = "free_site") -> Moves:
        yield from self.select_miner()
        yield from self._pay(structure, self.seat.aim(f"Build_{structure.name}_screen", aim))

    def select_miner(self) -> Moves:
        """Goes by way of the Command Center, so that the SCV is one who works near it."""
        yield self.seat.aim("select_point", "CommandCenter")
        yield self.seat.aim("select_point", "SCV")

    def employ_idle_workers(self) -> Moves:
        yield self.seat.do("select_idle_worker")
        yield self.seat.aim("Harvest_Gather_screen", "MineralField")

    def wants_scv(self, goal: int) -> bool:
        due = self.since(UnitType.SCV) > _SCV_LOOPS - 32 and self.built[UnitType.SCV] < goal
        return due and self.seat.player["food_used"] < self.seat.player["food_cap"]


def collect_minerals_and_gas(seat: Seat) -> Moves:
    """Trains SCVs without pause, fills the near fields, and then takes both near geysers."""
    base = _Base(seat)
    yield from base.employ_idle_workers()
    yield seat.aim("select_point", "CommandCenter")
    yield seat.aim("Rally_Workers_screen", "MineralField")
    pumpers = 0
    while True:
        refineries = base.built[UnitType.Refinery]
        if seat.player["idle_worker_count"]:
            yield from base.employ_idle_workers()
        elif base.wants_scv(goal=20) and base.affords(_PRICE_OF_UNIT):
            yield from base.train(UnitType.SCV, UnitType.CommandCenter)
        elif base.spare_supply() <= 2 and base.affords(_PRICE_OF_DEPOT):
            yield from base.build(UnitType.SupplyDepot)
        elif pumpers < 2 * refineries and base.since(UnitType.Refinery) > 800:
            yield from base.select_miner()
            yield seat.aim("Harvest_Gather_screen", "Refinery")
            pumpers += 1
        elif (
            refineries < 2
            and pumpers == 2 * refineries
            and seat.player["food_workers"] >= 17 + 3 * refineries
            and base.affords(_PRICE_OF_REFINERY)
        ):
            yield from base.build(UnitType.Refinery, "VespeneGeyser")
        else:
            yield None


def build_marines(seat: Seat) -> Moves:
    """Fills the fields, adds Barracks as money piles up, and keeps them all busy."""
    base = _Base(seat)
    assert seat.minigame.loops
    while True:
        barracks, loops_left = base.built[UnitType.Barracks], seat.minigame.loops - seat.game_loop
        in_queue = base.built[UnitType.Marine] - seat.player["army_count"]
        ready = barracks - (base.since(UnitType.Barracks) < 1040)
        short_of_supply = base.spare_supply() <= 2 + 1.5 * barracks and loops_left > 1000
        if seat.player["idle_worker_count"]:
            yield from base.employ_idle_workers()
        elif base.wants_scv(goal=10) and base.affords(_PRICE_OF_UNIT):
            yield from base.train(UnitType.SCV, UnitType.CommandCenter)
        elif short_of_supply and base.can_order(UnitType.SupplyDepot):
            yield from base.build(UnitType.SupplyDepot) if base.affords(_PRICE_OF_DEPOT) else [None]
        elif (
            barracks < 7
            and seat.player["food_cap"] > _COMMAND_CENTER_SUPPLY
            and base.affords(_PRICE_OF_BARRACKS)
            and base.can_order(UnitType.Barracks)
        ):
            yield from base.build(UnitType.Barracks)
        elif in_queue <= ready and ready and base.affords(_PRICE_OF_UNIT):
            yield from base.train(UnitType.Marine, UnitType.Barracks)
        else:
            yield None
