"""What a user can choose, and the models that the names stand for. Importing this loads no model code."""

import os
from dataclasses import dataclass
from pathlib import Path

from wordclock.errors import OptionError
from wordclock.recognisers.catalogue import PARAKEET
from wordclock.runtime.store import PublishedModel

HMM_FOLDER = Path(__file__).parents[1] / "data" / "hmm-en"


@dataclass(frozen=True)
class Entry:
    """A line of `wordclock models`. One with no `published` weights ships in the package."""

    name: str
    role: str
    languages: str
    size: str
    licence: str
    published: PublishedModel | None = None


CATALOGUE = (
    Entry("parakeet", "recogniser", "en", "720 MB (2.5 GB download)", "CC-BY-4.0", PARAKEET),
    Entry("hmm", "timer", "en", "8 MB", "MIT"),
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
        _folder(self.model, "recogniser")
        _folder(self.timer, "timer")
        if self.language is not None and not is_english(self.language):
            raise OptionError(f"the hmm timer cannot do the language {self.language!r}; it knows only English (en)")
        if self.device == "cuda":
            raise OptionError("the device 'cuda' cannot be used: this version of wordclock runs on the CPU only")
        if self.device not in ("auto", "cpu"):
            raise OptionError(f"unknown device {self.device!r}; choose from auto, cpu")
        if self.threads is not None and self.threads < 0:
            raise OptionError(f"threads must be 1 or more, or 0 for every core, not {self.threads}")

    @property
    def model_folder(self) -> Path | None:
        return _folder(self.model, "recogniser")

    @property
    def timer_folder(self) -> Path:
        return _folder(self.timer, "timer") or HMM_FOLDER


def is_english(language: str) -> bool:
    return language.lower().replace("_", "-").partition("-")[0] in ("en", "eng", "english")


def _folder(choice: str | os.PathLike[str], role: str) -> Path | None:
    """The folder that `choice` names, or None for a built-in name."""
    names = ["auto", *(entry.name for entry in CATALOGUE if entry.role == role)]
    if choice in names:
        return None
    if not Path(choice).is_dir():
        raise OptionError(f"unknown {role} {os.fspath(choice)!r}; choose from {', '.join(names)}, or name a folder")
    return Path(choice)
