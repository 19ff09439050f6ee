"""`align` from end to end, on speech whose true times are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checks import assert_near, assert_true_times, times, valid
from media import encode, sphere
from speech import RATE, STORY, Sound, music, pink_noise, read, say, silence
from wordclock import load, read_script

RECIPE = "Whisk two eggs with sugar and butter, fold in the flour, then bake for twenty minutes until golden."


@pytest.fixture
def align(engine):
    def run(sound, text=None):
        return valid(engine.align(sound.audio, text or sound.text), text or sound.text)

    return run


def spans(transcript):
    return [(span.start, span.end) for span in transcript.untranscribed]


def unheard(transcript):
    return [word.text.strip() for word in transcript.words if not word.heard]


@pytest.mark.parametrize("voice", ["slt", "rms", "awb"])
def test_plain_reading(align, voice):
    sound = read(STORY[:3], voice)
    result = align(sound)
    assert_true_times(times(result), sound.times)
    assert [segment.text.strip() for segment in result.segments] == list(STORY[:3])
    assert not result.untranscribed
    assert [phone.phone for phone in result.words[1].phones] == ["S", "M", "AO", "L"]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("It cost $43,000 on channel 11.", "it|cost|forty three thousand dollars|on|channel|eleven"),
        ("Since 1984 prices rose 2.5%.", "since|nineteen eighty four|prices|rose|two point five percent"),
        ("Come May 3rd at 10:30 sharp", "come|may|third|at|ten thirty|sharp"),
        ("Dr. Smith & sons left 42 Baker St. today", "doctor|smith|and|sons|left|forty two|baker|street|today"),
        ("Write to sam@example.com soon", "write|to|sam at example dot com|soon"),
        ("Order KB20417 shipped", "order|kay bee two zero four one seven|shipped"),
        ("Zorblat bought fortytwo kumquats", "zorblat|bought|forty two|kumquats"),
        ("The naïve café folks don’t mind", "the|naive|cafe|folks|don't|mind"),
    ],
)
def test_a_written_word_spans_all_that_is_said_for_it(align, text, spoken):
    sound = say(spoken.replace("|", " "))
    edges = np.cumsum([0, *(len(part.split()) for part in spoken.split("|"))])
    true = np.array(sound.times)
    result = align(sound, text)
    assert [word.text.strip() for word in result.words] == text.split()
    assert_near(times(result), np.column_stack([true[edges[:-1], 0], true[edges[1:] - 1, 1]]), 0.1)


@pytest.mark.parametrize(("noise", "text"), [(0, "Yes. That is right."), (0.002, "yes that is right")])
def test_a_pause_belongs_to_no_word(align, noise, text):
    sound = say("Yes.") + silence(2) + say("That is right.")
    result = align(replace(sound, samples=sound.samples + pink_noise(sound.seconds, noise).samples), text)
    assert_near(times(result).ravel()[1:3], np.ravel(sound.times)[1:3], 0.06)


@pytest.mark.parametrize("lead", [silence(13), music(20)], ids=["silence", "music"])
def test_the_first_word_does_not_take_the_lead_in(align, lead):
    sound = lead + say(STORY[0])
    assert_true_times(times(align(sound)), sound.times)


def test_every_word_of_fast_speech_has_a_length(align):
    assert not unheard(align(say("I want to go to a shop", stretch=0.65)))


def test_long_gaps_only_shift_the_times(align):
    first, second, third = map(say, STORY[:3])
    offsets = np.cumsum([0, first.seconds + 10, second.seconds + 40])
    alone = [times(align(part)) + offset for part, offset in zip((first, second, third), offsets, strict=True)]
    assert_near(times(align(first + silence(10) + second + silence(40) + third)), np.concatenate(alone), 0.03)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".wav", {"rate": 11025}),
        (".mp3", {"rate": 11025, "b": "16k", "compression_level": "9"}),
        (".m4a", {"rate": 11025, "aac_coder": "fast"}),
        (".ogg", {"compression_level": "0"}),
    ],
    ids=["wav", "mp3", "aac", "opus"],
)
def test_times_do_not_drift_in_25_minutes(engine, align, tmp_path, suffix, options):
    phrase = say(STORY[0])
    path = encode(tmp_path / f"long{suffix}", (silence(1500) + phrase + silence(1)).samples, **options)
    shifts = (times(engine.align(path, phrase.text)) - times(align(phrase)) - 1500).ravel()
    assert_near(shifts[[0, -1]], 0, 0.05)
    assert np.abs(shifts).mean() < 0.015  # Not each edge: a codec that cuts off an "s" moves that one, with no drift.


def test_text_for_only_the_middle_of_a_reading(align):
    before, middle, after = read(STORY[:8]), read(STORY[8:12]), read(STORY[12:])
    sound = Sound(before.samples) + middle + Sound(after.samples)
    result = align(sound)
    assert_true_times(times(result), sound.times)
    missed = np.array(spans(result))
    for word in np.concatenate([before.times, np.add(after.times, before.seconds + middle.seconds)]):
        assert ((missed[:, 0] < word.mean()) & (word.mean() < missed[:, 1])).any()


def test_minutes_of_speech_with_gaps_missing_text_and_surplus_text(align):
    opening = music(15) + read(STORY[:12]) + silence(45) + read(STORY[12:18], "rms")
    aside = Sound(read(STORY[18:], "awb").samples)
    closing = read(STORY[:9], "awb") + pink_noise(70, 0.003) + read(STORY[9:], "slt")
    sound = opening + aside + closing
    parts = ["Chapter One", opening.text, read(STORY[:9], "awb").text, RECIPE, " ".join(STORY[9:]), *[RECIPE] * 30]
    spoken = np.repeat([False, True, True, False, True, *[False] * 30], [len(part.split()) for part in parts])
    result = align(sound, "\n\n".join(parts))
    assert [word.heard for word in result.words] == spoken.tolist()
    assert_true_times(times(result)[spoken], sound.times)
    missed = np.array(spans(result))
    assert_near([missed.min(), missed.max()], [opening.seconds, opening.seconds + aside.seconds], 0.5)


@pytest.mark.parametrize("sentences", [2, 20])
def test_the_wrong_text_does_not_match(align, sentences):
    assert not align(read(STORY[:sentences]), RECIPE).matches_audio


def test_changed_and_added_words_are_doubted(align):
    sound = say("the small red boat sank")
    result = align(sound, "the small green boat sank quickly")
    doubted = sorted(result.words, key=lambda word: word.probability)[:2]
    assert {word.text for word in doubted} == {" green", " quickly"}
    assert_true_times(times(result)[[0, 1, 3, 4]], np.array(sound.times)[[0, 1, 3, 4]])


def test_a_heading_and_a_note_that_nobody_says(align):
    sound = read(STORY[:2])
    result = align(sound, f"INTRODUCTION\n\n{STORY[0]} [laughter] {STORY[1]}")
    assert unheard(result) == ["INTRODUCTION", "[laughter]"]
    assert_true_times(times(result)[[word.heard for word in result.words]], sound.times)


def test_fillers_that_the_text_leaves_out(align):
    sound = say("the boat, um, sank near, uh, the wall")
    assert_true_times(times(align(sound, "the boat sank near the wall")), np.delete(sound.times, [2, 5], axis=0))


def test_punctuation_takes_no_time(align):
    sound = say("Wait, she said, really?")
    assert_near(times(align(sound, '"Wait," she said — really?')), times(align(sound, "wait she said really")), 0)


def test_subtitles_are_retimed_with_their_cues_and_tags(engine, tmp_path):
    def cues(sound):
        path = tmp_path / "cues.srt"
        engine.align(sound.audio, read_script(path)).save(path)
        blocks = [block.split("\n") for block in path.read_text().strip().split("\n\n")]
        assert [block[2:] for block in blocks] == [[line] for line in lines]
        clocks = [[clock.replace(",", ".").split(":") for clock in block[1].split(" --> ")] for block in blocks]
        return np.array(clocks, float) @ [3600, 60, 1]

    lines = [*STORY[:4], f"<i>{STORY[4]}</i>", STORY[5]]
    blocks = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{line}\n\n" for n, line in enumerate(lines, 1))
    (tmp_path / "cues.srt").write_text("".join(blocks))
    before = cues(read(STORY[:6]))
    assert_near(cues(read(STORY[:3]) + music(20) + read(STORY[3:6])) - before, [[0, 0]] * 3 + [[20, 20]] * 3, 0.03)


@pytest.mark.parametrize(("delay", "lost"), [(4.9, (0, 0)), (0, (10, 12))], ids=["late", "gap"])
def test_times_are_on_the_players_clock(engine, align, tmp_path, delay, lost):
    phrase = say(STORY[0])
    path = encode(tmp_path / "film.mp4", (silence(20 - delay) + phrase).samples, delay=delay, lost=lost, video=25)
    assert_near(times(valid(engine.align(path, phrase.text))), times(align(phrase)) + 20, 0.03)


RECORDINGS = {
    **{f"{rate}.wav": lambda path, x, rate=rate: encode(path, x, rate=rate) for rate in (8000, 22050, 44100, 96000)},
    **{f"plain.{suffix}": encode for suffix in ("mp3", "m4a", "mp4", "mkv", "webm", "ogg", "flac")},
    "plain.sph": sphere,
    "one-side.wav": lambda path, x: encode(path, [0 * x, x]),
    "opposed.wav": lambda path, x: encode(path, [x, -x]),
    "surround.wav": lambda path, x: encode(path, np.outer(np.eye(6)[2], x)),
    "24-bit.wav": lambda path, x: encode(path, x, codec="pcm_s24le"),
    "float.wav": lambda path, x: encode(path, x, codec="pcm_f32le"),
    "quiet.wav": lambda path, x: encode(path, x / 100),
    "clipped.wav": lambda path, x: encode(path, (x * 8).clip(-1, 1)),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_any_recording_gives_the_times_of_the_clean_one(engine, align, tmp_path, name):
    sound = say(STORY[0])
    result = valid(engine.align(RECORDINGS[name](tmp_path / name, sound.samples), sound.text))
    assert_near(times(result), times(align(sound)), 0.03)


@pytest.mark.parametrize(
    ("encoding", "joint", "case"),
    [("utf-8-sig", " ", str), ("utf-8", "\r\n", str), ("utf-16", "\r\n", str), ("utf-8", "\n\n \n", str.upper)],
)
def test_text_as_people_save_it(engine, align, tmp_path, encoding, joint, case):
    sound = read(STORY[:2])
    (path := tmp_path / "a.txt").write_bytes(case(joint.join([*STORY[:2], ""])).encode(encoding))
    assert_near(times(engine.align(sound.audio, read_script(path))), times(align(sound)), 0)


ODDITIES = ["$5", "1,000.5", "3rd", "A.B.", "-", "—", "...", "[music]", "<i>", '"', "'", "é", "好", "😀", "x_y", "9:99"]
pieces = st.sampled_from([*STORY[0].split(), *ODDITIES])
pieces |= st.text(st.characters(max_codepoint=0x24F), max_size=6)
texts = st.lists(st.tuples(pieces, st.sampled_from([" ", " ", "", "\n", "\t ", "\u00a0"])).map("".join), max_size=12)


@settings(max_examples=150)
@given(texts, texts, st.integers(0, 2 * RATE), st.integers(160, 3 * RATE))
def test_any_text_on_any_cut_of_speech_gives_a_valid_result(engine, tmp_path_factory, before, after, start, length):
    text, samples = "".join([*before, " red boat ", *after]), say(STORY[0]).samples[start : start + length]
    result = valid(engine.align((samples, RATE), text, "en"), text)
    assert result.duration == round(len(samples) / RATE, 3)
    result.save(path := tmp_path_factory.getbasetemp() / "result.json")
    assert load(path) == result
