"""A GMM-HMM timer for any language, from audio and text alone: a flat start, Baum-Welch, then Viterbi."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from torch import Tensor

from wordclock.align.hmm import Graph
from wordclock.audio.grid import SAMPLE_RATE
from wordclock.errors import InputError
from wordclock.progress import Progress
from wordclock.timers.hmm.scorer import grouped_spectra
from wordclock.timers.hmm.states import PAUSE
from wordclock.train.corpus import checked_rows
from wordclock.train.hmm.folder import save_timer
from wordclock.train.hmm.labels import as_floats
from wordclock.train.hmm.mixtures import Cepstra, Mixtures
from wordclock.train.hmm.sentences import Sentence, best_classes, class_chances, inventory_of, read_sentences

Language = Annotated[str, Field(pattern="^[a-z]{2,3}$")]

_QUIET_SHARE = 0.15  # Of each recording's frames, which give the pause its first Gaussian.
_ROUNDS_PER_SPLIT = 2
_ACOUSTIC_SCALE = 0.45  # Of the finished timer. Below it wrong texts are heard, and above it right ones are lost.
_BAUM_WELCH_MINUTES = 8  # Of the shortest sentences: a search over all paths costs the square of a sentence's length.


class GmmRecipe(BaseModel, extra="forbid", frozen=True):
    kind: Literal["gmm"]
    language: Language
    manifests: list[Path] = Field(min_length=1)
    minutes: PositiveFloat = 20
    baum_welch_rounds: PositiveInt = 10
    viterbi_rounds: PositiveInt = 7
    gaussians: Literal[1, 2, 4, 8, 16, 32] = 8
    seed: int = Field(0, ge=0)


def train(recipe: GmmRecipe, data: Path, output: Path, progress: Progress) -> None:
    """Train on the manifests under `data`, and write a folder that `--timer` takes."""
    rows = [row for manifest in recipe.manifests for row in checked_rows(data / manifest, need_text=True)]
    flat_start(recipe, read_sentences(rows, recipe.language, progress), data, output, progress)


@torch.no_grad()
def flat_start(recipe: GmmRecipe, sentences: Sequence[Sentence], data: Path, output: Path, progress: Progress) -> None:
    """As `train`, on sentences that have been read."""
    torch.manual_seed(recipe.seed)
    drawn = [sentences[n] for n in np.random.default_rng(recipe.seed).permutation(len(sentences))]
    chosen = sorted(drawn[: _count(drawn, recipe.minutes)], key=lambda sentence: len(sentence.samples))
    inventory, cepstra = inventory_of(sentences), Cepstra()
    clips = [cepstra(torch.from_numpy(grouped_spectra(as_floats(sentence.samples))))[0] for sentence in chosen]
    pairs = [(clip, sentence.graph(inventory)) for clip, sentence in zip(clips, chosen, strict=True)]

    mixtures = Mixtures(inventory.classes, torch.cat(clips))
    quiet = torch.cat([clip[clip[:, 0] <= clip[:, 0].quantile(_QUIET_SHARE)] for clip in clips])
    mixtures.means[PAUSE] = quiet.mean(dim=0)
    rounds = range(-recipe.baum_welch_rounds, recipe.viterbi_rounds)
    for n in progress.track("Finding the phones", rounds, len(rounds)):
        hard = n >= 0
        if hard and n % _ROUNDS_PER_SPLIT == 0 and mixtures.counts.shape[1] < recipe.gaussians:
            mixtures.split()
        heard = pairs if hard else pairs[: _count(chosen, _BAUM_WELCH_MINUTES)]
        totals = sum(mixtures.statistics(clip, _occupancy(mixtures(clip), graph, hard)) for clip, graph in heard)
        if not isinstance(totals, Tensor) or not totals[PAUSE + 1 :].any():
            raise InputError(f"{data / recipe.manifests[0]}: none of its texts could be aligned with its audio")
        mixtures.update(totals)
    mixtures.scale = _ACOUSTIC_SCALE
    equal = np.ones(inventory.classes)  # Its scores are likelihoods already, with no prior to divide by.
    save_timer(torch.nn.Sequential(cepstra, mixtures), recipe.language, inventory, equal, output)


def _count(sentences: Sequence[Sentence], minutes: float) -> int:
    """How many of the first sentences it takes to fill so many minutes."""
    ends = np.cumsum([len(sentence.samples) for sentence in sentences])
    return 1 + int(np.searchsorted(ends, minutes * 60 * SAMPLE_RATE))


def _occupancy(posteriors: Tensor, graph: Graph, hard: bool) -> Tensor:
    """Each frame's probability of each class: over all paths, or with `hard` on the best. Zero if there is no path."""
    if not hard:
        return torch.from_numpy(class_chances(posteriors.numpy(), graph))
    occupancy, classes = np.zeros(posteriors.shape, np.float32), best_classes(posteriors.numpy(), graph)
    occupancy[np.arange(len(classes)), classes] = 1
    return torch.from_numpy(occupancy)
