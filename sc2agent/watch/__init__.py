"""Showing an agent and what it thinks: in a window, or as a GIF or MP4."""
