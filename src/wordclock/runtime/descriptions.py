"""`model.json`, which says what a folder written by `wordclock train` holds."""

import json
from pathlib import Path
from typing import Any

from wordclock.errors import ModelError
from wordclock.files import atomic

DESCRIPTION = "model.json"
FORMAT_VERSION = 1


def write_description(folder: Path, kind: str, **fields: Any) -> None:
    """Call this last: it is what marks the folder as whole."""
    with atomic(folder / DESCRIPTION) as scratch:
        description = {"format_version": FORMAT_VERSION, "kind": kind, **fields}
        scratch.write_text(json.dumps(description, ensure_ascii=False) + "\n", encoding="utf-8")


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description: dict[str, Any] = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{folder}: was written by a newer wordclock; upgrade to use it")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder}: not a model that `wordclock train` finished: {error}") from error
    return description
