"""Flappy Bird: rules, observations, art and a scripted baseline."""
