"""Alignment methods as functions on arrays. They know no model, text or file."""
