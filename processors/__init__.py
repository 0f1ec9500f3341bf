"""Processors: what stands between a game and the agent."""
