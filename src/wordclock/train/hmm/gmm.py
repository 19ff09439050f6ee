"""A GMM-HMM timer for any language, from audio and text alone: a flat start, Baum-Welch, then Viterbi."""

from collections import Counter
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, Field, PositiveInt
from torch import Tensor

from wordclock.align.hmm import Graph, forward_backward, viterbi
from wordclock.audio.recording import Recording
from wordclock.errors import InputError
from wordclock.progress import Progress
from wordclock.text.speakers import speaker_for
from wordclock.text.words import split_words
from wordclock.timers.hmm.graphs import Costs, Spoken, word_graph
from wordclock.timers.hmm.scorer import grouped_spectra
from wordclock.timers.hmm.states import PAUSE, Inventory
from wordclock.train.corpus import checked_rows
from wordclock.train.hmm.folder import save_timer
from wordclock.train.hmm.mixtures import Cepstra, Mixtures

_MOST_PHONES = 255
_LONGEST_SECONDS = 60
_QUIET_SHARE = 0.15  # Of each recording's frames, which give the pause its first Gaussian.
_PLAIN_READING = Costs(hurried_phone=np.inf, filler=np.inf, skip=np.inf, skip_more=np.inf)
_ROUNDS_PER_SPLIT = 2


class GmmRecipe(BaseModel, extra="forbid", frozen=True):
    kind: Literal["gmm"]
    language: str = Field(pattern="^[a-z]{2,3}$")
    manifests: list[Path] = Field(min_length=1)
    baum_welch_rounds: PositiveInt = 10
    viterbi_rounds: PositiveInt = 7
    gaussians: Literal[1, 2, 4, 8, 16, 32] = 8
    seed: int = Field(0, ge=0)


@torch.no_grad()
def train(recipe: GmmRecipe, data: Path, output: Path, progress: Progress) -> None:
    """Train on the manifests under `data`, and write a folder that `--timer` takes."""
    torch.manual_seed(recipe.seed)
    rows = [row for manifest in recipe.manifests for row in checked_rows(data / manifest, need_text=True)]
    speaker = speaker_for(recipe.language)
    texts = [speaker.sounds(split_words(row.text or "")) for row in rows]
    counts = Counter(
        phone
        for text in texts
        for sounds in text
        for reading in sounds
        for word in reading
        for way in word
        for phone in way
    )
    inventory = Inventory(sorted(phone for phone, _ in counts.most_common(_MOST_PHONES)))
    graphs = [word_graph([Spoken(inventory.encode(sounds), _PLAIN_READING) for sounds in text]).graph for text in texts]
    cepstra, clips = Cepstra(), []
    for row in progress.track("Reading", rows, len(rows)):
        recording = Recording(row.audio)
        clips.append(cepstra(torch.from_numpy(grouped_spectra(recording.read())))[0])
        if recording.seconds > _LONGEST_SECONDS:
            raise InputError(f"{row.audio}: longer than {_LONGEST_SECONDS} s; cut it into sentences")

    mixtures = Mixtures(inventory.classes, torch.cat(clips))
    quiet = torch.cat([clip[clip[:, 0] <= clip[:, 0].quantile(_QUIET_SHARE)] for clip in clips])
    mixtures.means[PAUSE] = quiet.mean(dim=0)
    rounds = recipe.baum_welch_rounds + recipe.viterbi_rounds
    for n in progress.track("Training", range(rounds), rounds):
        hard = n >= recipe.baum_welch_rounds
        if (
            hard
            and (n - recipe.baum_welch_rounds) % _ROUNDS_PER_SPLIT == 0
            and mixtures.counts.shape[1] < recipe.gaussians
        ):
            mixtures.split()
        totals = sum(
            mixtures.statistics(clip, _occupancy(mixtures(clip), graph, hard))
            for clip, graph in zip(clips, graphs, strict=True)
        )
        if not isinstance(totals, Tensor) or not totals[PAUSE + 1 :].any():
            raise InputError(f"{data / recipe.manifests[0]}: none of its texts could be aligned with its audio")
        mixtures.update(totals)
    frames = mixtures.counts.sum(dim=1).double().numpy()
    save_timer(torch.nn.Sequential(cepstra, mixtures), recipe.language, inventory, frames, output)


def _occupancy(posteriors: Tensor, graph: Graph, hard: bool) -> Tensor:
    """Each frame's probability of each class: over all paths, or with `hard` on the best. Zero if there is no path."""
    scores = np.pad(posteriors.numpy(), ((0, 0), (0, 1)), constant_values=-np.inf)  # Here no speech lacks text.
    if not hard:
        return torch.from_numpy(forward_backward(scores, *graph)[1][:, :-1])
    occupancy, path = np.zeros_like(scores), viterbi(scores, graph)
    occupancy[np.arange(len(path)), graph.columns[path]] = 1
    return torch.from_numpy(occupancy[:, :-1])
