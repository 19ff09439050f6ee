"""`transfer`, between edits and takes of synthesised speech."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import wordclock
from checks import assert_near, assert_true_times, times, valid
from media import encode
from speech import RATE, STORY, Sound, music, pink_noise, read, say, silence
from wordclock import SAMPLE, InputError, InputWarning, Segment, Transcript, Word
from wordclock.formats import FORMATS
from wordclock.pipeline.matching import takes


def timed(sound):
    texts = [f" {text}" if n else text for n, text in enumerate(sound.text.split())]
    words = tuple(Word(text, round(a, 3), round(b, 3)) for text, (a, b) in zip(texts, sound.times, strict=True))
    return Transcript((Segment(words),), "en", round(sound.seconds, 3))


def carried(old, new):
    return valid(wordclock.transfer(timed(old), old.audio, new.audio), old.text)


def heard(transcript):
    return [word.heard for word in transcript.words]


@pytest.fixture(scope="module")
def story():
    return read(STORY[:4])


def test_the_same_recording_changes_nothing(story):
    assert carried(story, story) == timed(story)


def test_a_new_lead_in_another_level_and_another_codec(story, tmp_path):
    new = music(4) + silence(0.333) + story.scaled(-20)
    path = encode(tmp_path / "new.ogg", new.samples, b="16k")
    result = valid(wordclock.transfer(timed(story), story.audio, path), story.text)
    assert_near(times(result), new.times, 0.02)
    assert (result.audio, result.language, result.duration) == (path, "en", pytest.approx(new.seconds, abs=0.03))


def test_music_under_the_speech(story):
    assert_near(
        times(carried(story, Sound(story.samples + music(20).samples[: len(story.samples)] / 2))), story.times, 0.04
    )


@pytest.mark.parametrize(("voice", "stretch"), [("slt", 0.75), ("slt", 1.5), ("rms", 1), ("awb", 1.2)])
def test_another_tempo_or_speaker_with_other_pauses(story, voice, stretch):
    new = sum((say(sentence, voice, stretch) + silence(n) for n, sentence in enumerate(STORY[:4])), silence(0))
    assert_true_times(times(carried(story, new)), new.times)


@pytest.mark.parametrize("gone", [[0], [1, 2], [3]], ids=["first", "middle", "last"])
def test_sentences_that_are_cut_out_are_not_heard(story, gone):
    new = read([sentence for n, sentence in enumerate(STORY[:4]) if n not in gone])
    result = carried(story, new)
    assert heard(result) == [n not in gone for n, sentence in enumerate(STORY[:4]) for _ in sentence.split()]
    assert_near(times(result)[heard(result)], new.times, 0.02)
    assert not result.untranscribed


@pytest.mark.parametrize("gone", [2, 10, 12, 20])
def test_one_word_that_is_cut_out_is_not_heard(story, gone):
    start, end = story.times[gone]
    result = carried(story, Sound(np.delete(story.samples, slice(round(start * RATE), round(end * RATE)))))
    assert np.flatnonzero(np.logical_not(heard(result))).tolist() == [gone]
    expected = [*story.times[:gone], *np.subtract(story.times[gone + 1 :], end - start)]
    assert_near(times(result)[heard(result)], expected, 0.05)


@pytest.mark.parametrize("replaced", [0, 1])
def test_speech_that_is_put_in_is_untranscribed(story, replaced):
    before, added, after = read(STORY[:2]), read(STORY[10:12]), read(STORY[2 + replaced : 4])
    new = before + added + after
    result, last = carried(story, new), len(before.times) + len(added.times)
    assert_near(times(result)[heard(result)], before.times + new.times[last:], 0.02)
    edges = result.untranscribed[0].start, result.untranscribed[-1].end
    assert_near(edges, (new.times[len(before.times)][0], new.times[last - 1][1]), 0.1)


def test_a_word_never_takes_in_speech_that_was_put_into_it(story):
    start, end = story.times[10]
    at, added = round((0.25 * start + 0.75 * end) * RATE), say(STORY[10])
    result = carried(story, Sound(np.insert(story.samples, at, added.samples)))
    assert_near(times(result)[10], (start, at / RATE), 0.05)
    assert result.untranscribed


def test_a_word_that_took_in_a_pause_outlives_the_pause():
    old, new = say("Yes.") + silence(3) + say(STORY[0]), say("Yes.") + say(STORY[0])
    result = carried(replace(old, times=((old.times[0][0], old.times[1][0]), *old.times[1:])), new)
    assert all(heard(result))
    assert_near(times(result)[:, 0], np.array(new.times)[:, 0], 0.02)


def test_a_single_word_is_carried():
    new = silence(1) + say("yes", "rms")
    assert_near(times(carried(say("yes"), new)), new.times, 0.15)


def test_sound_that_is_not_speech_carries_times_too():
    tune = replace(music(6), text="la la la", times=((1.0, 1.4), (2.5, 3.0), (4.0, 4.75)))
    new = pink_noise(2.2) + tune
    assert_near(times(carried(tune, new)), new.times, 0.02)


def test_nothing_is_heard_in_unrelated_audio(story):
    for other in (read(STORY[8:14]), silence(5), silence(0.01), pink_noise(5), music(5)):
        assert not any(heard(carried(story, other)))


def test_phones_cues_speakers_and_unheard_words_are_kept(engine, tmp_path):
    cues = (
        f"1\n00:00:00,000 --> 00:00:02,000\n<i>{STORY[0]}</i>\n",
        f"2\n00:00:03,000 --> 00:00:05,000\n[laughs] {STORY[1]}\n",
    )
    (tmp_path / "a.srt").write_text("\n".join(cues))
    old, new = read(STORY[:2]), silence(2) + say(STORY[0], stretch=1.2) + say(STORY[1], stretch=1.2)
    script = wordclock.read_script(tmp_path / "a.srt")
    aligned, expected = engine.align(old.audio, script), engine.align(new.audio, script)
    aligned = replace(
        aligned, segments=tuple(replace(s, speaker=n) for s, n in zip(aligned.segments, "AB", strict=True))
    )
    result = valid(wordclock.transfer(aligned, old.audio, new.audio), aligned.text)
    assert [(s.cue, s.speaker) for s in result.segments] == [(s.cue, s.speaker) for s in aligned.segments]
    assert heard(result) == heard(aligned) != [True] * len(aligned.words)
    phones = [[phone for word in one.words for phone in word.phones] for one in (result, aligned, expected)]
    assert [phone.phone for phone in phones[0]] == [phone.phone for phone in phones[1]]
    assert np.median([min(abs(one.end - other.end) for other in phones[2]) for one in phones[0]]) < 0.01


def test_speakers_may_talk_over_one_another():
    first, second = say(STORY[0]), silence(1) + say(STORY[1], "rms")
    both = Sound(second.samples + np.pad(first.samples, (0, len(second.samples) - len(first.samples))))
    segments = tuple(replace(timed(one).segments[0], speaker=name) for one, name in ((first, "A"), (second, "B")))
    result = wordclock.transfer(Transcript(segments, "en", both.seconds), both.audio, (silence(3) + both).audio)
    assert_near(times(result), np.add(first.times + second.times, 3), 0.02)
    assert not result.untranscribed


def test_another_tools_words_get_a_length_and_an_order(tmp_path):
    spans = [(0.2, 0.6), (0.55, 0.9), (0.9, 0.9), (0.9, 1.3)]
    words = [{"word": f"w{n}", "start": start, "end": end} for n, (start, end) in enumerate(spans)]
    (tmp_path / "a.json").write_text(json.dumps({"segments": [{"text": "w0 w1 w2 w3", "words": words}]}))
    result = valid(wordclock.transfer(tmp_path / "a.json", SAMPLE, SAMPLE), "w0 w1 w2 w3")
    assert_near(times(result), [(0.2, 0.6), (0.6, 0.9), (0.9, 0.901), (0.901, 1.3)], 0)


def test_the_wrong_first_recording_is_noticed(story):
    with pytest.raises(InputError, match="but the words go on to"):
        wordclock.transfer(timed(story), read(STORY[:2]).audio, story.audio)
    with pytest.warns(InputWarning, match="but the words were timed on"):
        wordclock.transfer(timed(story), (silence(3) + story).audio, story.audio)


def test_a_recording_past_the_limit_is_refused(story, monkeypatch):
    monkeypatch.setattr(takes, "MAX_HOURS", 0.001)
    with pytest.raises(InputError, match="longer than the limit"):
        carried(story, story)


@pytest.fixture
def files(command, story):
    timed(story).save("old.json")
    encode(Path("old.wav"), story.samples)
    return "old.json", "old.wav"


def test_results_get_the_new_recordings_name(command, files, story):
    encode(Path("new.m4a"), (silence(2) + story).samples)
    assert command("transfer", *files, "new.m4a", "-f", "all", "-o", "out", "-q") == (0, "", [])
    assert {path.name for path in Path("out").iterdir()} == {f"new{one.extension}" for one in FORMATS.values()}
    assert_near(times(wordclock.load("out/new.json")), np.add(story.times, 2), 0.02)


def test_an_input_is_never_overwritten_and_unrelated_audio_gives_status_3(command, files):
    before = Path("old.json").read_bytes()
    encode(Path("old.flac"), read(STORY[8:10]).samples)
    status, _, errors = command("transfer", *files, "old.flac", "-q")
    assert (status, len(errors), Path("old.json").read_bytes()) == (3, 1, before)
    assert not any(heard(wordclock.load("old_aligned.json")))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["old.json", "old.wav", "gone.wav"], 1, "gone.wav: No such file"),
        (["old.wav", "old.json", "old.wav"], 1, "old.wav: not UTF-8"),
        (["old.json", "old.wav", "old.wav", "-f", "nemo"], 2, "is for a corpus"),
        (["old.json", "old.wav", "old.wav", "-o", "old.wav"], 2, "is a file"),
    ],
)
def test_a_failure_is_one_line(command, files, arguments, status, cause):
    outcome = command("transfer", *arguments, "-q")
    assert (outcome.status, [cause in line for line in outcome.errors]) == (status, [True])
