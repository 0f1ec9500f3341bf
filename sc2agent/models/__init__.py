"""Q-networks: builders, input encoding and heads."""
