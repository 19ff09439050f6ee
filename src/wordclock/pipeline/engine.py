"""Transcribing and aligning, with the models kept loaded."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from wordclock.audio.grid import Floats
from wordclock.audio.recording import Recording, Source
from wordclock.audio.window import Window
from wordclock.errors import InputError, OptionError, OutputError
from wordclock.formats.scripts import Script
from wordclock.formats.segments import group_words
from wordclock.pipeline import retiming
from wordclock.pipeline.language import require_english, seems_english
from wordclock.pipeline.models import Models
from wordclock.pipeline.options import HMM, INTERVALS, Choice, Options
from wordclock.pipeline.recognition import Hearing, Seams, hear
from wordclock.pipeline.speech import Cut, is_speech, untranscribed, windows
from wordclock.progress import Progress
from wordclock.runtime.threads import available_cores, map_ahead
from wordclock.text.words import split_words
from wordclock.timers.hmm.tape import Tape
from wordclock.transcript import Segment, Span, Transcript, Word

_MOST_WINDOWS = 4  # In a large model at once. Each takes memory, so further cores work inside the windows instead.
_SPOOL_BYTES = 2**23
_LANGUAGE_SAMPLE = 2000  # Words.


@dataclass
class _Findings:
    """What is learnt about a recording while its words go by."""

    language: str | None
    untranscribed: list[Span] = field(default_factory=list)


class Engine:
    """Holds the models between calls. Any number of threads may share one. The keywords are the fields of `Options`.

    Audio is a path, a binary file object, or a pair of samples and their rate. A `language` that is given to a method
    holds for that call alone.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self.threads = self.options.threads or available_cores()
        self.progress = Progress(quiet=not self.options.progress)
        self._workers = min(self.threads, _MOST_WINDOWS)
        self._slots = threading.Semaphore(self._workers)
        self._models = Models(self.options, self.threads - self._workers + 1, self.progress)

    def transcribe(self, audio: Source, language: str | None = None) -> Transcript:
        """The words of a recording, with their times."""
        recording, findings = Recording(audio), _Findings(self.options.spoken(language))
        return _transcript(recording, group_words(self._words(recording, findings)), findings)

    def segments(self, audio: Source, language: str | None = None) -> Iterator[Segment]:
        """The segments of `transcribe`, each as soon as it is ready."""
        return group_words(self._words(Recording(audio), _Findings(self.options.spoken(language))))

    def align(self, audio: Source, text: str | Script, language: str | None = None) -> Transcript:
        """Times for the words of a text that you already have."""
        recording, findings = Recording(audio), _Findings(self.options.spoken(language))
        script = Script(text.strip()) if isinstance(text, str) else text
        texts = split_words(script.text)
        if not texts:
            raise InputError(f"{recording.name}: its text has no words")
        with (
            _about(recording),
            SpooledTemporaryFile(_SPOOL_BYTES) as scores,
            SpooledTemporaryFile(_SPOOL_BYTES) as sound,
        ):
            if findings.language or seems_english(texts[:: 1 + len(texts) // _LANGUAGE_SAMPLE]):
                findings.language = findings.language or "en"
                timer = self.options.timer_for(findings.language)
            elif (timer := self.options.timer_for(None, INTERVALS)) is HMM:
                raise InputError(f"{recording.name}: its text does not seem to be English; if it is, give the language")
            listener = self._models.listener(timer)
            reel, speaking = retiming.Reel(sound, Tape(scores, listener.inventory.classes)), []

            def record() -> Iterator[tuple[Floats, Floats]]:
                for samples, chunk in self._score(recording, timer, "Listening to"):
                    reel.tape.append(chunk)
                    speaking.append(is_speech(chunk))
                    if timer.kind != HMM.kind:
                        reel.append(samples)
                    yield samples, chunk

            if findings.language == listener.language:
                for _ in record():
                    pass
                words = list(
                    self.progress.track(f"Aligning {recording.name}", listener.align(reel.tape, texts), len(texts))
                )
            else:
                recognised = list(self._recognise(record(), timer, timer, findings))
                words = retiming.locate(texts, recognised, findings.language or "en")
            if timer.kind != HMM.kind:
                words = self._retime(recording, reel, words, timer, findings.language or "en")
        findings.untranscribed = list(untranscribed(np.concatenate(speaking), 0, words))
        return _transcript(recording, script.segments(words), findings)

    def _words(self, recording: Recording, findings: _Findings) -> Iterator[Word]:
        with _about(recording):
            model = self.options.model_for(findings.language)
            timer = self.options.timer_for(findings.language, model)
            words: Iterable[Word] = self._recognise(
                self._score(recording, timer, "Transcribing"), model, timer, findings
            )
            if findings.language is None and model.kind == "parakeet":  # It does not say what language it heard.
                words = require_english(words, recording.name)
            for n, word in enumerate(words):
                yield word if n else replace(word, text=word.text.lstrip())

    def _score(self, recording: Recording, timer: Choice, activity: str) -> Iterator[tuple[Floats, Floats]]:
        scorer = self._models.listener(timer).scorer
        with self.progress.task(f"{activity} {recording.name}") as report:
            for chunk in scorer.stream(recording, self.threads):
                yield chunk
                report(recording.seconds, recording.expected_seconds)

    def _recognise(
        self, chunks: Iterator[tuple[Floats, Floats]], model: Choice, timer: Choice, findings: _Findings
    ) -> Iterator[Word]:
        """The first window with words settles the language. One that was under way with another is done again."""
        chunks = chain([next(chunks)], chunks)  # So that a file which cannot be read does not wait for a download.
        recogniser, refiner = self._models.recogniser(model), self._models.timer(timer, after=model)
        longest = recogniser.window_seconds
        if timer.kind != HMM.kind:
            longest = min(longest, self._models.interval_timer(timer).window_seconds)

        def work(cut: Cut) -> tuple[Cut, Hearing]:
            with self._slots:
                return cut, hear(cut.window, recogniser, refiner, findings.language)

        seams = Seams()
        for cut, hearing in map_ahead(work, windows(chunks, longest), self._workers):
            if hearing.words and not findings.language:
                timer.require(hearing.language)
                findings.language = hearing.language
            if findings.language not in (None, hearing.language):
                _, hearing = work(cut)
            yield from seams.take(cut, hearing)
        findings.untranscribed = seams.untranscribed

    def _retime(
        self, recording: Recording, reel: retiming.Reel, words: Sequence[Word], choice: Choice, language: str
    ) -> list[Word]:
        timer = self._models.interval_timer(choice)

        def work(stretch: tuple[Window, list[Word]]) -> list[Word]:
            with self._slots:
                return timer.refine(*stretch, language)

        timed = map_ahead(work, retiming.stretches(reel, words, timer.window_seconds), self._workers)
        merged = retiming.merged(words, chain.from_iterable(timed))
        return list(self.progress.track(f"Timing {recording.name}", merged, len(words)))


def _transcript(recording: Recording, segments: Iterable[Segment], findings: _Findings) -> Transcript:
    done = tuple(segments)
    return Transcript(done, findings.language or "en", round(recording.seconds, 3), tuple(findings.untranscribed))


@contextmanager
def _about(recording: Recording) -> Iterator[None]:
    """What goes wrong here concerns this recording alone, so a run over many goes on."""
    try:
        yield
    except OptionError as error:
        raise InputError(f"{recording.name}: {error}") from error
    except OSError as error:
        raise OutputError(f"{recording.name}: cannot use the temporary folder: {error.strerror}") from error
