"""Training `hmm` timers: a network for English, or Gaussian mixtures for any language."""
