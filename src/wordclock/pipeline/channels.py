"""Recordings with a speaker on each channel."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from wordclock.audio.bleed import Voices
from wordclock.audio.recording import Decoded, Source
from wordclock.audio.spool import Spool, open_spool
from wordclock.pipeline.merging import merged
from wordclock.transcript import Segment, Transcript

Work = Callable[[Source], Transcript]


def speaker_of(channel: int, speakers: Sequence[str] = ()) -> str:
    """The name that was given for a channel, or else one made from its number."""
    return speakers[channel] if channel < len(speakers) else f"Speaker {channel + 1}"


def on_channel(transcript: Transcript, channel: int | None, speakers: Sequence[str]) -> Transcript:
    """The transcript with every segment given to a channel and its speaker, if there is one."""
    return replace(transcript, segments=tuple(_on(channel, segment, speakers) for segment in transcript.segments))


def transcribe_channels(audio: Source, transcribe: Work, speakers: Sequence[str]) -> Transcript:
    """Transcribe each channel without the voices that bleed into it."""
    with open_spool(audio) as spool:
        voices = Voices(spool.blocks())
        channels = [channel for channel in range(spool.channels) if not voices.is_silent(channel)] or [0]
        return merged([on_channel(transcribe(_alone(spool, voices, n)), n, speakers) for n in channels], audio)


def align_channels(audio: Source, align: Work, speakers: Sequence[str]) -> Transcript:
    """Align one text with the mix, and give each word to the channel on which it was spoken."""
    with open_spool(audio) as spool:
        voices = Voices(spool.blocks())
        transcript = align(spool.part(spool.name))
    turns = (_on(channel, turn, speakers) for one in transcript.segments for channel, turn in _turns(one, voices))
    return replace(transcript, segments=tuple(turns), audio=audio)


def _alone(spool: Spool, voices: Voices, channel: int) -> Decoded:
    return Decoded(spool.name, spool.seconds, lambda: voices.alone(channel, spool.blocks(channel=channel)))


def _on(channel: int | None, segment: Segment, speakers: Sequence[str]) -> Segment:
    """A name that the text gave stays, unless the user names the channels."""
    if channel is None:
        return segment
    named = segment.speaker if segment.speaker and not speakers else speaker_of(channel, speakers)
    return replace(segment, speaker=named, channel=channel)


def _turns(segment: Segment, voices: Voices) -> Iterator[tuple[int | None, Segment]]:
    """A segment cut where its channel changes. A subtitle's cue stays whole, on the channel of most of its words.

    A word that was not heard goes with the one before it, and a segment of such words has no channel.
    """
    heard = {n: voices.loudest(word.start, word.end) for n, word in enumerate(segment.words) if word.heard}
    if segment.cue or not heard:
        yield Counter(heard.values()).most_common(1)[0][0] if heard else None, segment
        return
    channel = next(iter(heard.values()))
    owned = [(channel := heard.get(n, channel), word) for n, word in enumerate(segment.words)]
    for channel, run in groupby(owned, key=lambda pair: pair[0]):
        yield channel, replace(segment, words=tuple(word for _, word in run))
