from pathlib import Path

import pytest
from formats.timed import VERSION_1, quick
from hypothesis import given
from hypothesis import strategies as st

from wordclock.errors import InputError
from wordclock.formats.manifests import Row, is_manifest, read_manifest, result_names
from wordclock.transcript import Word


def test_rows_of_ours_and_of_nemo(tmp_path):
    path = tmp_path / "set.json"
    path.write_text(
        '{"audio": "in/a.wav", "id": 7, "text": "Hi\u2028", "words": [{"word": "hi", "start": 0, "end": 1}], "x": 1}\n'
        "\n"
        '{"audio_filepath": "/data/b.wav", "offset": 0, "duration": 2.5, "lang": "de", "speaker": "Ann"}\n',
        encoding="utf-16",
    )
    assert is_manifest(path)
    assert not is_manifest(VERSION_1)
    assert read_manifest(path) == [
        Row(tmp_path / "in/a.wav", 1, id="7", text="Hi\u2028", words=(Word("hi", 0, 1),)),
        Row(Path("/data/b.wav"), 3, language="de", speaker="Ann", duration=2.5),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"audio": "a.wav"', "not valid JSON at column 18"),
        (b'{"text": "Hi"}', '"audio" is missing'),
        (b'{"audio": ""}', '"audio" must name a file'),
        (b'{"audio": "a.wav", "offset": 1.5}', '"offset" is not supported'),
        (b'{"audio": "a.wav", "duration": NaN}', '"duration" must be a number, not nan'),
        (b'{"audio": "a.wav", "text": "caf\xe9"}', "not UTF-8"),
        (b'{"audio": "a.wav", "words": [{"word": "a", "start": 2, "end": 1}]}', '"end" (1.0) is before "start"'),
    ],
)
def test_a_bad_line_spoils_only_itself(line, cause, tmp_path):
    path = tmp_path / "set.jsonl"
    path.write_bytes(line + b'\n{"audio": "b.wav"}')
    error, row = read_manifest(path)
    assert isinstance(error, InputError)
    assert str(error).startswith(f"{path}, line 1: {cause}")
    assert row == Row(tmp_path / "b.wav", 2)


@pytest.mark.parametrize(
    ("audio", "root", "names"),
    [
        ("", None, ""),
        ("set/x/a.wav set/y/b.1.wav", None, "a b.1"),
        ("set/x/a.wav set/y/b.wav", Path("set"), "x/a y/b"),
        ("set/x/a.wav set/x/../y/A.wav set/y/b.wav", None, "x/a y/A y/b"),
        ("a.wav a.mp3 b.wav", None, "a.wav a.mp3 b"),
        ("a.wav A.wav a.wav", None, "a.wav A.wav-2 a.wav-3"),
    ],
)
def test_result_names(audio, root, names):
    assert result_names([Path(path) for path in audio.split()], root) == [Path(name) for name in names.split()]


@quick
@given(st.lists(st.from_regex(r"([xX]/)?[aA](\.wav)?(-2)?\.(wav|mp3)", fullmatch=True), max_size=10))
def test_result_names_never_clash(audio):
    assert len({str(name).lower() for name in result_names([Path(path) for path in audio])}) == len(audio)
