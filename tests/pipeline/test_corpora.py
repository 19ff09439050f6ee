"""Corpora in and out. What is written is read with Lhotse and praatio."""

import json
import shutil
from itertools import accumulate
from pathlib import Path

import lhotse
import numpy as np
import pytest
from lhotse.kaldi import load_kaldi_data_dir
from praatio import textgrid

import wordclock
from checks import assert_near, assert_true_times, plain, times, valid
from media import encode
from speech import RATE, STORY, read, say, silence
from wordclock import SAMPLE, InputError, load
from wordclock.audio import recording
from wordclock.audio.recording import Recording
from wordclock.train.corpus import checked_rows

SPEAKERS = ("ann", "bo", "ann")
IDS = ("ann-1", "bo-1", "ann-2")
TEXTS = STORY[:3]
SAMPLE_TEXT = SAMPLE.with_suffix(".txt").read_text().strip()


@pytest.fixture
def talk(command):
    """`in/talk.wav` with three utterances. Gives their starts and ends, and the true times of their words."""
    sounds = [say(text, "slt" if speaker == "ann" else "rms") for text, speaker in zip(TEXTS, SPEAKERS, strict=True)]
    whole = sum((silence(1) + sound for sound in sounds), silence(0))
    Path("in").mkdir()
    encode(Path("in/talk.wav"), whole.samples)
    ends = accumulate(1 + sound.seconds for sound in sounds)
    return [
        (round(end - sound.seconds, 2), round(end, 2)) for sound, end in zip(sounds, ends, strict=True)
    ], whole.times


def tables(folder, **lines):
    Path(folder).mkdir(exist_ok=True)
    for name, rows in lines.items():
        Path(folder, name.replace("_", ".")).write_text("".join(f"{' '.join(map(str, row))}\n" for row in rows))
    return folder


def kaldi(spans):
    return tables(
        "in",
        wav_scp=[("talk", "in/talk.wav")],
        segments=[(id, "talk", *span) for id, span in zip(IDS, spans, strict=True)],
        text=zip(IDS, TEXTS, strict=True),
        utt2spk=zip(IDS, SPEAKERS, strict=True),
    )


def lhotse_manifests(spans):
    recordings, supervisions, _ = load_kaldi_data_dir(tables(kaldi(spans), reco2dur=[("talk", spans[-1][1])]), RATE)
    recordings.to_file("in/recordings.jsonl.gz")
    supervisions.to_file("in/supervisions.jsonl.gz")
    return "in/supervisions.jsonl.gz"


def lhotse_cuts(spans):
    supervisions = lhotse.load_manifest(lhotse_manifests(spans))
    cuts = lhotse.CutSet.from_manifests(lhotse.load_manifest("in/recordings.jsonl.gz"), supervisions)
    cuts.trim_to_supervisions().to_file("in/cuts.jsonl")
    return "in/cuts.jsonl"


def nemo(spans):
    rows = [
        {"audio_filepath": "talk.wav", "offset": a, "duration": b - a, "text": text, "speaker": speaker, "id": id}
        for (a, b), text, speaker, id in zip(spans, TEXTS, SPEAKERS, IDS, strict=True)
    ]
    Path("in/train.json").write_text("\n".join(map(json.dumps, reversed(rows))))
    return "in/train.json"


def grid(path, end, **tiers):
    result = textgrid.Textgrid()
    for name, entries in tiers.items():
        result.addTier(textgrid.IntervalTier(name, entries, 0, end))
    result.save(path, "short_textgrid", includeBlankSpaces=True)


def mfa(spans):
    first, second, third = ((*span, text) for span, text in zip(spans, TEXTS, strict=True))
    grid("in/talk.TextGrid", spans[-1][1], ann=[first, third], bo=[second], notes=[(0, 1, "A door shuts.")])
    return "in"


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize("corpus", [kaldi, lhotse_manifests, lhotse_cuts, nemo, mfa])
def test_the_parts_of_a_recording_make_one_result_on_its_clock(command, talk, corpus):
    spans, truth = talk
    assert command("align", corpus(spans), "-q", "-o", "out", "-f", "json,textgrid,manifest") == (0, "", [])
    assert sorted(path.name for path in Path("out").iterdir()) == ["manifest.jsonl", "talk.TextGrid", "talk.json"]
    result = valid(load("out/talk.json"), " ".join(TEXTS))
    assert_true_times(times(result), truth)
    assert tuple(segment.speaker for segment in result.segments) == SPEAKERS
    tiers = textgrid.openTextgrid("out/talk.TextGrid", includeEmptyIntervals=False)
    assert tiers.tierNames == ("ann - words", "bo - words")
    assert [entry.label for entry in tiers.getTier("bo - words").entries] == TEXTS[1].split()
    rows = records("out/manifest.jsonl")
    assert tuple(row["id"] for row in rows) == IDS or corpus is mfa
    assert_near([(row["offset"], row["offset"] + row["duration"]) for row in rows], spans, 0.006)


