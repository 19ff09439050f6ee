"""What a user can choose, and the models that the names stand for. Importing this loads no model code."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from wordclock.errors import ModelError, OptionError
from wordclock.recognisers.catalogue import PARAKEET, PARAKEET_LANGUAGES, WHISPER_LANGUAGES, whisper_under
from wordclock.runtime.descriptions import DESCRIPTION, read_description
from wordclock.runtime.store import PublishedModel

_DATA = Path(__file__).parents[1] / "data"
_LANGUAGE_NAMES = {
    "eng": "en", "english": "en", "chinese": "zh", "mandarin": "zh", "cmn": "zh", "german": "de", "french": "fr",
    "spanish": "es", "italian": "it", "portuguese": "pt", "dutch": "nl", "polish": "pl", "russian": "ru",
    "japanese": "ja", "korean": "ko", "arabic": "ar", "hindi": "hi", "turkish": "tr", "ukrainian": "uk",
}  # fmt: skip
_ROLES = {
    "parakeet": ("recogniser",),
    "hmm": ("timer",),
    "intervals-parallel": ("recogniser", "timer"),
    "intervals-sequential": ("recogniser", "timer"),
}


@dataclass(frozen=True)
class Choice:
    """A recogniser or a timer. With no `folder`, its weights come from their publisher."""

    name: str
    kind: str
    languages: frozenset[str]
    folder: Path | None = None

    def require(self, language: str | None) -> "Choice":
        if language and language not in self.languages:
            raise OptionError(f"{self.name} cannot do the language {language!r}; it knows {_describe(self.languages)}")
        return self


@dataclass(frozen=True)
class Entry:
    """A line of `wordclock models`."""

    choice: Choice
    size: str
    licence: str

    @property
    def name(self) -> str:
        return self.choice.name

    @property
    def role(self) -> str:
        return ", ".join(_ROLES[self.choice.kind])

    @property
    def languages(self) -> str:
        codes = self.choice.languages
        return min(codes) if len(codes) == 1 else f"{len(codes)} languages"

    @property
    def published(self) -> PublishedModel | None:
        """The weights that have to be downloaded, if any."""
        if self.choice.kind == "hmm":
            return None
        return whisper_under(self.choice.folder) if self.choice.folder else PARAKEET


PARAKEET_CHOICE = Choice("parakeet", "parakeet", PARAKEET_LANGUAGES)
HMM = Choice("hmm", "hmm", frozenset({"en"}), _DATA / "hmm-en")
INTERVALS = Choice("intervals", "intervals-parallel", WHISPER_LANGUAGES, _DATA / "intervals")
CATALOGUE = (
    Entry(PARAKEET_CHOICE, "720 MB (2.5 GB download)", "CC-BY-4.0"),
    Entry(HMM, "8 MB", "MIT"),
    Entry(INTERVALS, "220 MB (290 MB download)", "Apache-2.0, MIT"),
)


@dataclass(frozen=True, kw_only=True)
class Options:
    """`model` writes the words and `timer` times them; each is a name or a folder. `threads` defaults to every core."""

    model: str | os.PathLike[str] = "auto"
    timer: str | os.PathLike[str] = "auto"
    language: str | None = None
    device: str = "auto"
    threads: int | None = None
    phones: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if self.device == "cuda":
            raise OptionError("the device 'cuda' cannot be used: this version of wordclock runs on the CPU only")
        if self.device not in ("auto", "cpu"):
            raise OptionError(f"unknown device {self.device!r}; choose from auto, cpu")
        if self.threads is not None and self.threads < 0:
            raise OptionError(f"threads must be 1 or more, or 0 for every core, not {self.threads}")
        if self.named_model:
            self.named_model.require(self.spoken(None))
        self.timer_for(self.spoken(None))

    @cached_property
    def named_model(self) -> Choice | None:
        return _resolve(self.model, "recogniser")

    @cached_property
    def named_timer(self) -> Choice | None:
        return _resolve(self.timer, "timer")

    def spoken(self, language: str | None) -> str | None:
        """The code of a recording's language, if it is known: its own, the option's, or that of a trained timer."""
        if given := language or self.language:
            code = given.strip().lower().replace("_", "-").partition("-")[0]
            return _LANGUAGE_NAMES.get(code, code)
        timer = self.named_timer
        return min(timer.languages) if timer and timer is not HMM and len(timer.languages) == 1 else None

    def model_for(self, language: str | None) -> Choice:
        best = PARAKEET_CHOICE if language is None or language in PARAKEET_LANGUAGES else INTERVALS
        return (self.named_model or best).require(language)

    def timer_for(self, language: str | None, model: Choice | None = None) -> Choice:
        """Unless a timer is named, a `model` that times its own words keeps that job."""
        own = model if model and "timer" in _ROLES[model.kind] and not self.phones else None
        timer = (self.named_timer or own or (HMM if language in (None, "en") else INTERVALS)).require(language)
        if self.phones and timer.kind != "hmm":
            raise OptionError(f"{timer.name} cannot time phones; that takes an hmm timer for the language")
        return timer


def _describe(languages: Collection[str]) -> str:
    return (
        ", ".join(sorted(languages))
        if len(languages) <= len(PARAKEET_LANGUAGES)
        else f"Whisper's {len(languages)}, by their codes"
    )


def _resolve(value: str | os.PathLike[str], role: Literal["recogniser", "timer"]) -> Choice | None:
    names = {entry.name: entry.choice for entry in CATALOGUE if role in _ROLES[entry.choice.kind]}
    if value == "auto":
        return None
    if value in names:
        return names[str(value)]
    folder = Path(value)
    if not folder.is_dir():
        raise OptionError(
            f"unknown {role} {os.fspath(value)!r}; choose from auto, {', '.join(names)}, or name a folder"
        )
    if role == "recogniser" and not (folder / DESCRIPTION).exists():
        return Choice(str(folder), "parakeet", PARAKEET_LANGUAGES, folder)
    description = read_description(folder)
    kind = description.get("kind", "")
    if role not in _ROLES.get(kind, ()):
        raise ModelError(f"{folder}: holds a model of the kind {kind!r}, which is not a {role}")
    languages = WHISPER_LANGUAGES if kind == INTERVALS.kind else frozenset(description["languages"])
    return Choice(str(folder), kind, languages, folder)
