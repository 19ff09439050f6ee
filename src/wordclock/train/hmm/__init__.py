"""Training `hmm` timers: Gaussian mixtures from a flat start, and networks that learn from a teacher."""
