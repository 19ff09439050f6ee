"""Training the `hmm` timer: labels from PocketSphinx, moved to the signal's edges, teach a small network."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from wordclock.errors import InputError
from wordclock.formats.manifests import Row
from wordclock.progress import Progress
from wordclock.runtime.threads import available_cores
from wordclock.train.corpus import FULL_SCALE, Corpus, Notebook, checked_rows, read_samples, with_text
from wordclock.train.hmm.batches import Batches
from wordclock.train.hmm.drawls import Utterance
from wordclock.train.hmm.edges import sharpen
from wordclock.train.hmm.features import BANDS
from wordclock.train.hmm.folder import save_timer
from wordclock.train.hmm.network import StateNetwork
from wordclock.train.hmm.sphinx import ENGLISH, sphinx_states
from wordclock.train.loop import Plan, fit, processes
from wordclock.train.muon import Muon

_ROW_FRAMES = 512
_WIDEST_MASK = 10  # Mel bands.


class HmmRecipe(BaseModel, extra="forbid", frozen=True):
    kind: Literal["hmm"]
    corpora: list[Corpus] = Field(min_length=1)
    steps: PositiveInt = 4000
    batch_rows: PositiveInt = 12
    learning_rate: PositiveFloat = 0.004
    weight_decay: float = Field(0.05, ge=0)
    fine_width: PositiveInt = 128
    coarse_width: PositiveInt = 256
    coarse_blocks: PositiveInt = 5
    seed: int = Field(0, ge=0)


class _Objective(nn.Module):
    def __init__(self, network: StateNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, spectra: Tensor, labels: Tensor) -> Tensor:
        features = self.network.features(spectra)
        centres, widths = torch.rand(2, len(features), 1, 1, device=features.device)
        bands = torch.arange(2 * BANDS, device=features.device) % BANDS
        kept = (bands - centres * BANDS).abs() >= widths * _WIDEST_MASK / 2
        return nn.functional.nll_loss(self.network.classify(features * kept).flatten(0, 1), labels.flatten())


def train(recipe: HmmRecipe, data: Path, output: Path, progress: Progress) -> None:
    """Train on the manifests under `data`, and write a folder that `--timer` takes."""
    manifests = [data / corpus.manifest for corpus in recipe.corpora]
    corpora = [checked_rows(manifest) for manifest in manifests]
    notebook, team = Notebook(output / "work", progress), processes()
    utterances: list[Utterance] = []
    chances: list[float] = []
    for corpus, manifest, rows in zip(recipe.corpora, manifests, corpora, strict=True):
        with team.main_process_first():
            labelled = _label(with_text(rows, notebook), notebook)
        if not labelled:
            raise InputError(f"{manifest}: none of its texts could be aligned with its audio")
        total = sum(len(utterance.samples) for utterance in labelled)
        utterances += labelled
        chances += [corpus.share * len(utterance.samples) / total for utterance in labelled]
    batches = Batches(utterances, chances, recipe.seed)

    torch.manual_seed(recipe.seed)
    network = StateNetwork(ENGLISH.classes, recipe.fine_width, recipe.coarse_width, recipe.coarse_blocks)
    matrices = [weight for weight in network.parameters() if weight.ndim == 2 and weight is not network.head.weight]
    others = [weight for weight in network.parameters() if weight.ndim != 2 or weight is network.head.weight]
    optimisers = [
        Muon(matrices, recipe.learning_rate, recipe.weight_decay),
        torch.optim.AdamW(others, recipe.learning_rate, weight_decay=0, fused=True),
    ]
    fit(
        _Objective(network),
        optimisers,
        lambda rng, _: [torch.from_numpy(part) for part in batches.draw(rng, recipe.batch_rows, _ROW_FRAMES)],
        Plan(recipe.steps, recipe.seed, recipe.model_dump_json()),
        output / "work",
        progress,
    )
    frames = np.zeros(ENGLISH.classes)
    for utterance in utterances:
        np.add.at(frames, utterance.classes[:-1], np.diff(utterance.starts))
    if team.is_main_process:
        save_timer(network, "en", ENGLISH, frames, output)


def _label(rows: list[Row], notebook: Notebook) -> list[Utterance]:
    """The rows that PocketSphinx can align."""
    with ProcessPoolExecutor(available_cores(), multiprocessing.get_context("spawn")) as pool:
        alignments = notebook.map("Labelling", sphinx_states, rows, pool)

    def load(item: tuple[Row, list[tuple[int, float]]]) -> Utterance:
        samples = read_samples(item[0])
        classes, starts = map(np.array, zip(*item[1], strict=True))
        return Utterance(samples, classes, sharpen(np.divide(samples, FULL_SCALE, dtype=np.float32), classes, starts))

    aligned = [item for item in zip(rows, alignments, strict=True) if item[1]]
    return list(notebook.progress.track("Reading", map(load, aligned), len(aligned)))
