"""Training a timer's judge, on speech whose texts have had words deleted, inserted and replaced."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.random import Generator
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from wordclock.audio.grid import SAMPLE_RATE, Floats
from wordclock.audio.recording import Recording
from wordclock.errors import InputError
from wordclock.files import atomic
from wordclock.formats.corpora.rows import Row
from wordclock.pipeline.catalogue import HMM, resolve
from wordclock.progress import Progress
from wordclock.runtime.descriptions import DESCRIPTION
from wordclock.text.words import split_words
from wordclock.timers.hmm.judge import JUDGE, Case, case_of
from wordclock.timers.hmm.timer import NETWORK, HmmTimer
from wordclock.train import noises
from wordclock.train.blocks import Block
from wordclock.train.corpus import Notebook, checked_rows, with_text
from wordclock.train.export import export_onnx
from wordclock.train.loop import Plan, fit, processes

_WIDTH = 64
_FAULTS = 0.2  # Of the words. Deleted words and those that the search skips are never judged.
_VERSIONS = 2  # Of each text,
_SHORT = 12  # and three times as many of one with fewer words, as faults at the ends of a text look different.
_BATCH = 24  # Texts.
_SPEEDS = (0.9, 0.95, 1, 1.05, 1.1)


class JudgeRecipe(BaseModel, extra="forbid", frozen=True):
    kind: Literal["judge"]
    timer: str = "hmm"
    manifests: list[Path] = Field(min_length=1)
    steps: PositiveInt = 2500
    learning_rate: PositiveFloat = 0.004
    seed: int = Field(0, ge=0)


class JudgeNetwork(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.units = nn.Sequential(nn.Linear(features, _WIDTH), Block(_WIDTH, 5), Block(_WIDTH, 9), nn.Dropout(0.1))
        self.words = nn.Sequential(nn.Linear(_WIDTH + 1, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, rows: Tensor, spans: Tensor) -> Tensor:
        """For each word of a `Case`, the log-odds that it is right."""
        totals = functional.pad(self.units(rows[None])[0].relu().cumsum(dim=0), (0, 0, 1, 0))
        lengths = (spans[:, 1:] - spans[:, :1]).float()
        logits: Tensor = self.words(
            torch.cat([(totals[spans[:, 1]] - totals[spans[:, 0]]) / lengths, lengths.log()], 1)
        )
        return logits[:, 0]


class _Objective(nn.Module):
    def __init__(self, network: JudgeNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, rows: Tensor, spans: Tensor, right: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self.network(rows, spans), right)


def train(recipe: JudgeRecipe, data: Path, output: Path, progress: Progress) -> None:
    """Write a copy of an `hmm` timer with a judge, which learns from the manifests under `data`."""
    choice = resolve(recipe.timer, "timer") or HMM
    if choice.kind != HMM.kind or not choice.folder:
        raise InputError(f"{recipe.timer}: only an hmm timer has a judge")
    corpora = [checked_rows(data / manifest) for manifest in recipe.manifests]
    notebook, team = Notebook(output / "work", progress), processes()
    with team.main_process_first():
        rows = [row for corpus in corpora for row in with_text(corpus, notebook) if split_words(row.text or "")]
    timer, rng = HmmTimer(choice.folder), np.random.default_rng(recipe.seed)
    vocabulary = [word for row in rows for word in split_words(row.text or "")]
    examples = [
        example
        for row in progress.track("Aligning", rows, len(rows))
        for example in _examples(timer, _scores(timer, row, rng), split_words(row.text or ""), vocabulary, rng)
    ]
    if not examples:
        raise InputError(f"{data / recipe.manifests[0]}: none of its texts could be aligned with its audio")
    network = _fitted(examples, recipe, output / "work", progress)
    if team.is_main_process:
        inputs = {
            "rows": (torch.ones(30, examples[0][0].rows.shape[1]), {0: "units"}),
            "spans": (torch.tensor([[0, 9], [9, 20], [20, 30]]), {0: "words"}),
        }
        export_onnx(network, inputs, output / JUDGE)
        for name in (NETWORK, DESCRIPTION):
            with atomic(output / name) as scratch:
                shutil.copyfile(choice.folder / name, scratch)


def _scores(timer: HmmTimer, row: Row, rng: Generator) -> Floats:
    """The timer has been trained on this speech, so it is changed in speed and disturbed."""
    samples = Recording((Recording(row.audio).read(), round(SAMPLE_RATE * rng.choice(_SPEEDS)))).read()
    return timer.scorer.whole(noises.disturbed(rng, noises.unit(samples)))


def _examples(
    timer: HmmTimer, scores: Floats, words: Sequence[str], vocabulary: Sequence[str], rng: Generator
) -> Iterator[tuple[Case, Floats]]:
    """Searches for faulty versions of a text, each with whether its placed words are right."""
    for _ in range(_VERSIONS * (3 if len(words) < _SHORT else 1)):
        version: list[tuple[str, bool]] = []
        for word in words:
            fault = rng.choice(["deleted", "inserted", "replaced"]) if rng.random() < _FAULTS else None
            other = vocabulary[int(rng.integers(len(vocabulary)))]
            if fault in ("inserted", "replaced") and other.strip().lower() != word.strip().lower():
                version.append((other, False))
            if fault in (None, "inserted"):
                version.append((word, True))
        found = timer.search(scores, timer.spoken([text for text, _ in version]))
        if any(found):
            yield (
                case_of(found),
                np.array([right for (_, right), at in zip(version, found, strict=True) if at], np.float32),
            )


def _fitted(
    examples: Sequence[tuple[Case, Floats]], recipe: JudgeRecipe, work: Path, progress: Progress
) -> JudgeNetwork:
    def draw(rng: Generator, _: int) -> list[Tensor]:
        cases, rights = zip(*(examples[n] for n in rng.integers(len(examples), size=_BATCH)), strict=True)
        offsets = np.cumsum([0, *(len(case.rows) for case in cases)])
        spans = [case.spans + offset for case, offset in zip(cases, offsets, strict=False)]
        return [torch.from_numpy(np.concatenate(part)) for part in ([case.rows for case in cases], spans, rights)]

    torch.manual_seed(recipe.seed)
    network = JudgeNetwork(examples[0][0].rows.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=0.1, fused=True)
    fit(
        _Objective(network),
        [optimiser],
        draw,
        Plan(recipe.steps, recipe.seed, recipe.model_dump_json()),
        work,
        progress,
    )
    return network
