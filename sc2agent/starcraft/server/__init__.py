"""The simulator behind the game's websocket API. Translation only: the rules are in `sim`.

It listens on loopback only, ends with the program that started it, and prints each finished
episode's score after `[simulator]`. It knows a minigame by its file's name.
- Served: the minigames and maps' TOML files; feature layers at any resolution; feature units and
  raw units; spatial, selection and raw actions; seeds; any `step_mul`; a bot among the players,
  which does nothing; PySC2's viewer.
- Refused, with a message: other maps, RGB, a second agent, observers, realtime, playing replays,
  cropping to the playable area, `disable_fog` where there is fog, debug commands, queries and quick
  saves.
- Answered with a notice: saving a replay, which PySC2's launcher does by default. The file holds
  only the notice. An ability that is not simulated gets `NotSupported`.
- Left empty: alerts, action errors, raw effects, raw terrain and visibility grids, weapon data, and
  score details other than resources collected and spent. Raw commands do not change the selection.

The tests run PySC2's own `ping_test`, `step_mul_override_test` and `easy_scripted_test` against it.
"""

from sc2agent.core.optional import require
from sc2agent.starcraft.game.repair import repair_pysc2

require("pysc2", "The stand-in for StarCraft II")
repair_pysc2()
