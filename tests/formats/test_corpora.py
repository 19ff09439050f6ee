"""Reading Kaldi's folders and Lhotse's manifests."""

import gzip
import json
from pathlib import Path

import pytest

from wordclock.errors import InputError
from wordclock.formats.corpora.kinds import is_corpus, read_corpus
from wordclock.formats.corpora.rows import Row
from wordclock.transcript import Word

TABLES = {
    "wav.scp": "call\t/data/my call.wav\n",
    "segments": "ann-1 call 0.5 2.25 1\nu2 call 3 -1\n",
    "text": "ann-1  Good  morning.\nu2\n",
    "utt2spk": "ann-1 ann\nu2 u2\n",
}
CALL = Path("/data/my call.wav")
UTTERANCES = [
    Row(CALL, 1, "ann-1", "Good  morning.", speaker="ann", duration=1.75, offset=0.5, channel=1, recording="call"),
    Row(CALL, 2, "u2", "", offset=3, recording="call"),
]


def read(path, with_text=True):
    """The rows, and the errors without their folder."""
    assert is_corpus(path)
    entries = read_corpus(path, with_text).entries
    folder = path if path.is_dir() else path.parent
    errors = [str(entry)[len(str(folder)) + 1 :] for entry in entries if isinstance(entry, InputError)]
    return [entry for entry in entries if isinstance(entry, Row)], errors


def recording(id, *files, kind="file", **more):
    return {"id": id, "sources": [{"type": kind, "source": path, "channels": own} for path, own in files], **more}


def supervision(id, recording_id, **more):
    return {"id": id, "recording_id": recording_id, "start": 1, "duration": 2, "text": "Hi", **more}


def save(path, *records):
    lines = ".jsonl" in path.suffixes
    text = "\n".join(map(json.dumps, records)) if lines else json.dumps(records, indent=2)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_kaldi_folder(tmp_path, encoding, newline):
    for name, text in TABLES.items():
        (tmp_path / name).write_text(text + " \n", encoding, newline=newline)
    assert read(tmp_path) == read(tmp_path / "wav.scp") == (UTTERANCES, [])


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("wav.scp", "b sox b.flac -t wav - |", "line 2: the source is a command"),
        ("wav.scp", "b -", "line 2: the source is standard input"),
        ("wav.scp", "b all.ark:24", "line 2: the source is standard input or a place in an archive"),
        ("wav.scp", "b s3://bucket/b.wav", "line 2: 's3://bucket/b.wav' is a URL"),
        ("wav.scp", "b", "line 2: the audio must name a file"),
        ("wav.scp", "call other.wav", "line 2: call is listed twice"),
        ("segments", "u3 gone 0 1", "line 3: wav.scp has no recording gone"),
        ("segments", "u3 call 0", "line 3: expected an utterance, a recording"),
        ("segments", "u3 call 0,5 1", "line 3: \"start\" must be a number, not '0,5'"),
        ("segments", "u3 call 2 1", "line 3: starts at 2.0 s and does not end after that"),
        ("text", "u3 Hello", "line 3: segments has no u3"),
    ],
)
def test_a_bad_line_of_a_kaldi_table_spoils_only_itself(tmp_path, name, line, cause):
    for table, text in (TABLES | {name: TABLES[name] + line}).items():
        (tmp_path / table).write_text(text)
    rows, (error,) = read(tmp_path)
    assert rows == UTTERANCES
    assert error.startswith(f"{name}, {cause}")


