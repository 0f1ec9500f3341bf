"""Runs: from settings to a trained agent in a folder, and from that folder to a player."""
