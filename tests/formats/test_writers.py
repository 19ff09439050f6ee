import csv
import json
import re
import subprocess
import sys
from itertools import pairwise

import av
import pysubs2
import pytest
from formats.timed import VERSION_1, quick, timed, transcripts
from hypothesis import given
from praatio.textgrid import openTextgrid
from praatio.utilities.textgrid_io import parseTextgridStr

from wordclock import SAMPLE
from wordclock.errors import InputError, OptionError, OutputError
from wordclock.formats import FORMATS, SubtitleStyle, load, render, save
from wordclock.formats.markup import JOINER
from wordclock.text.words import split_words
from wordclock.transcript import Phone, Segment, Span, Transcript, Word

RESULT = Transcript(
    (
        Segment(
            (
                Word("It", 0.412, 0.538, 0.97, phones=(Phone("IH", 0.412, 0.48), Phone("T", 0.48, 0.538))),
                Word(" cost", 0.538, 0.951, 0.99),
                Word(" $43,000.", 1.0, 2.305, 0.95),
            )
        ),
        Segment((Word(" Café", 3.0, 3.4, 0.5), Word(" closed", 3.4, 3.4, 0.0, heard=False))),
    ),
    "en",
    5.2,
    (Span(4.0, 5.0),),
)


def played(path):
    """The text of each cue as FFmpeg hands it to a renderer."""
    with av.open(path) as media:
        return [cue.ass.decode().split(",", 8)[8] for packet in media.demux() for cue in packet.decode()]


def test_version_1_is_read_whole_and_written_the_same():
    assert load(VERSION_1) == RESULT
    assert render(RESULT, "json") == VERSION_1.read_text(encoding="utf-8")


def test_a_newer_version_is_refused_by_name(tmp_path):
    (tmp_path / "a.json").write_text('{"format_version": 2, "segments": []}')
    with pytest.raises(InputError, match=r"a\.json: format_version 2 is newer"):
        load(tmp_path / "a.json")


def test_whisperx_words_get_their_spaces_and_may_lack_times(tmp_path):
    words = [{"word": "In", "start": 1, "end": 2, "score": 0.5}, {"word": "2014"}]
    (tmp_path / "a.json").write_text(json.dumps({"segments": [{"text": "In 2014", "words": words}]}))
    assert load(tmp_path / "a.json").words == [Word("In", 1, 2, 0.5), Word(" 2014", 2, 2, 0, heard=False)]


def test_line_formats():
    assert render(RESULT, "ctm", name="my talk").splitlines() == [
        "my_talk 1 0.412 0.126 It 0.970",
        "my_talk 1 0.538 0.413 cost 0.990",
        "my_talk 1 1.000 1.305 $43,000. 0.950",
        "my_talk 1 3.000 0.400 Café 0.500",
    ]
    assert render(RESULT, "tsv").splitlines()[:3] == ["start\tend\ttext", "412\t538\tIt", "538\t951\tcost"]
    assert render(RESULT, "txt") == "It cost $43,000.\nCafé closed\n"


def test_textgrid_has_filled_tiers_of_words_and_phones(tmp_path):
    RESULT.save(tmp_path / "a.TextGrid")
    grid = openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=True, reportingMode="error")
    assert [entry.label for entry in grid.getTier("words")] == ["", "It", "cost", "", "$43,000.", "", "Café", ""]
    assert [tuple(entry) for entry in grid.getTier("phones")][1:] == [
        (0.412, 0.48, "IH"),
        (0.48, 0.538, "T"),
        (0.538, 5.2, ""),
    ]


def test_karaoke_lengths_add_up_to_each_word_start():
    first = pysubs2.SSAFile.from_string(render(RESULT, "ass"))[0]
    assert (first.start, first.end, first.text) == (410, 2310, r"{\k13}It {\k41}cost {\k5}{\k131}$43,000.")


@pytest.mark.parametrize("extension", [".srt", ".vtt", ".ass"])
def test_times_go_past_ten_hours(extension, tmp_path):
    save(timed("Late", duration=99_000, pauses={0: 90_061.25}), path := tmp_path / f"a{extension}")
    assert [(cue.start, cue.end) for cue in pysubs2.load(path)] == [(90_061_250, 90_062_090)]
    with av.open(path) as media:
        assert [packet.pts * packet.time_base for packet in media.demux() if packet.size] == [90_061.25]


@pytest.mark.parametrize("text", ["I want to go to a shop", "我的书在他的包里"])
@pytest.mark.parametrize("length", [0.0003, 0.004, 0.03])
def test_the_shortest_words_keep_a_length(text, length):
    transcript, count = timed(text, length=length), len(split_words(text))
    assert [int(b) > int(a) for a, b, _ in map(str.split, render(transcript, "tsv").splitlines()[1:])] == [True] * count
    assert len(re.findall(r"\\k[1-9]", render(transcript, "ass"))) == count
    start, end, *inside = re.findall(r"\d\d:\S{9}", render(transcript, "vtt", style=SubtitleStyle(word_times=True)))
    assert [a < b for a, b in pairwise([start, *inside, end])] == [True] * count
    lit = pysubs2.SSAFile.from_string(render(transcript, "srt", style=SubtitleStyle(highlight_words=True)))
    assert [cue.end > cue.start for cue in lit if r"\u1" in cue.text] == [True] * count


