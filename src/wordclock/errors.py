"""The errors that users see. Each message is one line that names the cause."""


class WordclockError(Exception):
    """Base of every error that wordclock raises on purpose."""


class InputError(WordclockError):
    """A recording, text, manifest or recipe cannot be used. Other inputs are not affected."""


class OutputError(WordclockError):
    """A result cannot be written."""


class ModelError(WordclockError):
    """A model cannot be fetched, prepared or loaded."""


class OptionError(WordclockError, ValueError):
    """An option has a value that wordclock does not know or cannot honour."""


class InputWarning(UserWarning):
    """An input was used, but only in part."""
