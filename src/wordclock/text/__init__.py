"""Written words, their spoken forms and their pronunciations."""
