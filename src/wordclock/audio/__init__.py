"""Decoding media, and the features that models read."""
