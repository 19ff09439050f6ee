from collections import Counter
from functools import reduce
from itertools import groupby, product

import numpy as np
import pytest

from wordclock.align.prefixes import empty_prefix, extend


@pytest.mark.parametrize("labels", [(), (1,), (2, 2), (1, 2, 1), (1, 1, 1, 1)])
def test_scores_are_sums_over_every_path(labels):
    chances = np.random.default_rng(len(labels)).dirichlet(np.ones(3), 6)
    texts = Counter()
    for path in product(range(3), repeat=6):
        texts[tuple(label for label, _ in groupby(path) if label)] += chances[range(6), path].prod()
    scores = np.log(chances, dtype=np.float32)
    prefix = reduce(lambda so_far, label: extend(so_far, label, scores, 0), labels, empty_prefix(scores, 0))
    begun = sum(chance for text, chance in texts.items() if text[: len(labels)] == labels)
    assert np.exp([prefix.score, prefix.complete]) == pytest.approx([begun, texts[labels]], rel=1e-4)
