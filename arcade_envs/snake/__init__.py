"""Snake: rules, observations, art and a scripted baseline."""
