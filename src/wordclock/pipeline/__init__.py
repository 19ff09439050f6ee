"""From recordings to transcripts: windows, choosing models, and runs over many files."""
