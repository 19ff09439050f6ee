"""The options that shape subtitles."""

from dataclasses import dataclass

from wordclock.errors import OptionError


@dataclass(frozen=True, slots=True)
class SubtitleStyle:
    """Subtitle options, under openai-whisper's names.

    A limit left as None takes its default: 42 characters a line (16 in Chinese), and two lines a cue, or one when
    `max_words_per_line` is set.
    """

    max_line_width: int | None = None
    max_line_count: int | None = None
    max_words_per_line: int | None = None
    highlight_words: bool = False

    def __post_init__(self) -> None:
        for name, value in self.limits.items():
            if type(value) is not int or value < 1:
                raise OptionError(f"{name} must be a whole number of 1 or more, not {value!r}")
        if not isinstance(self.highlight_words, bool):
            raise OptionError(f"highlight_words must be True or False, not {self.highlight_words!r}")

    @property
    def limits(self) -> dict[str, int]:
        """The limits that were set."""
        names = ("max_line_width", "max_line_count", "max_words_per_line")
        return {name: value for name in names if (value := getattr(self, name)) is not None}
