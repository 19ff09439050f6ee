"""The interval model as a recogniser and as a timer, and the languages that only it can do."""

import numpy as np
import pytest

from checks import assert_near, times, valid
from speech import STORY, foreign, music, pink_noise, read, say, silence
from wordclock import Engine, InputError, ModelError, OptionError, Word
from wordclock.evaluate.metrics import Clip, score
from wordclock.pipeline import language
from wordclock.pipeline.models import Models

GERMAN = ("Der kleine Hund spielt heute im Garten.", "Meine Schwester kauft frisches Brot und kocht eine warme Suppe.")


@pytest.fixture(scope="module")
def one_pass():
    return Engine(model="intervals")


@pytest.fixture(scope="module")
def timer():
    return Engine(timer="intervals")


def assert_close_to_true(transcript, sound):
    errors = np.abs(times(transcript) - sound.times)
    assert errors.mean() < 0.035
    assert errors.max() < 0.2


def test_one_pass_over_several_windows_and_gaps(one_pass):
    sound = silence(7) + read(STORY[1:16], "rms") + silence(12) + read(STORY[20:])
    result = valid(one_pass.transcribe(sound.audio))
    true = [Word(text, *edges) for text, edges in zip(sound.text.split(), sound.times, strict=True)]
    figures = score([(Clip(true, timed=True), Clip(result.words, timed=True))])
    assert result.language == "en"
    assert figures["wer"] < 5
    assert figures["mae_ms"] < 30
    assert figures["recall_240"] > 95


@pytest.mark.parametrize("make", [silence, pink_noise, music])
def test_no_words_are_invented(one_pass, make):
    assert valid(one_pass.transcribe(make(30).audio)).text == ""


def test_a_given_text_of_several_windows_with_words_that_are_not_spoken(timer):
    sound = read(STORY[:14]) + silence(8) + read(STORY[14:18], "rms")
    text = f"Introduction to everything\n\n{sound.text}"
    result = valid(timer.align(sound.audio, text), text)
    assert [word.heard for word in result.words] == [False] * 3 + [True] * len(sound.times)
    assert np.abs(times(result)[3:] - sound.times).mean() < 0.035


def test_it_times_parakeets_words(timer):
    sound = say(STORY[2])
    assert_close_to_true(valid(timer.transcribe(sound.audio)), sound)


def test_another_language_is_detected_and_timed(one_pass):
    first, second = (foreign(sentence, "de") for sentence in GERMAN)
    sound = silence(1) + first + silence(2) + second
    edges = np.ravel(sound.times)
    result = valid(Engine().align(sound.audio, sound.text), sound.text)
    assert (result.language, all(word.heard for word in result.words)) == ("de", True)
    assert_near([edge for segment in result.segments for edge in (segment.start, segment.end)], edges, 0.15)
    assert one_pass.transcribe(sound.audio).language == "de"
    assert valid(Engine().transcribe(sound.audio)).language == "de"
    with pytest.raises(InputError, match="hmm cannot do the language 'de'"):
        Engine(timer="hmm").transcribe(sound.audio)


def test_with_no_network_doubtful_english_goes_on_and_another_language_is_refused(engine, monkeypatch):
    def offline(_):
        raise ModelError("cannot download")

    monkeypatch.setattr(Models, "detector", offline)
    monkeypatch.setattr(language, "_CONVINCING", 2)
    assert engine.transcribe(say(STORY[1]).audio).text == STORY[1]
    with pytest.raises(InputError, match="does not seem to be English"):
        engine.transcribe(foreign(" ".join(GERMAN), "de").audio)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "parakeet", "language": "zh"}, "parakeet cannot do the language 'zh'"),
        ({"timer": "hmm", "language": "German"}, "hmm cannot do the language 'de'"),
        ({"language": "xx"}, "cannot do the language 'xx'"),
        ({"timer": "intervals", "phones": True}, "intervals cannot time phones"),
    ],
)
def test_what_a_model_cannot_do_is_refused_by_name(options, message):
    with pytest.raises(OptionError, match=message):
        Engine(**options)
