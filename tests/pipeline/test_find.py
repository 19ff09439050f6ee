"""`find`, on synthesised speech."""

import json
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import wordclock
from checks import assert_near, plain
from media import encode
from speech import RATE, STORY, foreign, music, pink_noise, read, say, silence
from wordclock import SAMPLE, InputError, OptionError
from wordclock.pipeline.matching.examples import Example
from wordclock.pipeline.matching.finding import search_sounds
from wordclock.pipeline.matching.matches import Search

NUMBERS = ("three", "six", "sixteen", "seven", "zero")


def places(sound, word):
    return [times for times, one in zip(sound.times, plain(sound.text), strict=True) if one == word]


def spans(matches):
    return sorted((match.start, match.end) for match in matches)


@pytest.fixture(scope="module")
def story():
    return read(STORY[:3]) + say("The fisherman was tired.", stretch=1.3) + music(2) + read(STORY[3:5])


@pytest.mark.parametrize("voice", ["slt", "rms"])
def test_a_word_is_found_best_first_in_any_voice_and_at_any_pace(story, voice):
    matches = wordclock.find((silence(2) + say("fisherman", voice) + silence(1)).audio, story.audio)
    assert_near(spans(matches[:2]), places(story, "fisherman"), 0.12)
    assert [match.score for match in matches] == sorted((match.score for match in matches), reverse=True)
    assert {match.label for match in matches} == {None}


def test_a_phrase_that_is_not_there_gives_nothing(story):
    query = say("purple bridges and potatoes").audio
    assert wordclock.find(query, story.audio) == wordclock.find(query, pink_noise(3).audio) == []
    assert len(wordclock.find(query, story.audio, min_score=0, top=3)) == 3


@pytest.mark.parametrize(
    ("language", "before", "word", "after"),
    [("de", "Heute fahren wir mit der", "Straßenbahn", "nach Hause"), ("cmn", "我们明天去", "图书馆", "看报纸")],
)
def test_other_languages_need_no_model_of_their_own(language, before, word, after):
    sound = foreign(before, language) + foreign(word, language) + foreign(after, language)
    assert_near(
        spans(wordclock.find(foreign(word, f"{language}+f3").audio, sound.audio, top=1)), [sound.times[1]], 0.15
    )


def random_sounds(rng, count):
    frames = rng.normal(size=(count, 16)).astype(np.float32)
    return frames / np.linalg.norm(frames, axis=1, keepdims=True)


@pytest.mark.parametrize("chunks", [1, 7, 100])
def test_the_seams_between_chunks_change_nothing(chunks):
    rng = np.random.default_rng(0)
    example, sounds = random_sounds(rng, 40), random_sounds(rng, 1500)
    starts = np.arange(0, 1460, 97)
    for start in starts:
        sounds[start : start + 40] = example
    found = [search_sounds([Example(None, example)], np.array_split(sounds, chunks), Search(top=n)) for n in (0, None)]
    assert_near(spans(found[0]), np.column_stack([starts, starts + 40]) / 100, 0)
    assert found[1] == found[0][:10]


@pytest.mark.parametrize("seed", range(5))
def test_matches_never_overlap(seed):
    rng = np.random.default_rng(seed)
    examples = [Example(str(count), random_sounds(rng, count)) for count in (1, 4, 9, 30)]
    matches = search_sounds(examples, np.array_split(random_sounds(rng, 600), 4), Search(min_score=0))
    assert len(matches) > 20
    assert all(a[0] < a[1] <= b[0] for a, b in pairwise([*spans(matches), (6, 6)]))


def test_memory_does_not_grow_with_the_recording():
    rng = np.random.default_rng(0)
    examples = [Example(None, random_sounds(rng, 50))]

    def peak(chunks):
        tracemalloc.start()
        search_sounds(examples, (random_sounds(rng, 2400) for _ in range(chunks)), Search())
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    search_sounds(examples, [random_sounds(rng, 2400)], Search())  # Loads the compiled search.
    assert peak(150) < 1.2 * peak(3)


@pytest.mark.parametrize("codebook", [None, 128])
def test_labelled_examples_recognise_another_speakers_words(codebook):
    examples = {word: [say(word, voice).audio for voice in ("rms", "awb")] for word in NUMBERS}
    sound = say("seven sixteen zero three six seven")
    matches = sorted(wordclock.find(examples, sound.audio, codebook=codebook), key=lambda match: match.start)
    assert [match.label for match in matches] == plain(sound.text)
    assert_near(spans(matches), sound.times, 0.15)


def test_a_folder_labels_by_text_or_subfolder_or_name(command):
    Path("examples/seven").mkdir(parents=True)
    for name, word in {"seven/1.wav": "seven", "zero.flac": "zero", "take 3.wav": "three"}.items():
        encode(Path("examples", name), say(word).samples)
    Path("examples/take 3.txt").write_text("\ufeffnumber\r\nthree\r\n", encoding="utf-8")
    encode(Path("talk.mp3"), say("zero, three, seven").samples)
    status, out, errors = command("find", "examples", "talk.mp3", "--in-order", "-q")
    lines = [line.split(maxsplit=3) for line in out.splitlines()]
    assert (status, errors, [line[3] for line in lines]) == (0, [], ["zero", "number three", "seven"])
    records = json.loads(command("find", "examples", "talk.mp3", "--json").out)
    assert sorted(tuple(record.values()) for record in records) == [(*map(float, n), label) for *n, label in lines]


def test_the_command_says_when_nothing_matches(command):
    encode(Path("quiet.wav"), silence(1).samples)
    assert command("find", SAMPLE, "quiet.wav") == (0, "", ["wordclock: quiet.wav: no match scores 0.55 or more"])
    assert command("find", SAMPLE, "quiet.wav", "--json") == (0, "[]\n", [])


def test_an_unusable_query_is_named(tmp_path):
    causes = {"no speech": silence(1).audio, "30 s at most": (np.zeros(31 * RATE), RATE), "no examples": {}}
    for cause, query in (causes | {"no audio or video": tmp_path, "No such file": tmp_path / "a.wav"}).items():
        with pytest.raises(InputError, match=cause):
            wordclock.find(query, SAMPLE)


@pytest.mark.parametrize("option", [{"top": -1}, {"min_score": 60}, {"codebook": 1}, {"threads": -2}])
def test_a_wrong_option_is_named(option):
    with pytest.raises(OptionError, match=f"not {next(iter(option.values()))}"):
        wordclock.find(SAMPLE, SAMPLE, **option)
