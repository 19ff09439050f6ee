from itertools import groupby, pairwise

import pysubs2
import pytest
from formats.timed import quick, timed, transcripts
from hypothesis import given
from hypothesis import strategies as st

from wordclock.formats import SubtitleStyle, load, render, save
from wordclock.formats.captions import captions
from wordclock.formats.scripts import read_script
from wordclock.text.words import split_words

SENTENCE = (
    "When the long winter finally ended the people of the valley walked down to the river and waited there "
    "for the first boats to arrive from the distant southern coast."
)
SRT = """\
1
00:00:00,000 --> 00:00:00,900
<i>One two,
three</i>

2
00:00:01,000 --> 00:00:01,600 X1:1 X2:2 Y1:3 Y2:4
{\\an8}- Four?
- Five.

3
00:00:02,000 --> 00:00:03,000
♪ ♪

4
00:00:04,000 --> 00:00:04,300
6

5
00:00:05,000 --> 00:00:05,600
<font color="red">...channel</font>
11

"""
SRT_PAUSES = {3: 0.1, 5: 2.4, 6: 0.7}
VTT = """\
WEBVTT

STYLE
::cue { color: red }

intro
00:00:00.000 --> 00:00:00.900 line:0
<v Ann>Salt &amp; <b>pepper</b>

NOTE not spoken

00:00:02.000 --> 00:00:02.300
&lt;Yes&gt;

"""


def cues(transcript, **style):
    file = pysubs2.SSAFile.from_string(render(transcript, "srt", style=SubtitleStyle(**style)), keep_html_tags=True)
    return [(cue.start, cue.end, cue.text.replace(r"\N", "\n")) for cue in file]


