"""The options that shape subtitles."""

from dataclasses import dataclass

from wordclock.errors import OptionError


@dataclass(frozen=True, slots=True)
class SubtitleStyle:
    """Subtitle options, under openai-whisper's names where it has them.

    A limit left as None takes its default: 42 characters a line (16 in Chinese), and two lines a cue, or one when
    `max_words_per_line` is set. `reading_speed` is in characters a second, and defaults to an adult's in the language.
    `word_times` puts the start of each word into WebVTT cues.
    """

    max_line_width: int | None = None
    max_line_count: int | None = None
    max_words_per_line: int | None = None
    highlight_words: bool = False
    word_times: bool = False
    reading_speed: int | None = None

    def __post_init__(self) -> None:
        for name, value in (self.limits | {"reading_speed": self.reading_speed}).items():
            if value is not None and (type(value) is not int or value < 1):
                raise OptionError(f"{name} must be a whole number of 1 or more, not {value!r}")
        for name in ("highlight_words", "word_times"):
            if not isinstance(getattr(self, name), bool):
                raise OptionError(f"{name} must be True or False, not {getattr(self, name)!r}")

    @property
    def limits(self) -> dict[str, int]:
        """The limits that were set."""
        names = ("max_line_width", "max_line_count", "max_words_per_line")
        return {name: value for name in names if (value := getattr(self, name)) is not None}
