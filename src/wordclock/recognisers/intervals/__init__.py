"""The interval model: Whisper writes the words, and an adapter with a pointer head writes the intervals."""