def script_of(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return read_script(folder / name)


def test_breaks_fall_at_sense_boundaries():
    text = (
        "We observe today not a victory of party but a celebration of freedom, symbolizing an end as well as a start."
    )
    assert cues(timed(text)) == [
        (0, 3810, "We observe today not a victory of party\nbut a celebration of freedom,"),
        (3900, 6300, "symbolizing an end as well as a start."),
    ]


def test_a_brief_cue_lingers_and_a_long_pause_ends_it():
    assert cues(timed("well then", pauses={1: 2}, duration=2.8)) == [(0, 840, "well"), (2300, 2800, "then")]


def test_a_sentence_too_brief_to_read_shares_a_cue():
    assert cues(timed("Yes. That is right.")) == [(0, 1200, "Yes. That is right.")]


@pytest.mark.parametrize(("language", "end"), [("en", 1700), ("de", 2000)])
def test_fast_speech_stays_for_its_reading_time(language, end):
    text = "Internationale Telekommunikationen"
    assert cues(timed(text, language=language)) == [(0, end, text)]


def test_slow_speech_is_cut_at_seven_seconds():
    assert [text for *_, text in cues(timed("one two, three four five", length=2))] == ["one two,", "three four five"]


def test_children_get_longer_to_read():
    assert cues(timed("Internationale Telekommunikationen"), reading_speed=10)[0][:2] == (0, 3400)


def test_a_gap_that_would_flicker_is_closed():
    text = "We waited by the harbour wall all night. Nobody came to tell us what had happened."
    assert [cue[:2] for cue in cues(timed(text, pauses={8: 0.45}), max_line_count=1)] == [(0, 2760), (2850, 5250)]
    assert [cue[:2] for cue in cues(timed(text, pauses={8: 0.55}), max_line_count=1)] == [(0, 2400), (2950, 5350)]


def test_a_sentence_that_is_too_fast_to_read_shares_the_time_of_a_slow_one():
    transcript = timed("Extraordinary circumstances intervened yesterday afternoon. So we go.")
    assert [cue[2].split()[-1] for cue in cues(transcript, reading_speed=50)] == ["afternoon.", "go."]
    assert [cue[2].split()[-1] for cue in cues(transcript)] == ["go."]


@pytest.mark.parametrize(
    ("language", "width", "lines"),
    [
        ("en", 24, ["Soon the yellow lamps", "would light up"]),
        ("de", 24, ["Wir fahren morgen", "mit dem alten Boot"]),
        ("fr", 24, ["Nous avons attendu", "dans la petite maison"]),
        ("zh", 10, ["我们明天早上", "在学校门口见面"]),
        ("zh", 12, ["这家公司去年卖出了", "三千五百台新的电脑"]),
        ("zh", 12, ["今天的天气非常不好", "所以比赛推迟到下个星期"]),
    ],
)
def test_lines_keep_words_and_phrases_whole(language, width, lines):
    text = ("" if language == "zh" else " ").join(lines)
    assert [cue[2] for cue in cues(timed(text, language=language), max_line_width=width)] == ["\n".join(lines)]


@pytest.mark.parametrize("highlight", [False, True])
@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
@pytest.mark.parametrize(
    ("text", "gap", "width", "count"), [("我的书在他的包里面吗" * 6, "", 16, 2), (SENTENCE, " ", 42, 1)]
)
def test_limits_hold_and_each_cue_is_timed_by_its_own_words(text, gap, width, count, format, highlight):
    style = SubtitleStyle(width, count, highlight_words=highlight)
    file = pysubs2.SSAFile.from_string(render(timed(text, duration=0.3 * len(split_words(text))), format, style=style))
    shown = [(plain, list(run)) for plain, run in groupby(file, key=lambda cue: cue.plaintext)]
    assert gap.join(plain.replace("\n", gap) for plain, _ in shown) == text
    said = 0
    for plain, run in shown:
        assert len(plain.split("\n")) <= count
        assert max(map(len, plain.split("\n"))) <= width
        assert run[0].start == 300 * said
        said += len(split_words(plain))
        assert run[-1].end in (300 * said - 90, 300 * len(split_words(text)))


def test_webvtt_word_times_lie_inside_the_cue_and_replace_highlighting():
    transcript = timed("Good green morning & all", pauses={0: 1, 2: 0.1}, unheard={"green"})
    expected = "00:00:01.000 --> 00:00:02.300\nGood green <00:00:01.400>morning <00:00:01.700>&amp; <00:00:02.000>all"
    for highlight in (False, True):
        style = SubtitleStyle(highlight_words=highlight, word_times=True)
        assert render(transcript, "vtt", style=style) == f"WEBVTT\n\n{expected}\n\n"
    assert cues(transcript, word_times=True) == cues(transcript)


def test_a_word_limit_makes_one_line_cues():
    assert [text for *_, text in cues(timed("red green blue"), max_words_per_line=1)] == ["red", "green", "blue"]


def test_highlighting_repeats_the_cue_for_each_word_and_pause():
    assert cues(timed("Good green morning", pauses={2: 0.1}, unheard={"green"}), highlight_words=True) == [
        (0, 300, "<u>Good</u> green morning"),
        (300, 400, "Good green morning"),
        (400, 700, "Good green <u>morning</u>"),
        (700, 900, "Good green morning"),
    ]


def test_unheard_words_do_not_time_a_cue():
    transcript = timed("Heading\n\nUm, hello there", pauses={2: 20}, unheard={"Heading", "Um,"})
    assert cues(transcript) == [(20_000, 20_840, "Um, hello there")]


@quick
@given(transcripts(), st.integers(5, 50), st.integers(1, 3), st.integers(1, 9))
def test_limits_hold_and_no_heard_word_is_lost(transcript, width, count, per_line):
    shown = captions(transcript, SubtitleStyle(width, count, per_line))
    heard = [word.start for caption in shown for word in caption.segment.words if word.heard]
    assert heard == [word.start for word in transcript.words if word.heard]
    for caption in shown:
        words = caption.segment.words
        edges = [0, *(i for i, word in enumerate(words) if word.text.startswith("\n")), len(words)]
        assert len(edges) - 1 <= count
        for line, (first, last) in zip(caption.text.split("\n"), pairwise(edges), strict=True):
            assert last - first <= per_line
            assert len(line) <= width or last - first == 1
        assert caption.end - caption.start <= 7.001


def test_a_well_timed_srt_comes_back_unchanged_also_through_json(tmp_path):
    transcript = timed(script_of(tmp_path, "a.srt", SRT), pauses=SRT_PAUSES)
    assert transcript.text == "One two,\nthree\n- Four?\n- Five.\n♪ ♪\n6\n...channel\n11"
    assert render(transcript, "srt") == SRT
    assert r",,{\an8}{\k30}- Four?" in render(transcript, "ass")
    save(transcript, tmp_path / "a.json")
    assert load(tmp_path / "a.json") == transcript


def test_cues_move_with_their_words(tmp_path):
    moved = cues(timed(script_of(tmp_path, "a.srt", SRT), pauses=SRT_PAUSES | {3: 20.1}))
    assert [cue[:2] for cue in moved] == [(0, 900), (21000, 21600), (22000, 23000), (24000, 24300), (25000, 25600)]


def test_a_cue_without_speech_shrinks_to_the_room_left(tmp_path):
    moved = cues(timed(script_of(tmp_path, "a.srt", SRT), pauses=SRT_PAUSES | {5: 0.4}))
    assert moved[2] == (1600, 2000, "♪ ♪")


def test_webvtt_keeps_identifiers_settings_notes_and_tags(tmp_path):
    transcript = timed(script_of(tmp_path, "a.vtt", VTT.replace("&amp; ", "&amp; <00:00.600>")), pauses={3: 1.1})
    assert transcript.text == "Salt & pepper\n<Yes>"
    assert render(transcript, "vtt") == VTT
    assert cues(transcript)[0] == (0, 900, "[Ann] Salt & <b>pepper</b>")
    assert r"{\k30}Salt {\k30}& {\b1}{\k30}pepper{\b0}" in render(transcript, "ass")


def test_highlighting_nests_inside_the_tags_of_a_cue(tmp_path):
    transcript = timed(script_of(tmp_path, "a.srt", "1\n0:00:00,0 --> 0:00:00,6\n<i>Oh no</i>!"))
    shown = [text for *_, text in cues(transcript, highlight_words=True)]
    assert shown == ["<i><u>Oh</u> no</i>!", "<i>Oh <u>no</u></i><u>!</u>"]


def test_a_limit_lays_the_cues_out_afresh(tmp_path):
    transcript = timed(script_of(tmp_path, "a.srt", SRT), pauses=SRT_PAUSES)
    assert [text for *_, text in cues(transcript, max_words_per_line=1)][:3] == ["One", "two,", "three"]
