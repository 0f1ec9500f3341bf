"""Reports that compare runs. They read only a run's text files, and need no Keras.

A game has its own charts, and so has each engine, each version of the simulator's rules, and each
choice of options that changes the rules. A built-in game's observation, rewards and action set do
not split it, but any option of another environment does. A variant is the runs whose settings
differ only in the seed, in how often they log or save, or in how the real game is run.

A point of a training curve is the mean over the last 5% of the curve, or the last 10 games if that
is more, and a variant's curve ends with its shortest run. Evaluation curves come from TensorBoard's
files, and are left out if no run was evaluated twice. Time is by the wall clock from the first
step. It includes evaluations and checkpoints, and leaves out the time between a stop and a resume.

Runs that are not whole:
- One that is unfinished, or was continued since it last ended, is marked and has no final score.
- One with no results.json has curves only. Repeating its command adds the scores without training.
- One with no clock.csv from step 0 is left out of the curves by time.
- One with the same settings and seed as another is listed, and counted once.
- One that is unreadable is named with the cause. The command fails only if no run is left.

An episodes.csv saved from a spreadsheet reads the same, sorted or not, if it is UTF-8 with commas
and plain numbers.
"""
