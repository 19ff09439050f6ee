import io
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from media import CODECS, Pipe, encode, sphere
from speech import RATE
from wordclock import SAMPLE, InputError, InputWarning
from wordclock.audio import recording
from wordclock.audio.recording import Recording

SOUND = Recording(SAMPLE).read()
SECONDS = len(SOUND) / RATE
VARIABLE_RATE = {"flags": "+qscale", "global_quality": "472"}


def assert_holds(samples, expected, at=0.0):
    """`expected` lies `at` seconds into `samples`, to 2 ms."""
    size = 1 << (len(samples) + len(expected)).bit_length()
    lag = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(expected, size).conj()).argmax()
    assert lag / RATE == pytest.approx(at, abs=0.002)
    assert np.corrcoef(samples[lag : lag + len(expected)], expected)[0, 1] > 0.9


@pytest.mark.parametrize("suffix", [suffix for suffix in CODECS if suffix != ".ts"])
@pytest.mark.parametrize(
    "opened", [str, lambda path: io.BytesIO(path.read_bytes()), lambda path: Pipe(path.read_bytes())]
)
def test_a_whole_file_is_read_from_a_path_a_buffer_or_a_pipe(tmp_path, suffix, opened):
    samples = Recording(opened(encode(tmp_path / f"a{suffix}", SOUND))).read()
    assert len(samples) / RATE == pytest.approx(SECONDS, abs=0.07)
    assert_holds(samples, SOUND)


def test_a_file_object_needs_only_a_read_method():
    assert (Recording(SimpleNamespace(read=io.BytesIO(SAMPLE.read_bytes()).read)).read() == SOUND).all()


@pytest.mark.parametrize(("stop", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (ConnectionError, InputError)])
@pytest.mark.parametrize("after", [20, 90_000])
def test_what_stops_a_stream_is_not_taken_for_its_end(stop, raised, after, capfd):
    start = io.BytesIO(SAMPLE.read_bytes()[:after])

    def read(size):
        if data := start.read(size):
            return data
        raise stop("stopped")

    with pytest.raises(raised, match="stopped"):
        Recording(SimpleNamespace(read=read)).read()
    assert capfd.readouterr().err == ""


def test_a_buffer_that_was_just_written_is_read_from_its_start_and_left_open():
    buffer = io.BytesIO()
    buffer.write(SAMPLE.read_bytes())
    assert (Recording(buffer).read() == SOUND).all()
    assert not buffer.closed


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg", ".webm", ".mkv", ".m4a", ".sph"])
@pytest.mark.parametrize("share", [0.5, 0.85])
def test_a_truncated_file_gives_what_it_holds_and_says_so(tmp_path, suffix, share):
    path = tmp_path / f"cut{suffix}"
    if suffix == ".sph":
        sphere(path, SOUND)
    else:
        encode(path, SOUND, muxer={"movflags": "faststart"} if suffix == ".m4a" else None)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.warns(InputWarning, match=f"cut{suffix}: truncated"):
        samples = Recording(path).read()
    assert share * SECONDS - 1.2 < len(samples) / RATE < SECONDS
    assert_holds(samples, SOUND[:RATE])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("headerless.mp3", {"muxer": {"write_xing": "0"}, **VARIABLE_RATE}),
        ("variable.mp3", VARIABLE_RATE),
        ("raw.aac", {"codec": "aac"}),
        ("long-picture.mp4", {"video": 30}),
        ("long-picture.mkv", {"video": 30}),
        ("long-picture.ts", {"video": 30}),
    ],
)
def test_a_whole_file_with_a_misleading_length_gives_no_warning(tmp_path, name, options):
    path = encode(tmp_path / name, np.append(np.zeros(2 * RATE), SOUND), **options)
    with warnings.catch_warnings(action="error"):
        assert len(Recording(path).read()) / RATE == pytest.approx(2 + SECONDS, abs=0.15)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
@pytest.mark.parametrize("opened", [io.BytesIO, Pipe])
def test_wav_that_was_written_to_a_pipe_gives_no_warning(tmp_path, size, opened):
    data = bytearray(encode(tmp_path / "a.wav", SOUND).read_bytes())
    for at in (4, data.index(b"data") + 4):
        data[at : at + 4] = size.to_bytes(4, "little")
    with warnings.catch_warnings(action="error"):
        assert len(Recording(opened(data)).read()) == len(SOUND)


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (1, -0.8), np.eye(6)[2], np.eye(8)[2]])
@pytest.mark.parametrize("suffix", [".wav", ".m4a"])
def test_speech_survives_the_mix_of_any_channels(tmp_path, gains, suffix):
    samples = Recording(encode(tmp_path / f"a{suffix}", np.outer(gains, SOUND))).read()
    assert_holds(samples, SOUND)
    assert samples.std() > 0.9 * SOUND.std() / len(gains)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_late_track_with_missing_packets_keeps_the_players_clock(tmp_path, suffix):
    samples = Recording(encode(tmp_path / f"a{suffix}", SOUND, delay=4.9, lost=(6, 8), video=15)).read()
    assert not samples[: round(4.7 * RATE)].any()
    assert not samples[round(6.2 * RATE) : round(7.8 * RATE)].any()
    assert_holds(samples, SOUND[:RATE], at=4.9)
    assert_holds(samples, SOUND[round(3.4 * RATE) :], at=8.3)


def test_joined_streams_follow_each_other(tmp_path):
    parts = [encode(tmp_path / "a.ts", SOUND, rate=rate).read_bytes() for rate in (16000, 48000)]
    with warnings.catch_warnings(action="ignore"):
        assert len(Recording(io.BytesIO(b"".join(parts))).read()) / RATE == pytest.approx(2 * SECONDS, abs=0.2)


@pytest.mark.parametrize("suffix", CODECS)
def test_damage_anywhere_gives_samples_or_an_input_error(tmp_path, suffix, capfd):
    whole, rng = encode(tmp_path / f"a{suffix}", SOUND[:RATE]).read_bytes(), np.random.default_rng(0)
    for reach in [60, 600, len(whole)] * 12:
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(reach, size=4)] = rng.integers(256, size=4)
        (path := tmp_path / f"damaged{suffix}").write_bytes(data[: rng.choice([reach, len(whole)])])
        try:
            with warnings.catch_warnings(action="ignore"):
                assert np.isfinite(next(iter(Recording(path)))).all()
        except InputError as error:
            assert str(error).startswith(f"{path}: ")
    assert capfd.readouterr().err == ""


def test_a_playlist_cannot_bring_in_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(Path("private.wav"), SOUND)
    Path("list.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(InputError, match=r"list\.wav"):
        Recording("list.wav").read()


def test_a_timestamp_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MAX_HOURS", 0.01)
    with pytest.raises(InputError, match="longer than the limit"):
        Recording(encode(tmp_path / "a.mkv", SOUND, delay=60, video=1)).read()
