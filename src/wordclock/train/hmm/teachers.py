"""Labelling speech with an `hmm` timer: one that the recipe names, or Gaussian mixtures that are trained first."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wordclock.errors import InputError
from wordclock.files import atomic
from wordclock.pipeline.catalogue import HMM, resolve
from wordclock.progress import Progress
from wordclock.runtime.threads import available_cores, map_ahead
from wordclock.timers.hmm.states import PAUSE
from wordclock.timers.hmm.timer import HmmTimer
from wordclock.train.hmm.gmm import GmmRecipe, flat_start
from wordclock.train.hmm.labels import Utterance, as_floats
from wordclock.train.hmm.sentences import Sentence, best_classes


def named_teacher(name: str, language: str | None, output: Path) -> HmmTimer:
    choice = resolve(name, "timer") or HMM
    if choice.kind != HMM.kind or not choice.folder:
        raise InputError(f"{name}: only an hmm timer can be a teacher")
    if choice.folder.resolve() == output.resolve():
        raise InputError(f"{name}: the teacher would be overwritten; choose another output folder")
    choice.require(language)
    return HmmTimer(choice.folder)


def gmm_teacher(
    recipe: GmmRecipe, sentences: Sequence[Sentence], speech: str, data: Path, folder: Path, progress: Progress
) -> HmmTimer:
    """Train it into `folder`, unless that holds it already. `speech` stands for the sentences."""
    record, source = folder / "source.txt", f"{recipe.model_dump_json()} {speech}".encode()
    if not record.exists() or record.read_bytes() != source:
        record.unlink(missing_ok=True)
        flat_start(recipe, sentences, data, folder, progress)
        with atomic(record) as scratch:
            scratch.write_bytes(source)
    return HmmTimer(folder)


def timer_labels(teacher: HmmTimer, sentences: Sequence[Sentence], progress: Progress) -> list[Utterance]:
    """The sentences that the teacher can align."""

    def label(sentence: Sentence) -> Utterance | None:
        chunks = [scores for _, scores in teacher.scorer.stream([as_floats(sentence.samples)], threads=1)]
        if not chunks:
            return None
        classes = best_classes(np.concatenate(chunks), sentence.graph(teacher.inventory))
        if (classes == PAUSE).all():
            return None
        closed = np.append(classes, PAUSE).astype(np.intp)
        starts = np.flatnonzero(np.diff(closed, prepend=-1))
        return Utterance(sentence.samples, closed[starts], starts.astype(np.float64))

    labelled = map_ahead(label, sentences, available_cores())
    return list(filter(None, progress.track("Labelling", labelled, len(sentences))))