def test_kaldi_paths_count_from_the_current_folder_or_else_from_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for name in ("a.wav", "data/a.wav", "data/b.wav"):
        Path(name).touch()
    Path("data/wav.scp").write_text("a a.wav\nb b.wav\n")
    assert [row.audio for row in read(Path("data"))[0]] == [Path("a.wav"), Path("data/b.wav")]


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz", ".json", ".json.gz"])
def test_lhotse_supervisions_find_their_recordings_and_channels(tmp_path, suffix):
    recordings = save(
        tmp_path / f"set_recordings_dev{suffix}",
        recording("mono", ("/m.wav", [0])),
        recording("call", ("/c.wav", [0, 1]), transforms=[{"name": "Resample"}]),
        recording("room", ("/r0.wav", [0]), ("/r1.wav", [1])),
    )
    supervisions = save(
        tmp_path / f"set_supervisions_dev{suffix}",
        supervision("a", "mono", alignment={"word": [["", 1, 0.1], {"symbol": "hi", "start": 1.1, "duration": 0.2}]}),
        supervision("b", "call", channel=1, speaker="Bo", gender="m"),
        supervision("c", "call", channel=[0, 1]),
        supervision("d", "room", channel=1),
    )
    rows, errors = read(supervisions)
    assert (rows, errors) == read(recordings) == read(tmp_path) == (rows, [])
    assert [(row.id, row.audio.name, row.recording, row.channel, row.start, row.end) for row in rows] == [
        ("a", "m.wav", "mono", None, 1, 3),
        ("b", "c.wav", "call", 1, 1, 3),
        ("c", "c.wav", "call", None, 1, 3),
        ("d", "r1.wav", "room-1", None, 1, 3),
    ]
    assert (rows[0].words, rows[1].speaker, rows[1].extra) == ((Word("hi", 1.1, 1.3),), "Bo", {"gender": "m"})
    whole = read(recordings, with_text=False)[0]
    assert [(row.audio.stem, row.is_part) for row in whole] == [(name, False) for name in ("m", "c", "r0", "r1")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (recording("b", ("cat b.wav", [0]), kind="command"), "the source is of the type 'command'"),
        (recording("b", ("s3://bucket/b.wav", [0]), kind="url"), "the source is of the type 'url'"),
        (recording("b", ("b.wav", [0]), transforms=[{"name": "Speed"}]), "the transform Speed"),
    ],
)
@pytest.mark.parametrize(("suffix", "line"), [(".jsonl", 2), (".json", 14)])
def test_a_lhotse_recording_that_is_no_plain_file_is_refused_once(tmp_path, bad, cause, suffix, line):
    save(tmp_path / f"recordings{suffix}", recording("a", ("a.wav", [0])), bad)
    save(tmp_path / "supervisions.jsonl", supervision("1", "b"), supervision("2", "a"), supervision("3", "b"))
    (row,), (error,) = read(tmp_path)
    assert row.id == "2"
    assert error.startswith(f"recordings{suffix}, line {line}: {cause}")


def test_a_damaged_first_line_does_not_hide_what_a_manifest_is(tmp_path):
    save(tmp_path / "recordings.jsonl", recording("a", ("a.wav", [0])))
    save(tmp_path / "supervisions.jsonl", {}, supervision("2", "a"), supervision("3", "a", channel=1))
    (row,), errors = read(tmp_path / "supervisions.jsonl")
    assert (row.id, errors[1]) == ("2", "supervisions.jsonl, line 3: the recording a has no channel 1")


def test_the_supervisions_of_a_cut_count_from_its_start(tmp_path):
    cut = {"id": "cut", "type": "MonoCut", "start": 10, "duration": 5, "recording": recording("a", ("a.wav", [0]))}
    mixed = {"id": "mix", "type": "MixedCut", "tracks": []}
    cuts = cut | {"supervisions": [supervision("s", "a")]}, cut | {"supervisions": []}, mixed
    rows, (error,) = read(save(tmp_path / "cuts.jsonl.gz", *cuts))
    assert [(row.id, row.start, row.end) for row in rows] == [("s", 11, 13), ("cut", 10, 15)]
    assert error.startswith("cuts.jsonl.gz, line 3: a MixedCut")


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("supervisions.jsonl", lambda data: data, "no file beside it"),
        ("supervisions.jsonl.gz", lambda data: data[:-12], "cut short"),
        ("wav.scp", lambda data: b"\n", "lists no recordings"),
    ],
)
def test_a_corpus_that_cannot_be_read_at_all_says_why(tmp_path, name, spoil, cause):
    path = save(tmp_path / name, supervision("1", "a"))
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(path)
