"""Timers turn audio and words into timed words."""
