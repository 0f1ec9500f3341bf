"""StarCraft II minigames."""
