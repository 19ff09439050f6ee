"""Passing a recording through an `hmm` network, with progress."""

from collections.abc import Iterator

from wordclock.audio.grid import Floats
from wordclock.audio.recording import Recording
from wordclock.progress import Progress
from wordclock.timers.hmm.scorer import Scorer

Chunks = Iterator[tuple[Floats, Floats]]  # Samples, each with their scores.


def scored(recording: Recording, scorer: Scorer, threads: int, progress: Progress, activity: str) -> Chunks:
    with progress.task(f"{activity} {recording.name}") as report:
        for chunk in scorer.stream(recording, threads):
            yield chunk
            report(recording.seconds, recording.expected_seconds)
