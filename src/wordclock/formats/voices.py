"""Who speaks, and where two speak at once."""

from collections.abc import Sequence

from wordclock.formats.spacing import one_line
from wordclock.transcript import Segment, Span, Transcript


def shown_names(transcript: Transcript) -> dict[str | None, str]:
    """The name to show for each speaker, in order of appearance. It is empty where there is nobody to tell apart."""
    speakers = dict.fromkeys(segment.speaker for segment in transcript.segments)
    return {speaker: one_line(speaker).strip() if speaker and len(speakers) > 1 else "" for speaker in speakers}


def speech_of(segment: Segment) -> Span | None:
    """From the first heard word to the last."""
    heard = [word for word in segment.words if word.heard]
    return Span(heard[0].start, heard[-1].end) if heard else None


def overlapped(segments: Sequence[Segment]) -> list[bool]:
    """For each segment, whether another is heard during it."""
    spans = sorted((span.start, span.end, i) for i, span in enumerate(map(speech_of, segments)) if span)
    flags = [False] * len(segments)
    reached, holder = 0.0, 0
    for start, end, index in spans:
        if start < reached:
            flags[index] = flags[holder] = True
        if end > reached:
            reached, holder = end, index
    return flags
