"""keras-rl's face on the loop: agents, memories, callbacks and per-step hooks.

docs/keras-rl.md lists the differences from keras-rl2 that change what is learned. The others are:
- Step counters do not wrap at 32,768, and in `test`, `agent.step` keeps the count of training.
- An episode ends with no extra, unlogged update, unless a user's `backward` makes it.
- Boltzmann's `clip` bounds Q / tau relative to the best action, so large values do not tie.
- BoltzmannGumbelQPolicy is greedy in `test`, where keras-rl2's fails.
- Metrics such as `mae` compare the target with the Q-value of the action taken.
- `memory_interval` stores every frame and learns from fewer, so windows hold adjacent frames.
- Replay draws with replacement. In `fit` the newest transition can be drawn only a step later.
- `target_model_update=0` is refused. A soft update follows the gradient step, and does not race it.
- `stop_training`, and `test` in a callback, both work.
- Keras's TensorBoard callback gives curves against steps in its `log_dir`, and ignores its other
  options. FileLogger writes null for NaN, and `verbose=1` prints a line every `log_interval` steps.
- `save_weights` refuses an existing file without `overwrite=True`, and never asks on the terminal.
- WhiteningNormalizerProcessor stands still in tests, and is saved with the weights.
- `process_state_batch` gets a typed array for plain observations, and sees a final observation
  after `on_episode_end`.
- `forward` alone advances the window. NaN in an observation stops the run with an error.

An old-style game made by its id, or by the old `gym` package, loses the wrappers that `make` added
and keeps their time limit. A list of rewards goes to the processor's `process_reward`, and the
number that it returns is also the score.
"""
