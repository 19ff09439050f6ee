"""A piece of a recording, as recognisers and timers take it."""

from dataclasses import dataclass

from wordclock.audio.grid import HOP, Floats


@dataclass(frozen=True, slots=True)
class Window:
    """Audio that starts at `first_frame` of its recording, with the phone-state scores of its frames."""

    first_frame: int
    samples: Floats
    scores: Floats

    def part(self, start: int, end: int | None = None) -> "Window":
        return Window(self.first_frame + start, self.samples[start * HOP : end and end * HOP], self.scores[start:end])
