"""DQN agents with keras-rl's interface."""

import sc2agent.starcraft  # noqa: F401
