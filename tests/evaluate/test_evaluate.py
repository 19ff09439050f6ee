import json
from unittest.mock import patch

import pytest
from formats.timed import quick, timed
from hypothesis import given, settings
from hypothesis import strategies as st

from wordclock.errors import InputError
from wordclock.evaluate import evaluate, pairing
from wordclock.evaluate.report import table
from wordclock.transcript import Segment, Transcript, Word

TRUTH = [{"word": word, "start": i, "end": i + 1} for i, word in enumerate(["the", "red", "boat", "sank"])]
GUESS = [("The", 0.02, 1), (" green", 1, 2), (" boat", 2.1, 2.96), (" sank,", 3, 4.2), (" fast.", 4.2, 5)]


def manifest(folder, *rows):
    (folder / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "set.jsonl"


@pytest.fixture
def figures(tmp_path):
    Transcript((Segment(tuple(Word(*word) for word in GUESS)),), "en", 5).save(tmp_path / "out/a.json")
    return evaluate(manifest(tmp_path, {"audio": "audio/a.wav", "words": TRUTH}), tmp_path / "out")


def test_figures_worked_out_by_hand(figures):
    assert figures == {
        **{"clips": 1, "words": 4, "timed_words": 4, "wer": 50.0},
        **{"mae_ms": 60.0, "start_bias_ms": 40.0, "end_bias_ms": 53.3, "within_20": 50.0, "within_50": 66.7},
        **{"precision_80": 20.0, "recall_80": 25.0, "avg_diff_80": 10.0},
        **{"precision_160": 40.0, "recall_160": 50.0, "avg_diff_160": 40.0},
        **{"precision_240": 60.0, "recall_240": 75.0, "avg_diff_240": 60.0},
    }


def test_table(figures):
    lines = [" ".join(line.split()) for line in table(figures).splitlines()]
    assert {"Word error rate 50.0 %", "Mean boundary error 60.0 ms", "160 ms 40.0 50.0 40.0"} < set(lines)
    assert table({"words": 1200, "wer": 0.0}).endswith("they need word times on both sides.")


def test_a_text_reference_gives_text_figures(tmp_path):
    (tmp_path / "truth.txt").write_text("我用iPhone打开了。", encoding="utf-8")
    timed("我用iPhones打开").save(tmp_path / "guess.json")
    assert evaluate(tmp_path / "truth.txt", tmp_path / "guess.json") == {
        "clips": 1,
        "words": 6,
        "wer": 33.3,
        "cer": 18.2,
    }


def test_timing_covers_only_the_timed_rows(tmp_path):
    rows = [{"audio": "x/a.wav", "words": TRUTH}, {"audio": "y/a.wav", "text": "Go on"}, {"audio": "y/unlabelled.wav"}]
    timed("the red boat sank", length=1).save(tmp_path / "out/x/a.json")
    timed("go in").save(tmp_path / "out/y/a.json")
    figures = evaluate(manifest(tmp_path, *rows), tmp_path / "out")
    assert [figures[key] for key in ("clips", "words", "wer", "timed_words", "precision_80")] == [2, 6, 16.7, 4, 100]


def test_textgrids_in_a_tree_match_flat_results_and_json_wins_over_srt(tmp_path):
    timed("one two").save(tmp_path / "truth/ann/a.1.TextGrid")
    for extension in ("json", "srt"):
        timed("one two", pauses={0: 0.03}).save(tmp_path / f"out/a.1.{extension}")
    assert evaluate(tmp_path / "truth", tmp_path / "out")["mae_ms"] == 30


def test_an_empty_result_scores_no_recall(tmp_path):
    Transcript((), "en", 4).save(tmp_path / "a.json")
    figures = evaluate(manifest(tmp_path, {"audio": "a.wav", "words": TRUTH}), tmp_path / "a.json")
    assert [figures[key] for key in ("wer", "recall_80", "precision_80", "mae_ms")] == [100, 0, None, None]
    assert "- ms" in table(figures)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"audio": "a.wav", "text": "Hi"}, {"audio": "b.wav", "text": "Hi"}], "out: has no result for b$"),
        ([{"audio": "x/a.wav", "text": "Hi"}, {"audio": "y/a.wav", "text": "Hi"}], "no result for x/a and 1 more"),
        ([{"audio": "a.wav", "text": "Hi"}, {"text": "Hi"}], 'line 2: "audio" is missing'),
        ([{"audio": "a.wav"}], "has no words to compare with"),
    ],
)
def test_nothing_is_skipped_silently(rows, message, tmp_path):
    timed("Hi").save(tmp_path / "out/a.json")
    with pytest.raises(InputError, match=message):
        evaluate(manifest(tmp_path, *rows), tmp_path / "out")


def traced(reference, hypothesis):
    """The pairs by the textbook table: of the steps back that keep the cost, the first of diagonal, up and left."""
    cells = {}
    for i in range(len(reference) + 1):
        for j in range(len(hypothesis) + 1):
            if not (i and j):
                cells[i, j] = (i + j, [])
                continue
            cost, pairs = cells[i - 1, j - 1]
            diagonal = (cost, [(i - 1, j - 1), *pairs]) if reference[i - 1] == hypothesis[j - 1] else (cost + 1, pairs)
            gaps = [(cost + 1, pairs) for cost, pairs in (cells[i - 1, j], cells[i, j - 1])]
            cells[i, j] = min(diagonal, *gaps, key=lambda cell: cell[0])
    return cells[len(reference), len(hypothesis)][1]


@settings(quick, max_examples=300)
@given(st.text("abc", max_size=20), st.text("abc", max_size=20), st.sampled_from([1, 4, 512]))
def test_pairing_breaks_ties_as_the_full_table_does(reference, hypothesis, block):
    with patch.object(pairing, "BLOCK", block):
        assert pairing.pair_words(reference, hypothesis) == traced(reference, hypothesis)


def test_pairing_a_long_recording():
    reference = [str(index % 997) for index in range(20_000)]
    kept = [index for index in range(20_000) if index % 50]
    assert [i for i, _ in pairing.pair_words(reference, [reference[index] for index in kept])] == kept[::-1]
