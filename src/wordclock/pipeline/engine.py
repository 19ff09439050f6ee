"""Transcribing and aligning, with the models kept loaded."""

import tempfile
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wordclock.audio.grid import Floats
from wordclock.audio.recording import Recording, Source
from wordclock.errors import InputError, OutputError
from wordclock.formats.scripts import Script
from wordclock.formats.segments import group_words
from wordclock.pipeline.language import LanguageCheck, require_latin_script
from wordclock.pipeline.options import Options
from wordclock.pipeline.recognition import hear
from wordclock.pipeline.speech import Window, speech_probability, untranscribed, windows
from wordclock.progress import Progress
from wordclock.recognisers import Recogniser
from wordclock.recognisers.catalogue import PARAKEET
from wordclock.runtime.threads import available_cores, map_ahead
from wordclock.text.words import split_words
from wordclock.timers.hmm.tape import Tape
from wordclock.timers.hmm.timer import HmmTimer
from wordclock.transcript import Segment, Span, Transcript, Word

_MOST_WINDOWS = 4  # Recognised at once. Each takes memory, so further cores work inside the windows instead.
_TAPE_IN_MEMORY = 2**23


class Engine:
    """Holds the models between calls. Any number of threads may share one. The keywords are the fields of `Options`.

    Audio is a path, a binary file object, or a pair of samples and their rate.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self.threads = self.options.threads or available_cores()
        self.progress = Progress(quiet=not self.options.progress)
        self._timer = HmmTimer(self.options.timer_folder)
        self._recogniser: Recogniser | None = None
        self._loading = threading.Lock()
        self._window_slots = threading.Semaphore(min(self.threads, _MOST_WINDOWS))

    def transcribe(self, audio: Source) -> Transcript:
        """The words of a recording, with their times."""
        recording = Recording(audio)
        missed: list[Span] = []
        segments = tuple(group_words(self._recognise(recording, missed)))
        return Transcript(segments, "en", round(recording.seconds, 3), tuple(missed))

    def segments(self, audio: Source) -> Iterator[Segment]:
        """The segments of `transcribe`, each as soon as it is ready."""
        return group_words(self._recognise(Recording(audio), []))

    def align(self, audio: Source, text: str | Script) -> Transcript:
        """Times for the words of a text that you already have."""
        recording = Recording(audio)
        script = Script(text.strip()) if isinstance(text, str) else text
        texts = split_words(script.text)
        if not texts:
            raise InputError(f"{recording.name}: its text has no words")
        require_latin_script(recording.name, texts)
        speaking = []
        try:
            with tempfile.SpooledTemporaryFile(_TAPE_IN_MEMORY) as file:
                tape = Tape(file, self._timer.inventory.classes)
                for _, scores in self._score(recording, "Listening to"):
                    tape.append(scores)
                    speaking.append(speech_probability(scores) > 0.5)
                timed = self._timer.align(tape, texts, self.options.phones)
                words = list(self.progress.track(f"Aligning {recording.name}", timed, len(texts)))
        except OSError as error:
            raise OutputError(f"{recording.name}: cannot use the temporary folder: {error.strerror}") from error
        missed = untranscribed(np.concatenate(speaking), 0, words)
        return Transcript(script.segments(words), "en", round(recording.seconds, 3), tuple(missed))

    def _score(self, recording: Recording, activity: str) -> Iterator[tuple[Floats, Floats]]:
        with self.progress.task(f"{activity} {recording.name}") as report:
            for chunk in self._timer.scorer.stream(recording, self.threads):
                yield chunk
                report(recording.seconds, recording.expected_seconds)

    def _recognise(self, recording: Recording, missed: list[Span]) -> Iterator[Word]:
        """Yield the words, and add to `missed` the speech that has none."""

        def work(window: Window) -> tuple[list[Word], list[Span]]:
            recogniser = self._load_recogniser()
            with self._window_slots:
                return hear(window, recogniser, self._timer, self.options.phones)

        check = LanguageCheck(recording.name, trusted=self.options.language is not None)
        first = True
        for words, spans in map_ahead(
            work, windows(self._score(recording, "Transcribing")), min(self.threads, _MOST_WINDOWS)
        ):
            check.add(words)
            missed += spans
            for word in words:
                yield replace(word, text=word.text.lstrip()) if first else word
                first = False
        check.finish()

    def _load_recogniser(self) -> Recogniser:
        with self._loading:
            if self._recogniser is None:
                from wordclock.recognisers.parakeet import Parakeet

                folder = PARAKEET.obtain(self.progress, self.options.model_folder)
                self._recogniser = Parakeet(folder, threads=max(self.threads - _MOST_WINDOWS, 0) + 1)
            return self._recogniser
