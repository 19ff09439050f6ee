"""What holds for every result, and comparing times."""

import json
from itertools import pairwise

import numpy as np

from wordclock.formats import render


def valid(transcript, text=None):
    """Check the promises of the JSON result, and hand the transcript back."""
    result = json.loads(render(transcript, "json"))
    words = [word for segment in result["segments"] for word in segment["words"]]
    assert "".join(word["word"] for word in words) == result["text"] == (text or result["text"]).strip()
    edges = [0, *(word[edge] for word in words for edge in ("start", "end")), result["duration"]]
    assert edges == sorted(edges) == [round(edge, 3) for edge in edges]
    assert np.allclose(times(transcript).ravel(), edges[1:-1], atol=1e-9)
    for word in words:
        assert (word["end"] > word["start"]) == word.get("heard", True)
        assert 0 <= word["probability"] <= 1
        if phones := word.get("phones"):
            assert (phones[0]["start"], phones[-1]["end"]) == (word["start"], word["end"])
            assert all(a["start"] < a["end"] == b["start"] for a, b in pairwise(phones))
    covered = sorted((part["start"], part["end"]) for part in words + result["untranscribed"] if part.get("heard", 1))
    assert all(a[0] < a[1] <= b[0] for a, b in pairwise([*covered, (result["duration"], None)]))
    return transcript


def times(transcript):
    return np.array([(word.start, word.end) for word in transcript.words]).reshape(-1, 2)


def assert_near(found, expected, seconds):
    np.testing.assert_allclose(found, expected, rtol=0, atol=seconds + 1e-9)


def assert_true_times(found, expected):
    """Against Flite's own phone edges, which are not quite where a person would put them."""
    assert_near(found, expected, 0.15)
    assert np.abs(np.subtract(found, expected)).mean() < 0.03


def plain(text):
    return [word.strip('.,?!"').lower() for word in text.split()]
