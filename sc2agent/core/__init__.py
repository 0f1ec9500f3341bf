"""What every other package builds on. It needs no Keras."""
