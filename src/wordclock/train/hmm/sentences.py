"""Recordings whose text is read as it is written, and the paths of that text through a model's scores."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wordclock.align.hmm import Graph, Ints, forward_backward, viterbi
from wordclock.audio.grid import SAMPLE_RATE, Floats
from wordclock.errors import InputError
from wordclock.formats.corpora.rows import Row
from wordclock.progress import Progress
from wordclock.text.speakers import Sounds, speaker_for
from wordclock.text.words import split_words
from wordclock.timers.hmm.graphs import Costs, Spoken, word_graph
from wordclock.timers.hmm.states import Inventory
from wordclock.train.corpus import read_samples
from wordclock.train.hmm.labels import Samples

_LONGEST_SECONDS = 60
_MOST_PHONES = 255
_PLAIN_READING = Costs(hurried_phone=np.inf, filler=np.inf, skip=np.inf, skip_more=np.inf)


class Sentence(NamedTuple):
    samples: Samples
    words: list[Sounds]

    def graph(self, inventory: Inventory) -> Graph:
        return word_graph([Spoken(inventory.encode(sounds), _PLAIN_READING) for sounds in self.words]).graph


def read_sentences(rows: Sequence[Row], language: str, progress: Progress) -> list[Sentence]:
    speaker, sentences = speaker_for(language), []
    for row in progress.track("Reading", rows, len(rows)):
        samples = read_samples(row)
        if len(samples) > _LONGEST_SECONDS * SAMPLE_RATE:
            raise InputError(f"{row.audio}: longer than {_LONGEST_SECONDS} s; cut it into sentences")
        sentences.append(Sentence(samples, speaker.sounds(split_words(row.text or ""))))
    return sentences


def inventory_of(sentences: Iterable[Sentence]) -> Inventory:
    """The phones of the texts, or the commonest if there are too many."""
    readings = (reading for sentence in sentences for sounds in sentence.words for reading in sounds)
    counts = Counter(phone for reading in readings for word in reading for way in word for phone in way)
    return Inventory(sorted(phone for phone, _ in counts.most_common(_MOST_PHONES)))


def best_classes(scores: Floats, graph: Graph) -> Ints:
    """The class of each frame on the best path, or nothing if there is no path."""
    return graph.columns[viterbi(_without_filler(scores), graph)]


def class_chances(scores: Floats, graph: Graph) -> Floats:
    """Each frame's probability of each class over all paths, or zeros if there is no path."""
    return forward_backward(_without_filler(scores), *graph)[1][:, :-1]


def _without_filler(scores: Floats) -> Floats:
    return np.pad(scores, ((0, 0), (0, 1)), constant_values=-np.inf)