def test_each_written_corpus_is_read_by_lhotse_and_again_by_us(command, talk):
    spans, _ = talk
    assert command("align", nemo(spans), "-q", "--phones", "-o", "out", "-f", "json,kaldi,lhotse,nemo,manifest")[0] == 0
    result, sound = load("out/talk.json"), lhotse.Recording.from_file(Path("in/talk.wav").resolve())
    recordings, supervisions = (lhotse.load_manifest(path) for path in sorted(Path("out/lhotse").iterdir()))
    assert list(recordings) == [sound]
    for corpus in (recordings, supervisions), load_kaldi_data_dir("out/kaldi", RATE)[:2]:
        lhotse.validate_recordings_and_supervisions(*corpus, read_data=True)
        found = sorted(corpus[1], key=lambda one: one.start)
        assert [(one.id, one.speaker, one.text) for one in found] == list(zip(IDS, SPEAKERS, TEXTS, strict=True))
        assert_near([(one.start, one.end) for one in found], spans, 0.006)
    words = [item for one in supervisions for item in one.alignment["word"]]
    assert_near([(item.start, item.end) for item in words], times(result), 0)
    assert [item.symbol for one in supervisions for item in one.alignment["phone"]] == [
        phone.phone for word in result.words for phone in word.phones
    ]
    ctm = np.loadtxt("out/kaldi/ctm", usecols=(2, 3))
    assert_near(ctm.cumsum(axis=1), times(result), 0)
    for written in ("kaldi", "lhotse", "nemo.jsonl", "manifest.jsonl"):
        assert command("align", f"out/{written}", "-q", "--phones", "-o", "again", "-f", "json").status == 0
        assert load("again/talk.json") == result
        figures = json.loads(command("evaluate", f"out/{written}", "again", "--json").out)
        assert (figures["words"], figures["wer"]) == (len(words), 0)


def test_parts_are_transcribed_under_their_ids(command, talk):
    assert command("transcribe", kaldi(talk[0]), "-q", "-f", "nemo").status == 0
    found = [(row["id"], row["speaker"], plain(row["text"])[:2]) for row in records("nemo.jsonl")]
    assert found == [(id, speaker, plain(text)[:2]) for id, speaker, text in zip(IDS, SPEAKERS, TEXTS, strict=True)]


def test_a_recording_is_decoded_once_and_its_parts_get_the_times_of_a_full_decode(command, talk, monkeypatch):
    spans, opened, open_track = talk[0], [], recording.open_track
    samples = Recording(encode(Path("in/talk.mp3"), Recording("in/talk.wav").read(), rate=44100)).read()
    monkeypatch.setattr(recording, "open_track", lambda *given: opened.append(given) or open_track(*given))
    folder = tables(kaldi(spans), wav_scp=[("talk", "in/talk.mp3")])
    assert (command("align", folder, "-q", "--threads", 3).status, len(opened)) == (0, 1)
    alone = [
        times(wordclock.align((samples[round(start * RATE) : round(end * RATE)], RATE), text)) + start
        for (start, end), text in zip(spans, TEXTS, strict=True)
    ]
    assert_near(times(load("talk.json")), np.concatenate(alone), 0)


def test_bad_entries_stop_nothing_and_no_command_is_run(command, talk):
    (start, end), *_ = talk[0]
    segments = [("good", "talk", start, end), ("late", "talk", 99, 100), ("right", "talk", 5, 6, 1), ("c", "cmd", 0, 1)]
    tables(
        "in",
        wav_scp=[("cmd", "touch ran |"), ("talk", "in/talk.wav")],
        segments=[*segments, ("mute", "talk", 7, 8)],
        text=[(segment[0], TEXTS[0]) for segment in segments],
    )
    status, _, errors = command("align", "in", "-q", "-f", "json,kaldi")
    causes = [
        ("wav.scp, line 1", "is a command"),
        ("segments, line 5", "has no text"),
        ("segments, line 3", "there is no channel 1"),
        ("segments, line 2", "starts after the end"),
    ]
    assert all(place in line and cause in line for line, (place, cause) in zip(errors, causes, strict=True))
    assert (status, load("talk.json").text, Path("ran").exists()) == (1, TEXTS[0], False)
    assert Path("kaldi/text").read_text() == f"good {TEXTS[0]}\n"


def test_ids_stay_inside_the_output_folder(command):
    ids = ["../up", ".._up", str(Path("top").absolute()), ".."]
    tables("in", wav_scp=[(id, SAMPLE) for id in ids], text=[(id, SAMPLE_TEXT) for id in ids])
    assert command("align", "in", "-q", "-f", "json,manifest", "-o", "a/out").status == 0
    assert [path.parent for path in Path().rglob("*.json")] == [Path("a/out")] * len(ids)
    assert [row["id"] for row in records("a/out/manifest.jsonl")] == ids


