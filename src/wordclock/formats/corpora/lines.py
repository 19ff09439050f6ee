"""Writing JSON-lines manifests: wordclock's own, and NeMo's."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wordclock.formats.corpora.clips import Clip, Create, write_records
from wordclock.formats.results import word_object


def write_manifest(clips: Iterable[Clip], path: Path, create: Create) -> None:
    """The audio is named from the manifest's folder, so that the two can move together."""
    folder = path.parent.resolve()
    with create(path) as file:
        write_records(
            file, ({"audio": _relative(clip.media.path, folder), **_record(clip, "language")} for clip in clips)
        )


def write_nemo(clips: Iterable[Clip], path: Path, create: Create) -> None:
    with create(path) as file:
        write_records(file, ({"audio_filepath": str(clip.media.path), **_record(clip, "lang")} for clip in clips))


def _relative(audio: Path, folder: Path) -> str:
    return Path(os.path.relpath(audio, folder) if audio.drive == folder.drive else audio).as_posix()


def _record(clip: Clip, language_key: str) -> dict[str, Any]:
    return {
        "id": clip.id,
        "offset": None if (clip.start, clip.end) == (0, clip.media.seconds) else clip.start,
        "duration": clip.duration,
        "channel": clip.channel,
        "speaker": clip.speaker,
        language_key: clip.language,
        "text": clip.text,
        "words": [word_object(word) | {"word": word.text.strip()} for word in clip.words],
    }
