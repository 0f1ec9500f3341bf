"""The real StarCraft II, through PySC2. Importing this package makes PySC2 importable."""

from sc2agent.starcraft.game.repair import repair_pysc2

repair_pysc2()
