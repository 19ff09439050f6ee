"""A speaker on each channel."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from audio.rooms import interview

import wordclock
from checks import assert_true_times, plain, times, valid
from media import Pipe, encode
from speech import RATE, STORY, say, silence
from wordclock import SAMPLE, Segment, Span, Transcript, Word, load, read_script
from wordclock.pipeline.merging import merged

LINES = STORY[1], STORY[2], STORY[3]


@pytest.fixture(scope="module")
def turns():
    """Ann, Bo and Ann again: what each of them says, on one clock."""
    first, second, third = say(LINES[0]), say(LINES[1], "rms"), say(LINES[2])
    return first + silence(second.seconds) + third, silence(first.seconds) + second + silence(third.seconds)


def said(transcript):
    return [(segment.speaker, segment.channel, plain(segment.text)) for segment in transcript.segments]


def test_bleed_doubles_no_word(command, turns):
    encode(Path("a.flac"), interview(*(turn.samples for turn in turns), bleed=-10, echo=0.3))
    assert command("transcribe", "a.flac", "--speakers", "Ann, Bo", "-q", "-f", "json,nemo") == (0, "", [])
    result = valid(load("a.json"))
    assert said(result) == [("Ann", 0, plain(LINES[0])), ("Bo", 1, plain(LINES[1])), ("Ann", 0, plain(LINES[2]))]
    assert result.untranscribed == ()
    assert_true_times(times(result), sorted(turns[0].times + turns[1].times))
    rows = map(json.loads, Path("nemo.jsonl").read_text().splitlines())
    assert [(row["speaker"], row["channel"], plain(row["text"])) for row in rows] == said(result)


def test_people_who_talk_at_once_both_keep_their_words(engine):
    ann, bo = say(LINES[0]) + silence(2), silence(1) + say(LINES[1], "rms") + silence(2)
    audio = interview(ann.samples, bo.samples[: len(ann.samples)], bleed=-20), RATE
    result = engine.transcribe(audio, channels=True)
    assert said(result) == [("Speaker 1", 0, plain(LINES[0])), ("Speaker 2", 1, plain(LINES[1]))]
    assert result.audio is audio


@pytest.mark.parametrize(("gains", "channel"), [([1], 0), ([1, 1], 0), ([0, 1], 1)])
def test_one_voice_is_transcribed_once(engine, tmp_path, gains, channel):
    data = encode(tmp_path / "a.mp3", np.outer(gains, say(LINES[0]).samples)).read_bytes()
    assert said(engine.transcribe(Pipe(data), channels=True)) == [(f"Speaker {channel + 1}", channel, plain(LINES[0]))]


def test_silence_on_every_channel_has_no_words(engine):
    result = engine.transcribe((np.zeros((2, RATE)), RATE), channels=True)
    assert (result.words, result.duration) == ([], 1)


def test_one_text_is_kept_and_each_word_gets_its_channel(turns):
    text = "\t".join(LINES).lower().replace(".", "")
    audio = interview(*(turn.samples for turn in turns), bleed=-12, echo=0.2), RATE
    result = valid(wordclock.align(audio, text, speakers=("Ann",)), text)
    assert said(result) == [("Ann", 0, plain(LINES[0])), ("Speaker 2", 1, plain(LINES[1])), ("Ann", 0, plain(LINES[2]))]


def test_a_cue_stays_whole(engine, turns, tmp_path):
    (tmp_path / "a.srt").write_text(f"1\n00:00:00,000 --> 00:00:09,000\n{' '.join(LINES)}\n")
    audio = interview(*(turn.samples for turn in turns), bleed=-20), RATE
    (segment,) = engine.align(audio, read_script(tmp_path / "a.srt"), channels=True).segments
    assert (segment.channel, segment.cue.end) == (0, 9)


def test_merging_spaces_the_segments_and_lists_only_speech_that_no_word_covers():
    def spoken(speaker, missed, *words):
        segments = tuple(Segment((Word(*word),), speaker=speaker) for word in words)
        return Transcript(segments, "en", 9.0, (Span(*missed),))

    ann = spoken("Ann", (4, 7), ("Yes.", 1, 2), (" 好", 7, 7.5))
    bo = spoken("Bo", (6, 6.5), ("So?", 0, 1.5), (" Well.", 3, 5), (" 对", 8, 9))
    result = merged([ann, replace(bo, language="zh")], "source")
    assert (result.text, result.language, result.untranscribed) == ("So? Yes. Well.好对", "zh", (Span(5, 7),))
    assert all(a.start <= b.start for a, b in pairwise(result.segments))


@pytest.mark.parametrize("names", ["Ann,Ann", "Ann,"])
def test_speakers_need_names_of_their_own(command, names):
    status, _, (error,) = command("transcribe", SAMPLE, "--speakers", names)
    assert (status, "speakers" in error) == (2, True)
