"""Writing the page. test_player.py opens it in a browser."""

import base64
import io
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from formats.timed import timed

from media import Pipe, encode
from speech import RATE, music, silence
from wordclock import SAMPLE
from wordclock.audio.playback import PEAK_RATE
from wordclock.audio.recording import Recording
from wordclock.errors import InputWarning, OutputError
from wordclock.formats import page, render

HELLO = timed("Hello there", duration=3)


def embedded(html, marker):
    return b"".join(map(base64.b64decode, re.findall(f"{marker}[^>]*>([^<]*)", html)))


def test_the_sound_and_its_outline_are_on_the_clock_of_the_words(tmp_path):
    chords = music(2).samples
    video = encode(tmp_path / "a.mkv", chords, rate=44_100, delay=1.5, video=4)
    html = render(replace(HELLO, audio=video), "html")
    heard = Recording(io.BytesIO(embedded(html, 'class="sound"'))).read()
    assert len(heard) / RATE == pytest.approx(3.5, abs=0.07)  # The last frame is filled up.
    assert np.correlate(heard, chords[: RATE // 4]).argmax() == pytest.approx(1.5 * RATE, abs=1)
    assert np.flatnonzero(list(embedded(html, 'id="peaks"')))[0] == 1.5 * PEAK_RATE


def test_memory_does_not_hold_the_sound(tmp_path):
    def peak(seconds):
        audio = silence(seconds).audio
        tracemalloc.start()
        HELLO.save(tmp_path / "a.html", audio=audio)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(300) < 1.5 * peak(30)  # The samples alone would be 19 MB against 2.


def test_audio_that_is_gone_can_be_named(tmp_path):
    with SAMPLE.open("rb") as closed:
        pass
    drained = Pipe(SAMPLE.read_bytes())
    drained.read()
    for audio, cause in [(None, "has none"), (closed, "is closed"), (drained, "only once")]:
        with pytest.raises(OutputError, match=rf'a\.html: cannot be written: .*{cause}.* audio="talk\.wav"'):
            replace(HELLO, audio=audio).save(tmp_path / "a.html")
    with pytest.raises(OutputError, match=r"gone\.wav: No such file"):
        HELLO.save(tmp_path / "a.html", audio=tmp_path / "gone.wav")
    assert not list(tmp_path.iterdir())
    replace(HELLO, audio=drained).save(tmp_path / "a.html", audio=SAMPLE)
    assert embedded((tmp_path / "a.html").read_text(encoding="utf-8"), 'class="sound"')


def test_a_truncated_recording_is_reported_once(tmp_path):
    path = encode(tmp_path / "a.wav", music(4).samples)
    path.write_bytes(path.read_bytes()[:100_001])
    with pytest.warns(InputWarning, match="truncated"):
        seconds = len(Recording(path).read()) / RATE
    replace(HELLO, duration=round(seconds, 3), audio=path).save(tmp_path / "a.html")  # A warning would be an error.


def test_audio_that_ends_before_the_words_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r"lasts 1\.0 s, but the words go on to 9\.3 s"):
        timed("Late", pauses={0: 9}).save(tmp_path / "a.html", audio=silence(1).audio)


def test_a_recording_past_the_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(OutputError, match="at most 12 hours"):
        replace(HELLO, duration=12 * 3600 + 1).save(tmp_path / "a.html", audio=SAMPLE)
    monkeypatch.setattr(page, "MAX_HOURS", 5 / 3600)
    with pytest.raises(OutputError, match="a page holds at most"):
        HELLO.save(tmp_path / "a.html", audio=silence(60).audio)
