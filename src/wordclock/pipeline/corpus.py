"""Turning the inputs of a command into jobs: one recording each, with its text and the name of its results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wordclock.errors import InputError
from wordclock.formats.manifests import is_manifest, read_manifest, result_names
from wordclock.formats.scripts import SCRIPT_SUFFIXES

_AUDIO = "aac ac3 aif aifc aiff amr ape au caf flac m4a m4b mka mp2 mp3 mpga oga ogg opus sph w64 wav weba wma wv"
_VIDEO = "3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv"
MEDIA_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_AUDIO} {_VIDEO}".split())


@dataclass(frozen=True, slots=True)
class Job:
    """`text` is the text itself or its file. `name` is the path of the results in the output folder, less a suffix."""

    audio: Path
    name: Path
    text: str | Path | None = None
    language: str | None = None


def find_jobs(inputs: Sequence[Path], with_text: bool) -> list[Job | InputError]:
    """The jobs in files, folders and manifests, and an error for each part that cannot be one. No two share a name."""
    found: list[Job | InputError] = []
    for path in dict.fromkeys(inputs):
        try:
            if path.is_dir():
                found += _in_folder(path, with_text)
            elif is_manifest(path):
                found += _in_manifest(path, with_text)
            else:
                found.append(_paired(path, Path(path.stem), _texts(path.parent.glob("*")) if with_text else None))
        except InputError as error:
            found.append(error)
        except OSError as error:
            found.append(InputError(f"{path}: {error.strerror}"))
    jobs = [job for job in found if isinstance(job, Job)]
    if len({job.name.as_posix().casefold() for job in jobs}) < len(jobs):
        names = iter(result_names([job.audio for job in jobs]))
        return [replace(job, name=next(names)) if isinstance(job, Job) else job for job in found]
    return found


def _in_folder(folder: Path, with_text: bool) -> list[Job | InputError]:
    files = sorted(
        path for path in folder.rglob("*") if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    media = [path for path in files if path.suffix.lower() in MEDIA_SUFFIXES and not path.is_dir()]
    if not media:
        raise InputError(f"{folder}: holds no audio or video files")
    texts = _texts(files) if with_text else None
    return [_paired(path, name, texts) for path, name in zip(media, result_names(media, folder), strict=True)]


def _texts(files: Iterator[Path] | list[Path]) -> dict[Path, dict[str, Path]]:
    """The files by their path without its suffix, and then by that suffix."""
    texts: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in files:
        texts[path.with_suffix("")][path.suffix.lower()] = path
    return texts


def _paired(audio: Path, name: Path, texts: dict[Path, dict[str, Path]] | None) -> Job | InputError:
    if texts is None:
        return Job(audio, name)
    beside = texts[audio.with_suffix("")]
    for suffix in map(str.lower, SCRIPT_SUFFIXES):
        if suffix in beside:
            return Job(audio, name, beside[suffix])
    if not audio.exists():
        return InputError(f"{audio}: No such file or directory")
    return InputError(f"{audio}: has no text beside it, such as {audio.stem}.lab or {audio.stem}.txt")


def _in_manifest(path: Path, with_text: bool) -> Iterator[Job | InputError]:
    rows = read_manifest(path)
    names = iter(result_names([row.audio for row in rows if not isinstance(row, InputError)]))
    for row in rows:
        if isinstance(row, InputError):
            yield row
            continue
        name = next(names)
        text = row.text if row.text is not None or not row.words else " ".join(word.text.strip() for word in row.words)
        if with_text and text is None:
            yield InputError(f"{path}, line {row.line}: {row.audio} has no text")
        else:
            yield Job(row.audio, name, text if with_text else None, row.language)
