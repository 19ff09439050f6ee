"""What `find` is asked for, and what it gives. Importing this loads no model code."""

from dataclasses import dataclass

from wordclock.errors import OptionError

MIN_SCORE = 0.55
TOP = 10


@dataclass(frozen=True, slots=True)
class Match:
    """A place where an example occurs. `score` is 1 for the very same sound; `label` is that of the example."""

    start: float
    end: float
    score: float
    label: str | None = None


@dataclass(frozen=True, kw_only=True)
class Search:
    """`top` is the most matches to give, or 0 for all. It defaults to `TOP` for one example, and to all for several.

    `codebook` is how many codes stand for the examples' frames, if they are to be quantised.
    """

    top: int | None = None
    min_score: float = MIN_SCORE
    codebook: int | None = None

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 0:
            raise OptionError(f"top must be 1 or more, or 0 for every match, not {self.top}")
        if not 0 <= self.min_score <= 1:
            raise OptionError(f"the minimum score must be from 0 to 1, not {self.min_score}")
        if self.codebook is not None and self.codebook < 2:
            raise OptionError(f"a codebook must have 2 codes or more, not {self.codebook}")
