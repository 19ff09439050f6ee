"""Loading each chosen model once, when it is first needed."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordclock.errors import ModelError
from wordclock.pipeline.options import HMM, INTERVALS, Choice, Options
from wordclock.progress import Progress
from wordclock.recognisers import Recogniser
from wordclock.recognisers.catalogue import PARAKEET, whisper_under
from wordclock.timers import Timer
from wordclock.timers.hmm.timer import HmmTimer
from wordclock.timers.intervals import IntervalTimer, OwnTimes

if TYPE_CHECKING:
    from wordclock.recognisers.intervals.model import IntervalModel


class Models:
    """`threads` is how many cores one run of a large network may use."""

    def __init__(self, options: Options, threads: int, progress: Progress) -> None:
        self._options, self._threads, self._progress = options, threads, progress
        self._loaded: dict[Choice, Any] = {}
        self._loading = threading.Lock()

    def listener(self, timer: Choice) -> HmmTimer:
        """The model whose scores tell speech from pauses: the timer itself, if it has such scores."""
        listener: HmmTimer = self._get(timer if timer.kind == HMM.kind else HMM)
        return listener

    def recogniser(self, choice: Choice) -> Recogniser:
        recogniser: Recogniser = self._get(choice)
        return recogniser

    def timer(self, choice: Choice, after: Choice) -> Timer:
        """The timer for words that `after` wrote."""
        if choice.kind == HMM.kind:
            return self.listener(choice)
        return OwnTimes() if choice == after else self.interval_timer(choice)

    def interval_timer(self, choice: Choice) -> IntervalTimer:
        return IntervalTimer(self._get(choice))

    def detector(self) -> "IntervalModel":
        model: IntervalModel = self._get(INTERVALS)
        return model

    def _get(self, choice: Choice) -> Any:
        if choice not in self._loaded:
            with self._loading:
                if choice not in self._loaded:
                    self._loaded[choice] = self._load(choice)
        return self._loaded[choice]

    def _load(self, choice: Choice) -> object:
        if choice.kind == "parakeet":
            from wordclock.recognisers.parakeet import Parakeet

            return Parakeet(PARAKEET.obtain(self._progress, choice.folder), self._threads)
        assert choice.folder
        if choice.kind == HMM.kind:
            return HmmTimer(choice.folder, self._options.phones)
        if choice.kind == "intervals-parallel":
            from wordclock.recognisers.intervals.model import IntervalModel

            whisper = whisper_under(choice.folder)
            source = Path(whisper.repository) if Path(whisper.repository).is_absolute() else None
            return IntervalModel(choice.folder, whisper.obtain(self._progress, source), self._threads)
        try:
            from wordclock.train.intervals.folder import SequentialRecogniser
        except ModuleNotFoundError as error:
            raise ModelError(f"{choice.name}: a sequential model needs wordclock's `train` extra") from error
        return SequentialRecogniser(choice.folder)
