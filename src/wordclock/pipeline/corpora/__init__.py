"""Runs over many recordings: planning them, writing their results, and going on after a kill."""
