import json
import re
from itertools import count

import pytest
from formats.timed import VERSION_1, quick, timed, timed_words
from hypothesis import given
from hypothesis import strategies as st
from praatio.textgrid import IntervalTier, Textgrid

from wordclock.errors import InputError
from wordclock.formats import reading, render
from wordclock.formats.scripts import read_script
from wordclock.formats.segments import group_words
from wordclock.transcript import Word

TEXT = "Café is open.\nCome in."
FILES = {
    "a.txt": f"\n{TEXT}\n\n",
    "a.LAB": TEXT,
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nCafé is open.\n\n2\n0:0:3.5-->0:0:4.5\n<i>Come in.</i>\n",
    "no-blank-lines.srt": "1\n00:00:01,000 --> 00:00:02,000\nCafé is open.\n2\n00:00:03,000 --> 00:00:04,000\nCome in.",
    "a.vtt": "WEBVTT\nKind: x\n\n00:01.000 --> 00:02.000\n \nCafé is open.\n\nb\n00:03.000 --> 00:04.000\nCome in.",
    "a.json": render(timed(TEXT), "json"),
}


def grid_file(folder, tiers, format="long_textgrid"):
    grid = Textgrid()
    for name, entries in tiers.items():
        grid.addTier(IntervalTier(name, entries, 0, 9))
    grid.save(str(folder / "a.TextGrid"), format, includeBlankSpaces=True)
    return folder / "a.TextGrid"


def texts(words):
    return [segment.text for segment in group_words(words)]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [("", "utf-8", "\n"), ("\ufeff", "utf-8", "\r\n"), ("\ufeff", "utf-16-le", "\r\n"), ("\ufeff", "utf-16-be", "\r")],
)
def test_text_as_people_save_it(name, mark, encoding, newline, tmp_path):
    (tmp_path / name).write_text(mark + FILES[name], encoding=encoding, newline=newline)
    assert read_script(tmp_path / name).text == TEXT


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"text": " Old", "segments": [{"text": " Hi there."}, {"text": " Bye."}]}, "Hi there. Bye."),
        ({"segments": [{"text": "Hi there."}, {"text": "Bye."}], "word_segments": []}, "Hi there. Bye."),
        ({"segments": [{"text": "你好。"}, {"text": "再见"}]}, "你好。再见"),
        ({"text": "Only text"}, "Only text"),
    ],
)
def test_json_of_other_tools(result, text, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(result))
    assert read_script(tmp_path / "a.json").text == text


@pytest.mark.parametrize("format", ["long_textgrid", "short_textgrid"])
def test_textgrid_tiers(format, tmp_path):
    words = {"Ann - words": [(0, 1, "hi"), (1, 2, "sil"), (2, 3, "you")], "notes": [(0, 3, "loud")]}
    assert read_script(grid_file(tmp_path, words, format)).text == "hi you"
    speakers = {"Ann": [(0, 2, "Hi Bob."), (4, 5, "Bye.")], "Bob": [(1.9, 3, "Hi Ann.")], "phones": [(0, 1, "HH")]}
    path = grid_file(tmp_path, speakers, format)
    assert read_script(path).text == "Hi Bob.\nHi Ann.\nBye."
    path.write_text(re.sub(r'(?s)(?<="Hi Bob\.").*', "\n", path.read_text()))
    with pytest.raises(InputError, match="cut short"):
        read_script(path)
    with pytest.raises(InputError, match="the tiers 'ORT', 'gloss' label the same speech"):
        read_script(grid_file(tmp_path, {"ORT": [(0, 2, "Hallo")], "gloss": [(0, 2, "hello")]}, format))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b" \n", "the text is empty"),
        ("a.vtt", b"WEBVTT\n", "the text is empty"),
        ("a.txt", "café".encode("cp1252"), "not UTF-8 text"),
        ("a.txt", "hello".encode("utf-16-le"), "not UTF-8 text"),
        ("a.docx", b"PK", "not a known kind of text"),
        ("a.srt", b"Just words", "has no cue times"),
        ("a.srt", b"1\n00:00:01,000 -> 00:00:02,000\nHi", "line 2: cannot read the times"),
        ("a.json", b'{\n"text": ', "not valid JSON at line 2"),
        ("a.json", b"", "the file is empty"),
        ("a.json", b"[]", "expected a JSON object"),
        ("a.json", b'{"name": "x"}', "not a transcript"),
        ("a.json", b'{"segments": [{"text": 3}]}', '"text" must be text, not 3'),
        ("a.TextGrid", b"hello", "not a TextGrid"),
        ("a.TextGrid", b'File type = "ooTextFile"', "the TextGrid is damaged"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(name, data, cause, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=re.escape(f"{name}: {cause}")):
        read_script(tmp_path / name)


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"a\.txt: No such file"):
        read_script(tmp_path / "a.txt")
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_script(VERSION_1)


@quick
@given(st.lists(st.text('ab我 .-—(♪"$\n', min_size=1, max_size=8).filter(str.strip), min_size=1, max_size=5))
def test_each_cue_keeps_its_own_text(tmp_path_factory, bodies):
    path = tmp_path_factory.getbasetemp() / "cues.srt"
    path.write_text("".join(f"1\n00:00:01,000 --> 00:00:02,000\n{body}\n\n" for body in bodies), encoding="utf-8")
    script = read_script(path)
    transcript = timed(script)
    assert transcript.text == script.text
    assert [segment.text.split() for segment in transcript.segments] == [body.split() for body in bodies]
    assert sum(word.heard for word in transcript.words) == len(timed_words(script.text))


def test_segments_end_at_sentences_pauses_and_deliberate_line_breaks():
    words = timed_words("A Title\nDr. Lee came. She sat\ndown and left\n\nthen more", pauses={8: 1.0})
    assert texts(words) == ["A Title", "\nDr. Lee came.", " She sat\ndown", " and left", "\n\nthen more"]


def test_a_long_segment_is_cut_at_its_best_place():
    assert [len(text.split()) for text in texts(timed_words("la " * 59 + "la, " + "la " * 40))] == [60, 40]


def test_an_endless_stream_is_grouped_lazily():
    assert next(group_words(Word(" la", second, second + 1) for second in count())).end == 30
