"""StarCraft II minigames as Gymnasium environments. Importing this registers their ids."""

import gymnasium

from sc2agent.starcraft.minigames import CUSTOM, CUSTOM_MAP, MINIGAMES

for _name in (*MINIGAMES, CUSTOM, CUSTOM_MAP.name):
    gymnasium.register(
        f"sc2/{_name}-v0",
        entry_point="sc2agent.starcraft.env:MinigameEnv",
        vector_entry_point="sc2agent.starcraft.env:MinigameVectorEnv",
        kwargs={"name": _name},
    )