def test_a_folder_names_its_speaker_and_kaldis_ids_sort_as_the_speakers_do(command):
    for name in ("z/a/one", "a b/one", "a-b/two", "a/z"):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SAMPLE, f"in/{name}.flac")
        Path(f"in/{name}.lab").write_text(SAMPLE_TEXT.replace(" ", "\n"))
    assert command("align", "in", "-q", "-f", "kaldi").status == 0
    ids, speakers = zip(*map(str.split, Path("kaldi/utt2spk").read_text().splitlines()), strict=True)
    assert (list(ids), speakers) == (sorted(ids), ("a", "a", "a-b", "a_b"))
    assert Path("kaldi/utt2uniq").read_text().split()[1::2] == ["a-z", "z-a-one", "a-b-two", "a_b-one"]
    assert {one.text for one in load_kaldi_data_dir("kaldi", RATE)[1]} == {SAMPLE_TEXT}


@pytest.mark.parametrize(("name", "rate"), [("a.ogg", 16000), ("a.ogg", 48000), ("a.mp3", 44100), ("a.flac", 22050)])
def test_lhotse_finds_a_recording_to_be_as_we_describe_it(command, name, rate):
    encode(Path(name), Recording(SAMPLE).read(), rate=rate)
    assert command("align", name, SAMPLE.with_suffix(".txt"), "-q", "-f", "lhotse").status == 0
    (described,), found = lhotse.load_manifest("lhotse/recordings.jsonl.gz"), lhotse.Recording.from_file(name)
    assert (described.sampling_rate, described.duration) == (rate, pytest.approx(found.duration, abs=0.001))
    lhotse.validate(described, read_data=True)


def test_a_row_that_cannot_be_listed_does_not_spoil_the_corpus(command):
    rows = [{"audio": str(SAMPLE), "text": SAMPLE_TEXT, "id": id} for id in ("caf\udce9", "good")]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, _, (error,) = command("align", "rows.jsonl", "-q", "-f", "nemo")
    assert (status, "not UTF-8" in error, [row["id"] for row in records("nemo.jsonl")]) == (1, True, ["good"])


def test_a_long_recording_is_listed_by_its_segments(command):
    story = read(STORY[:2]) + silence(30)
    Path("a.txt").write_text(story.text)
    assert command("align", encode(Path("a.wav"), story.samples), "-q", "-f", "json,nemo").status == 0
    found = [(row["text"], row["offset"]) for row in records("nemo.jsonl")]
    assert found == [(segment.text.strip(), segment.start) for segment in load("a.json").segments]
    assert len(found) == 2


@pytest.mark.parametrize("written", ["kaldi", "lhotse", "nemo.jsonl", "manifest.jsonl"])
def test_a_corpus_is_never_overwritten(command, written):
    format = Path(written).stem
    assert command("align", SAMPLE, "-q", "-f", format).status == 0
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}
    assert command("align", written, "-q", "-f", format).status == 0
    assert {path: path.stat().st_mtime_ns for path in before} == before
    assert Path(written).with_stem(f"{format}_aligned").exists()


def test_a_second_run_into_the_corpus_leaves_its_textgrid_alone(command, talk):
    before = Path(mfa(talk[0]), "talk.TextGrid").read_bytes()
    for _ in range(2):
        assert command("align", "in", "-q", "-f", "txt,textgrid", "-o", "in").status == 0
    assert Path("in/talk.TextGrid").read_bytes() == before
    assert sorted(path.name for path in Path("in").glob("talk_*")) == ["talk_aligned.TextGrid", "talk_aligned.txt"]


@pytest.mark.parametrize("corpus", ["kaldi", "mfa"])
def test_speakers_who_talk_at_once_are_each_aligned_on_their_own_channel(command, corpus):
    sounds = say(TEXTS[0]), say(TEXTS[1], "rms")
    stereo = np.stack([np.pad(sound.samples, (0, 4 * RATE - len(sound.samples))) for sound in sounds])
    Path("in").mkdir()
    encode(Path("in/call.wav"), stereo)
    if corpus == "mfa":
        grid("in/call.TextGrid", 4, ann=[(0, 4, TEXTS[0])], bo=[(0, 4, TEXTS[1])])
    else:
        segments = [(id, "call", 0, -1, channel) for channel, id in enumerate(IDS[:2])]
        tables("in", wav_scp=[("call", "call.wav")], segments=segments, text=zip(IDS[:2], TEXTS, strict=False))
    assert command("align", "in", "-q", "--speakers", "ann,bo", "-f", "json,kaldi,lhotse") == (0, "", [])
    segments = sorted(load("call.json").segments, key=lambda segment: segment.channel)
    assert [(segment.speaker, segment.channel) for segment in segments] == [("ann", 0), ("bo", 1)]
    for segment, sound in zip(segments, sounds, strict=True):
        assert_true_times(times(segment), sound.times)
    for manifests in (
        map(lhotse.load_manifest, sorted(Path("lhotse").iterdir())),
        load_kaldi_data_dir("kaldi", RATE)[:2],
    ):
        cuts = lhotse.CutSet.from_manifests(*manifests).trim_to_supervisions(keep_overlapping=False)
        heard = {cut.supervisions[0].speaker: cut.load_audio()[0] for cut in cuts}
        assert_near([heard["ann"], heard["bo"]], stereo, 1e-4)


def test_training_refuses_a_part_by_its_line(talk):
    with pytest.raises(InputError, match=r"train\.json, line 1: training takes whole files"):
        checked_rows(Path(nemo(talk[0])))
