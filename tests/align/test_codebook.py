import numpy as np

from wordclock.align.codebook import quantise


def test_clusters_get_their_means_as_codes():
    rng = np.random.default_rng(0)
    clusters = rng.normal(size=(5, 1, 8)) + 0.05 * rng.normal(size=(5, 1000, 8))
    codes, rows = quantise(clusters.reshape(-1, 8).astype(np.float32), 5)
    np.testing.assert_allclose(codes[rows], np.repeat(clusters.mean(axis=1), 1000, axis=0), atol=1e-5)


def test_few_or_repeated_frames_are_their_own_codes():
    frames = np.eye(3, dtype=np.float32)[[0, 1, 1, 2, 0]]
    codes, rows = quantise(frames, 64)
    assert (len(codes), codes[rows].tolist()) == (3, frames.tolist())
