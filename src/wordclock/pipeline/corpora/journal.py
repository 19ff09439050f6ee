"""What a run has done so far, kept on disk so that the same command can go on after it was killed."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from io import BufferedIOBase
from pathlib import Path

from wordclock.errors import writing
from wordclock.pipeline.corpora.clips import Listing
from wordclock.pipeline.corpora.plans import Job, Plan
from wordclock.pipeline.options import Options

_NO_EFFECT_ON_RESULTS = ("threads", "progress")


@dataclass(frozen=True, slots=True)
class Note:
    """What came of a job. `outputs` has the digest of each file, and `listing` is for the whole-corpus formats."""

    fingerprint: str | None
    outputs: dict[str, str]
    messages: list[tuple[str, int]]
    listing: Listing | None


class Journal:
    """A hidden folder among the results, with a note for each job. Runs on other inputs have other folders.

    `settings` is whatever shapes the results apart from `options`. Its `repr` has to show all of it.
    """

    def __init__(self, plan: Plan, folder: Path, options: Options, settings: object) -> None:
        inputs = sorted({str(path.absolute()) for path in plan.inputs})
        self._folder = folder / f".wordclock-{_digest(ascii(inputs).encode())[:16]}"
        chosen = {name: value for name, value in asdict(options).items() if name not in _NO_EFFECT_ON_RESULTS}
        models = [choice.folder for choice in (options.named_model, options.named_timer) if choice and choice.folder]
        weights = [_stamp(path) for model in models for path in sorted(model.glob("*"))]
        self._settings = ascii((version("wordclock"), chosen, weights, settings))

    def fingerprint(self, job: Job, outputs: list[Path]) -> str | None:
        """What changes if anything does that the results depend on. None if an input is no file, such as a pipe."""
        stamps = [_stamp(path) for path in (job.audio, job.script) if path]
        rows = [[str(getattr(row, one.name)) for one in fields(row) if one.name != "line"] for row in job.rows]
        made_from = ascii((self._settings, stamps, rows, [path.name for path in outputs]))
        return _digest(made_from.encode()) if all(stamps) else None

    def recall(self, job: Job, outputs: list[Path]) -> Note | None:
        """The job's note, if it was done from the same inputs and its outputs are still as they were written."""
        try:
            note = self.read(job)
            same = note.fingerprint is not None and note.fingerprint == self.fingerprint(job, outputs)
            return note if same and note.outputs == {path.name: _file_digest(path) for path in outputs} else None
        except (OSError, ValueError, TypeError):  # There is no note, or the run was killed as it wrote one.
            return None

    def read(self, job: Job) -> Note:
        return Note(**json.loads(self._path(job.name, ".note").read_bytes()))

    def write(self, job: Job, note: Note) -> None:
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(job.name, ".note").write_text(json.dumps(asdict(note)))

    def draft(self, path: Path, pieces: Iterable[str]) -> str:
        """Write a file here, where a kill leaves no stray one among the results. Gives its digest."""
        with self._open_draft(path) as file:
            file.writelines(piece.encode() for piece in pieces)
        return _file_digest(self._path(path, ".draft"))

    def publish(self, path: Path) -> None:
        """Move a draft to its place, so that it appears whole or not at all."""
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._path(path, ".draft").replace(path)

    @contextmanager
    def create(self, path: Path) -> Iterator[BufferedIOBase]:
        """Open a draft that is published when it is closed."""
        with self._open_draft(path) as file:
            yield file
        self.publish(path)

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder)

    @contextmanager
    def _open_draft(self, path: Path) -> Iterator[BufferedIOBase]:
        with writing(path):
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._path(path, ".draft").open("wb") as file:
                yield file

    def _path(self, name: Path, suffix: str) -> Path:
        return self._folder / (_digest(bytes(name))[:32] + suffix)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> tuple[int, ...] | None:
    """What changes when a file is written to or replaced, also by a copy that keeps its size and date."""
    with suppress(OSError):
        if path.is_file():
            stat = path.stat()
            return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return None
