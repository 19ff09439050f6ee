import numpy as np
import pytest

from wordclock.align import compiling, multiscale
from wordclock.align.dtw import Step
from wordclock.align.multiscale import warp_frames

STEPS = (Step(1, 1, 1), Step(1, 2, 1.5, 0.1), Step(2, 1, 1.5, 0.1))


@pytest.fixture(scope="module", autouse=True)
def both_ways():
    """These are too long for the interpreter."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiling, "_BUDGET", 0)
        yield


def sounds(seed, count):
    """Random unit vectors, each held for four frames and a little noisy."""
    rng = np.random.default_rng(seed)
    frames = np.repeat(rng.normal(size=(count // 4, 64)), 4, axis=0) + 0.4 * rng.normal(size=(count, 64))
    return (frames / np.linalg.norm(frames, axis=1, keepdims=True)).astype(np.float16)


def cost(first, second):
    return 0.5 - first @ second.T


def guided(monkeypatch, first, second, *gap):
    """The search with little room to go unguided, and how many costs it took."""
    sizes = []

    def counted(one, other):
        sizes.append(len(one) * len(other))
        return cost(one, other)

    monkeypatch.setattr(multiscale, "_MOST_CELLS", 2**14)
    return warp_frames(first, second, counted, STEPS, *gap), sum(sizes)


@pytest.mark.parametrize("seed", range(3))
def test_a_changing_tempo_is_followed_as_by_the_exact_search(monkeypatch, seed):
    first = sounds(seed, 1200)
    places = np.cumsum(1 + 0.4 * np.sin(np.arange(1100) / 90 + seed))
    second = first[np.rint(np.interp(places, places[[0, -1]], [0, 1199])).astype(int)]
    exact = warp_frames(first, second, cost, STEPS)
    assert guided(monkeypatch, first, second)[0].total == pytest.approx(exact.total)


def test_edits_are_found_down_to_a_piece_that_is_too_short_for_the_coarse_copies(monkeypatch):
    first, other = sounds(0, 4000), sounds(1, 700)
    second = np.concatenate(
        [other[:500], first[300:1500], first[2001:2021], first[2500:3000], other[500:], first[3000:]]
    )
    pieces = guided(monkeypatch, first, second, 3.0)[0].pieces
    expected = [(300, 500, 1499), (2001, 1700, 2020), (2500, 1720, 2999), (3000, 2420, 3999)]
    np.testing.assert_allclose([(*piece[0], piece[-1, 0]) for piece in pieces], expected, atol=3)


@pytest.mark.parametrize("seed", [0, 1], ids=["the same", "unrelated"])
def test_the_work_grows_as_the_length_does(monkeypatch, seed):
    short, long = (guided(monkeypatch, sounds(0, count), sounds(seed, count), 3.0)[1] for count in (1000, 8000))
    assert long < 10 * short
