"""Running jobs and writing their results. One that fails does not stop the others."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from wordclock.errors import InputError, OutputError, WordclockError
from wordclock.formats import FORMATS, SubtitleStyle
from wordclock.formats.scripts import read_script
from wordclock.pipeline.corpus import Job
from wordclock.pipeline.engine import Engine
from wordclock.runtime.threads import map_ahead


@dataclass(frozen=True)
class Destination:
    folder: Path
    formats: Sequence[str]
    style: SubtitleStyle


@dataclass(frozen=True, slots=True)
class Problem:
    """A line for the user. With `mismatch`, the result was written all the same."""

    message: str
    mismatch: bool = False


def run_jobs(
    engine: Engine, jobs: Sequence[Job | InputError], destination: Destination, inputs: Sequence[Path]
) -> Iterator[Problem]:
    """Do the jobs, yielding what goes wrong. No file that they read, or that is in `inputs`, is overwritten."""
    sound = [job for job in jobs if isinstance(job, Job)]
    read = [*inputs, *(path for job in sound for path in (job.audio, job.text) if isinstance(path, Path))]
    protected = {_identity(path) for path in read} - {None}
    names = {str(job.name).casefold() for job in sound}

    def output(own: Path, extension: str) -> Path:
        name = own
        while _identity(path := destination.folder / f"{name}{extension}") in protected or (
            name != own and str(name).casefold() in names
        ):
            name = Path(f"{name}_aligned")
        return path

    def run(job: Job) -> Problem | None:
        try:
            if job.text is None:
                transcript = engine.transcribe(job.audio, job.language)
            else:
                text = read_script(job.text) if isinstance(job.text, Path) else job.text
                transcript = engine.align(job.audio, text, job.language)
            for format in destination.formats:
                transcript.save(output(job.name, FORMATS[format].extension), **asdict(destination.style))
        except (InputError, OutputError) as error:
            return Problem(str(error))
        except WordclockError:  # A model or an option is at fault, so every other job would fail too.
            raise
        except Exception as error:
            return Problem(f"{job.audio}: failed unexpectedly: {error!r}")
        if transcript.matches_audio:
            return None
        heard, total = sum(word.heard for word in transcript.words), len(transcript.words)
        return Problem(f"{job.audio}: the text does not match the audio: {heard} of {total} words heard", mismatch=True)

    yield from (Problem(str(job)) for job in jobs if isinstance(job, InputError))
    outcomes = map_ahead(run, sound, min(engine.threads, len(sound)) or 1)
    yield from filter(None, engine.progress.track("Files", outcomes, len(sound)) if len(sound) > 1 else outcomes)


def _identity(path: Path) -> tuple[int, int] | None:
    """What is the same for two paths to one file, whatever their links or letter case."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino
