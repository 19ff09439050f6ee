import csv
import json
import re
from dataclasses import replace
from itertools import pairwise

import av
import pysubs2
import pytest
from formats.timed import calls, conversation, quick, timed
from hypothesis import given
from hypothesis import strategies as st
from praatio.textgrid import openTextgrid
from praatio.utilities.textgrid_io import parseTextgridStr

from wordclock.errors import InputError
from wordclock.formats import SubtitleStyle, load, render
from wordclock.formats.captions import captions
from wordclock.formats.scripts import read_script

CALL = conversation(("Ann", 0, "Shall we meet at noon?"), ("Ben", 0.7, "Yes."), ("Ben", 4, "Fine."), ("Ann", 5, "Bye."))


def subtitles(transcript, format):
    return pysubs2.SSAFile.from_string(render(transcript, format), format)


def aligned(path, text):
    path.write_text(text, encoding="utf-8")
    return [(segment.speaker, segment.text) for segment in timed(read_script(path)).segments]


def test_json_keeps_speakers_channels_and_overlap(tmp_path):
    CALL.save(tmp_path / "a.json")
    assert load(tmp_path / "a.json") == CALL
    assert not re.search("speaker|channel", render(timed("Hello."), "json"))


def test_the_speakers_of_other_tools_are_read_but_not_their_channels(tmp_path):
    words = [{"word": "Hi", "start": 0, "end": 1}]
    segments = [{"speaker": speaker, "channel": "A", "words": words} for speaker in ("SPEAKER_00", 0)]
    (tmp_path / "a.json").write_text(json.dumps({"segments": segments}))
    assert [(s.speaker, s.channel) for s in load(tmp_path / "a.json").segments] == [("SPEAKER_00", None), ("0", None)]


@pytest.mark.parametrize(("old", "new"), [('"Ann"', "[]"), ('"channel": 1', '"channel": -1')])
def test_a_bad_speaker_or_channel_is_refused(old, new, tmp_path):
    (tmp_path / "a.json").write_text(render(CALL, "json").replace(old, new))
    with pytest.raises(InputError, match=r'a\.json: "(speaker|channel)" must be'):
        load(tmp_path / "a.json")


def test_srt_stacks_what_is_said_at_once():
    assert [(cue.start, cue.end, cue.plaintext) for cue in subtitles(CALL, "srt")] == [
        (0, 700, "[Ann] Shall we meet at noon?"),
        (700, 1500, "[Ann] Shall we meet at noon?\n[Ben] Yes."),
        (1500, 1540, "[Ben] Yes."),
        (4000, 4910, "[Ben] Fine."),
        (5000, 5840, "[Ann] Bye."),
    ]


def test_a_label_opens_each_turn_and_counts_towards_its_line():
    talk = conversation(("Ann", 0, "We waited by the harbour wall all night."), ("Ann", 4, "Then?"), ("Ben", 6, "No."))
    shown = [cue.plaintext for cue in subtitles(talk, "srt")]
    assert shown == ["[Ann] We waited\nby the harbour wall all night.", "Then?", "[Ben] No."]


def test_webvtt_and_ass_name_the_speaker_of_overlapping_cues():
    assert "00:00:01.500\n<v Ann>Shall we meet at noon?\n\n00:00:00.700 --> 00:00:01.5" in render(CALL, "vtt")
    assert [(cue.start, cue.name) for cue in subtitles(CALL, "ass")] == [
        (0, "Ann"),
        (700, "Ben"),
        (4000, "Ben"),
        (5000, "Ann"),
    ]


def test_line_formats_say_who_speaks():
    rows = [line.split() for line in render(CALL, "ctm").splitlines()]
    assert [row[1] + row[4] for row in rows] == ["1Shall", "1we", "1meet", "1at", "1noon?", "1Bye.", "2Yes.", "2Fine."]
    lines = render(CALL, "tsv").splitlines()
    assert [lines[0], *lines[3:5]] == ["start\tend\ttext\tspeaker", "600\t900\tmeet\tAnn", "700\t1000\tYes.\tBen"]
    assert render(CALL, "txt") == "Ann: Shall we meet at noon?\nBen: Yes.\nBen: Fine.\nAnn: Bye.\n"


def test_textgrid_has_tiers_for_each_speaker(tmp_path):
    CALL.save(tmp_path / "a.TextGrid")
    grid = openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False, reportingMode="error")
    assert grid.tierNames == ("Ann - words", "Ben - words")
    assert [tuple(entry) for entry in grid.getTier("Ben - words")] == [(0.7, 1.0, "Yes."), (4.0, 4.3, "Fine.")]


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "textgrid", "tsv", "txt", "ctm"])
def test_a_lone_speaker_is_not_shown(format):
    plain = timed("Good morning. Come in.")
    named = replace(plain, segments=tuple(replace(segment, speaker="Ann") for segment in plain.segments))
    assert render(named, format) == render(plain, format)


def test_a_name_stays_text(tmp_path):
    name = '=Lee, "J" <i>&\n-->'
    talk, shown = conversation((name, 0, "Hi."), ("Ben", 2, "Bye.")), name.replace("\n", " ")
    assert (subtitles(talk, "ass")[0].name, subtitles(talk, "ass")[0].plaintext) == (shown.replace(",", ";"), "Hi.")
    assert aligned(tmp_path / "a.vtt", render(talk, "vtt"))[0] == (shown, "Hi.")
    assert list(csv.reader(render(talk, "tsv").splitlines(), delimiter="\t"))[1][3] == f"'{shown}"
    assert parseTextgridStr(render(talk, "textgrid"))["tiers"][0]["name"] == f"{shown} - words"
    talk.save(tmp_path / "a.srt")
    with av.open(tmp_path / "a.srt") as media:
        assert next(media.demux()).decode()[0].dialogue.decode().replace("\u2060", "") == f"[{shown}] Hi."


def test_aligning_a_result_keeps_its_speakers(tmp_path):
    assert aligned(tmp_path / "a.json", render(CALL, "json")) == [(s.speaker, s.text) for s in CALL.segments]
    segments = [{"text": " so I said", "speaker": "A"}, {"text": "what", "speaker": "B"}, {"text": "I said no "}]
    expected = [("A", "so I said"), ("B", " what"), (None, " I said no")]
    assert aligned(tmp_path / "a.json", json.dumps({"segments": segments})) == expected


def test_aligning_webvtt_keeps_its_voices_and_adds_none(tmp_path):
    bodies = ["<v.loud Ann Lee>Hi.</v>", "<v Ben>Yes.\n<v Ann Lee>No.", "Hush.", "<v Ben>Bye."]
    source = "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n{body}\n\n" for body in bodies)
    assert [speaker for speaker, _ in aligned(tmp_path / "a.vtt", source)] == ["Ann Lee", None, None, "Ben"]
    again = render(timed(read_script(tmp_path / "a.vtt")), "vtt")
    assert [block.partition("\n")[2] for block in again.split("\n\n")[1:-1]] == bodies


@quick
@given(calls(), st.booleans())
def test_overlap_is_valid_in_every_format(call, highlight):
    style, heard = SubtitleStyle(highlight_words=highlight), [word for word in call.words if word.heard]
    result = json.loads(render(call, "json"))
    words = [word for segment in result["segments"] for word in segment["words"] if word.get("heard", True)]
    assert [word["start"] for word in words] == pytest.approx([word.start for word in heard], abs=0.02)
    rows = [line.split(" ") for line in render(call, "ctm").splitlines()]
    assert rows == sorted(rows, key=lambda row: (row[1], float(row[2])))
    assert sum(float(row[3]) > 0 for row in rows) == len(heard)
    tiers = [list(tier["entries"]) for tier in parseTextgridStr(render(call, "textgrid"))["tiers"]]
    assert sum(map(len, tiers)) == len(heard)
    assert all(float(a.start) < float(a.end) <= float(b.start) for tier in tiers for a, b in pairwise(tier))
    assert len(re.findall(r"\{\\k[1-9]\d*\}(?!\{)", render(call, "ass"))) == len(heard)
    for format in ("srt", "vtt", "ass"):
        cues = pysubs2.SSAFile.from_string(render(call, format, style=style), format)
        assert all(cue.end > cue.start for cue in cues)
        assert all((a.end if format == "srt" else a.start) <= b.start for a, b in pairwise(cues))
    assert all(len(block.splitlines()) <= 2 + 2 for block in render(call, "srt", style=style).split("\n\n"))
    assert sum(word.heard for caption in captions(call, style) for word in caption.segment.words) == len(heard)
