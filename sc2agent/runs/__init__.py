"""Runs: their settings, folder, checkpoints, curves and evaluation."""
