"""Where each recogniser's weights come from. Importing this loads no model code."""

from collections.abc import Callable
from pathlib import Path

from wordclock.runtime.store import PublishedModel


def _prepare_parakeet(source: Path, target: Path, report: Callable[[float], None]) -> None:
    from wordclock.recognisers.parakeet.prepare import prepare

    prepare(source, target, report)


PARAKEET = PublishedModel(
    name="parakeet",
    repository="nvidia/parakeet-tdt-0.6b-v3",
    revision="541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
    files=("config.json", "tokenizer.json", "model.safetensors"),
    layout=1,
    prepare=_prepare_parakeet,
)