def test_phones_fill_their_word_after_rounding():
    word = Word("at", 1.0001, 1.0042, phones=(Phone("AE", 1.0001, 1.0041), Phone("T", 1.0041, 1.0042)))
    result = json.loads(render(Transcript((Segment((word,)),), "en", 2), "json"))
    phones = result["segments"][0]["words"][0]["phones"]
    assert [(phone["start"], phone["end"]) for phone in phones] == [(1.0, 1.003), (1.003, 1.004)]


@pytest.mark.parametrize("transcript", [Transcript((), "en", 0), timed("Not said", unheard={"Not", "said"})])
def test_no_speech_gives_valid_files(transcript, tmp_path):
    for entry in FORMATS.values():
        save(transcript, tmp_path / f"a{entry.extension}", audio=SAMPLE)
    assert load(tmp_path / "a.json") == transcript
    for format in ("srt", "vtt", "ass"):
        assert len(pysubs2.load(tmp_path / f"a.{format}", format_=format)) == 0
    assert openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False).getTier("words").entries == ()
    assert [(tmp_path / name).read_text() for name in ("a.ctm", "a.tsv")] == ["", "start\tend\ttext\n"]


@pytest.mark.parametrize("extension", [".srt", ".vtt", ".ass"])
def test_markup_in_the_text_is_shown_as_text(extension, tmp_path):
    save(timed(r'<script> <i> {\b1} --> "C:\New" & =1+1'), tmp_path / f"a{extension}")
    (shown,) = played(tmp_path / f"a{extension}")
    assert r"\N" not in shown
    shown = re.sub(r"\{\\k\d+\}", "", shown).replace(JOINER, "").replace(r"\{{}", "｛")
    assert shown.replace("}", "｝") == r'<script> <i> ｛\b1｝ --> "C:\New" & =1+1'


def test_quotes_and_formulas_stay_text_in_tables():
    transcript = timed('"Hi" =1+1 @you -5')
    rows = list(csv.reader(render(transcript, "tsv").splitlines(), delimiter="\t"))
    assert [row[2] for row in rows[1:]] == ['"Hi"', "'=1+1", "'@you", "-5"]
    (tier,) = parseTextgridStr(render(transcript, "textgrid"))["tiers"]
    assert [entry.label for entry in tier["entries"]] == ['"Hi"', "=1+1", "@you", "-5"]


@quick
@given(transcripts())
def test_every_heard_word_keeps_a_length_in_every_format(transcript):
    heard = sum(word.heard for word in transcript.words)
    result = json.loads(render(transcript, "json"))
    words = [word for segment in result["segments"] for word in segment["words"]]
    assert "".join(word["word"] for word in words) == transcript.text
    assert [word["end"] > word["start"] for word in words] == [word.heard for word in transcript.words]
    edges = [0, *(word[edge] for word in words for edge in ("start", "end")), result["duration"]]
    assert edges == sorted(edges)
    assert result["duration"] == pytest.approx(transcript.duration, abs=0.001)
    assert sum(float(line.split(" ")[3]) > 0 for line in render(transcript, "ctm").splitlines()) == heard
    (tier,) = parseTextgridStr(render(transcript, "textgrid"))["tiers"]
    assert sum(float(entry.end) > float(entry.start) for entry in tier["entries"]) == heard
    assert len(re.findall(r"\{\\k[1-9]\d*\}(?!\{)", render(transcript, "ass"))) == heard
    for format in ("srt", "vtt", "ass"):
        text = render(transcript, format, style=SubtitleStyle(highlight_words=True))
        cues = pysubs2.SSAFile.from_string(text, format)
        assert all(cue.end > cue.start for cue in cues)
        assert all(a.end <= b.start for a, b in pairwise(cues))
        assert text.count("<u>") == (0 if format == "ass" else heard)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.docx", {}, r"a\.docx: the extension names no output format"),
        ("a.srt", {"width": 3}, "unknown option 'width'"),
        ("a.srt", {"max_line_width": 0}, "max_line_width must be a whole number of 1 or more, not 0"),
        ("a.srt", {"max_line_count": True}, "max_line_count must be"),
        ("a.srt", {"highlight_words": "False"}, "highlight_words must be True or False"),
        ("a.vtt", {"word_times": 1}, "word_times must be True or False"),
        ("a.srt", {"reading_speed": 0}, "reading_speed must be a whole number"),
    ],
)
def test_wrong_options_are_named(name, options, message, tmp_path):
    with pytest.raises(OptionError, match=message):
        save(RESULT, tmp_path / name, **options)


def test_a_failed_write_names_the_file_and_leaves_nothing(tmp_path):
    (tmp_path / "a.srt").mkdir()
    with pytest.raises(OutputError, match=r"a\.srt: cannot be written"):
        save(RESULT, tmp_path / "a.srt")
    with pytest.raises(OutputError, match=r"a\.txt: cannot be written: .* surrogates"):
        save(Transcript((Segment((Word("\ud800", 0, 1),)),), "en", 1), tmp_path / "a.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["a.srt"]


def test_importing_loads_no_heavy_library():
    code = "import sys, wordclock.formats.scripts, wordclock.formats.manifests; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"av", "numpy", "praatio", "pypinyin", "pysubs2"} & set(loaded)
