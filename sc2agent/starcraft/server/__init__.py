"""The simulator behind the game's websocket API. Translation only: the rules are in `sim`."""

from sc2agent.starcraft.game.repair import repair_pysc2

repair_pysc2()
