"""The spoken examples that `find` looks for."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wordclock.audio.grid import Floats, to_frames
from wordclock.audio.recording import Recording, Source
from wordclock.errors import InputError
from wordclock.formats.scripts import read_script
from wordclock.pipeline.corpora.plans import plan_aligning, plan_transcribing
from wordclock.pipeline.matching.listening import listen, sounds_of
from wordclock.pipeline.options import Options
from wordclock.pipeline.speech import is_speech

Query = Source | Mapping[str, Source | list[Source]]

MAX_SECONDS = 30  # Of one example's file.
_LEAST_SPEECH = to_frames(0.08)  # A shorter sound at either end is taken for a click.


class Example(NamedTuple):
    label: str | None
    sounds: Floats


def read_examples(query: Query, options: Options) -> list[Example]:
    """One example with no label, or the labelled ones of a folder or a mapping."""
    examples = [Example(label, _speech(Recording(source), options)) for label, source in _sources(query)]
    if not examples:
        raise InputError("there are no examples to look for")
    return examples


def _sources(query: Query) -> Iterator[tuple[str | None, Source]]:
    if isinstance(query, Mapping):
        for label, sources in query.items():
            yield from ((label, source) for source in (sources if isinstance(sources, list) else [sources]))
    elif isinstance(query, str | os.PathLike) and Path(query).is_dir():
        yield from _in_folder(Path(query))
    else:
        yield None, query


def _in_folder(folder: Path) -> Iterator[tuple[str, Path]]:
    """A label is the text beside the file, or else the subfolder that it is in, or else its own name."""
    plan = plan_transcribing([folder])
    if plan.errors:
        raise plan.errors[0]
    scripts = {job.audio: job.script for job in plan_aligning(folder, None, channels=False).jobs}
    for job in plan.jobs:
        if script := scripts.get(job.audio):
            yield " ".join(read_script(script).text.split()), job.audio
        else:
            yield job.name.parts[0] if job.name.parent.name else job.audio.stem, job.audio


def _speech(recording: Recording, options: Options) -> Floats:
    """The sounds from the first speech to the last."""
    chunks = []
    for _, scores in listen(recording, options, "Listening to"):
        if recording.seconds > MAX_SECONDS:
            raise InputError(f"{recording.name}: an example may last {MAX_SECONDS} s at most")
        chunks.append(scores)
    scores = np.concatenate(chunks)
    ends = np.flatnonzero(np.convolve(is_speech(scores), np.ones(_LEAST_SPEECH)) == _LEAST_SPEECH) + 1
    if not len(ends):
        raise InputError(f"{recording.name}: holds no speech to look for")
    return sounds_of(scores[ends[0] - _LEAST_SPEECH : ends[-1]])
