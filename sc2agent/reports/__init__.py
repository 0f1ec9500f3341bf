"""Reports that compare runs. They read only a run's text files, and need no Keras."""
