"""The observations, masks and orders of `interface=units`, over either engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from sc2agent.core.errors import UsageError, check_count, check_number
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.core.spaces import Counts
from sc2agent.starcraft.engine import PLAYER_FIELDS, Engine
from sc2agent.starcraft.minigames import MAP_SIZE, Minigame
from sc2agent.starcraft.sim.kinds import KINDS
from sc2agent.starcraft.units.cards import command_cards, mark_usable
from sc2agent.starcraft.units.fog import Blocks
from sc2agent.starcraft.units.menu import order_names, order_space, write_menu
from sc2agent.starcraft.units.orders import MARK, fill_masks, write_commands
from sc2agent.starcraft.units.record import COMMAND, new_scenes
from sc2agent.starcraft.units.table import BOUND, COLUMNS, fill_table
from sc2agent.starcraft.units.turns import seat_units

GAUGES = ("time_used", "free_supply")
LEFT_OUT = ("units_waiting", "units_left_out")
"""The units that could take an order but must wait for their turn, and those with no row."""

_MOST_ROWS = 512
_SUPPLY_SCALE = 8
_FOOD_USED, _FOOD_CAP = PLAYER_FIELDS.index("food_used"), PLAYER_FIELDS.index("food_cap")


class UnitInterface:
    """Call `look` whenever games have changed. The arguments are the options of `Minigames`."""

    def __init__(
        self,
        engine: Engine,
        minigame: Minigame,
        nb_units: int | None,
        nb_rows: int | None,
        orders: str | Sequence[str] | None,
        reach: float,
    ) -> None:
        if minigame.layout is None:
            raise UsageError(f"{minigame.name} has no interface=units. Use interface=screen.")
        layout, num_games = minigame.layout, engine.num_games
        nb_blocks, others = layout.blocks**2, layout.nb_rows - layout.nb_units
        nb_units = layout.nb_units if nb_units is None else nb_units
        nb_units = check_count("nb_units", nb_units, 1, _MOST_ROWS - others)
        nb_rows = nb_units + others if nb_rows is None else nb_rows
        nb_rows = check_count("nb_rows", nb_rows, nb_units + nb_blocks + 1, _MOST_ROWS)
        self.space = order_space(layout.orders if orders is None else orders, nb_units, nb_rows)
        self.names = order_names(self.space)
        self.menu = write_menu(self.space, check_number("reach", reach, 0.5, MAP_SIZE))
        offered = sum(1 << ability for ability in set(self.menu["ability"][1:].tolist()))
        self._cards = command_cards(minigame, offered)
        self._engine, self._timer = engine, minigame.loops or np.inf
        self._first_block = nb_rows - nb_blocks

        listed = minigame.unit_types
        self.type_names = ("empty", *(each.name for each in listed), "other", "ground")
        """What each value of "unit_type" stands for."""
        codes = {int(each): code for code, each in enumerate(listed, 1)}
        self._type_codes = np.array([codes.get(k.type, len(listed) + 1) for k in KINDS], np.uint8)
        types = spaces.MultiDiscrete(np.full(nb_rows, len(self.type_names)), np.uint8)
        types.nvec = types.nvec.astype(np.int64)  # Other libraries sum it, and bytes overflow.
        self.observation_space = spaces.Dict(
            units=spaces.Box(-BOUND, BOUND, (nb_rows, len(COLUMNS)), np.float32),
            unit_type=types,
            player=Counts((len(PLAYER_FIELDS),)),
            gauges=spaces.Box(-BOUND, BOUND, (len(GAUGES),), np.float32),
            left_out=Counts((len(LEFT_OUT),)),
        )

        nb_bytes = 2 * num_games * (4 * nb_rows * len(COLUMNS) + nb_units * len(self.menu))
        check_fits_in_memory("One observation of all games", nb_bytes, "Use fewer games or rows.")
        self._table = np.zeros((num_games, nb_rows, len(COLUMNS)), np.float32)
        self._types = np.zeros((num_games, nb_rows), np.uint8)
        self._left_out = np.zeros((num_games, len(LEFT_OUT)), np.int32)
        self._masks = np.zeros((num_games, nb_units, len(self.menu)), bool)
        self._masks[..., 0] = True
        self.marks = np.zeros((num_games, nb_rows), MARK)
        self._seats = np.zeros((num_games, self._first_block), np.int64)
        self._scenes = new_scenes(minigame, num_games)
        self._blocks = None
        if nb_blocks:
            self._blocks = Blocks(minigame.playable, layout.blocks, engine.interface.minimap)
            blocks = self.marks[:, self._first_block :]
            blocks["x"], blocks["y"] = self._blocks.centres.T
            self._types[:, self._first_block :] = self.type_names.index("ground")

    def look(self, which: Flags) -> None:
        engine, scenes, seats, end = self._engine, self._scenes, self._seats, self._first_block
        engine.read_units(scenes, which)
        turns = engine.status.game_loop // engine.interface.step_mul
        mark_usable(scenes, which, self._cards, engine.status.player)
        seat_units(scenes, which, turns, self.space.nb_units, seats, self._left_out)
        fill_table(scenes, which, seats, self._type_codes, self._table, self._types)
        fill_masks(scenes, which, seats, self.menu, self.marks, self._masks)
        if self._blocks:
            self._table[which, end:] = self._blocks.rows(engine)[which]

    def commands(self, actions: ArrayLike) -> NDArray[Any]:
        """A `COMMAND` for each game and unit."""
        commands = np.zeros(self._masks.shape[:2], COMMAND)
        actions = np.ascontiguousarray(actions, np.int64)
        if actions.shape != commands.shape:
            raise UsageError(f"Orders must have shape {commands.shape}, not {actions.shape}.")
        write_commands(self._scenes, actions, self._masks, self.menu, self.marks, commands)
        return commands

    def play(self, actions: Actions, active: Flags) -> Flags:
        """Runs one step. Returns the games that broke."""
        self._engine.step_units(self.commands(actions), active)
        self.look(active)
        return self._engine.status.broken & active

    def observe(self) -> dict[str, NDArray[Any]]:
        status = self._engine.status
        gauges = np.empty((len(self._table), len(GAUGES)), np.float32)
        gauges[:, 0] = status.game_loop / self._timer
        cap, used = status.player[:, _FOOD_CAP], status.player[:, _FOOD_USED]
        gauges[:, 1] = np.maximum(cap - used, 0) / _SUPPLY_SCALE
        return {
            "units": self._table.copy(),
            "unit_type": self._types.copy(),
            "player": status.player.copy(),
            "gauges": np.minimum(gauges, BOUND, out=gauges),
            "left_out": self._left_out.copy(),
        }

    def masks(self) -> Flags:
        return self._masks.copy()

    def info_arrays(self) -> dict[str, NDArray[Any]]:
        return dict(zip(LEFT_OUT, self._left_out.T.copy(), strict=True))

    def state_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "table": self._table,
            "table_types": self._types,
            "table_left_out": self._left_out,
            "table_masks": self._masks,
            "table_marks": self.marks.view(np.uint8),
        }
