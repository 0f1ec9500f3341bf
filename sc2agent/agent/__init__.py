"""keras-rl's face on the loop: agents, memories, callbacks and per-step hooks."""
