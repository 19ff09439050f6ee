"""Training interval models, after arXiv 2608.24041."""
