"""Snake, Flappy Bird and Jet as Gymnasium environments."""
