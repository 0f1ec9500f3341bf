"""The simulator behind the game's websocket API. Translation only: the rules are in `sim`."""

from sc2agent.core.optional import require
from sc2agent.starcraft.game.repair import repair_pysc2

require("pysc2", "The stand-in for StarCraft II")
repair_pysc2()
