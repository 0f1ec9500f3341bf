"""Replay: one store, two samplers, and windows, returns and sequences built when sampling."""
