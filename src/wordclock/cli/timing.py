"""`transcribe` and `align`, which take the same options."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from wordclock.errors import InputError, OptionError
from wordclock.formats import FORMATS, SubtitleStyle
from wordclock.formats.manifests import is_manifest
from wordclock.pipeline.corpus import Job, find_jobs

Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]


def check_output_folder(folder: Path) -> None:
    """Refuse, before any long work, a folder that cannot be made."""
    if file := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise OptionError(f"{file}: is a file, so it cannot hold the output")


def _run(
    inputs: list[Path],
    jobs: list[Job | InputError],
    *,
    output_dir: Annotated[Path, Option("--output-dir", "-o", metavar="DIR", help="Where results go.")] = Path(),
    output_format: Annotated[
        str, Option("--output-format", "-f", metavar="LIST", help=f"Any of {', '.join(FORMATS)}, with commas; or all.")
    ] = "json,srt",
    model: Annotated[str, Option(metavar="NAME|DIR", help="Who writes the words. See `wordclock models`.")] = "auto",
    timer: Annotated[str, Option(metavar="NAME|DIR", help="Who times them.")] = "auto",
    language: Annotated[str | None, Option(metavar="CODE", help="The language that is spoken.")] = None,
    device: Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the models run.")] = "auto",
    threads: Annotated[int, Option(metavar="N", min=0, help="Cores to use; 0 for all.")] = 0,
    phones: Annotated[bool, Option("--phones", help="Time the phones of each word too.")] = False,
    max_line_width: Annotated[int | None, Option(metavar="N", help="Characters in a subtitle line.")] = None,
    max_line_count: Annotated[int | None, Option(metavar="N", help="Lines in a subtitle.")] = None,
    max_words_per_line: Annotated[int | None, Option(metavar="N", help="Words in a subtitle line.")] = None,
    highlight_words: Annotated[
        Literal["True", "False"], Option(case_sensitive=False, help="Underline each word as it is spoken.")
    ] = "False",
    word_timestamps: Annotated[str, Option(hidden=True)] = "True",  # As in openai-whisper. Words are always timed.
    quiet: Quiet = False,
) -> None:
    formats = list(FORMATS) if output_format == "all" else [name.strip() for name in output_format.lower().split(",")]
    if unknown := [name for name in formats if name not in FORMATS]:
        raise OptionError(f"unknown output format {unknown[0]!r}; choose from {', '.join(FORMATS)}, or all")
    check_output_folder(output_dir)
    style = SubtitleStyle(
        max_line_width=max_line_width,
        max_line_count=max_line_count,
        max_words_per_line=max_words_per_line,
        highlight_words=highlight_words == "True",
    )

    from wordclock.pipeline.engine import Engine
    from wordclock.pipeline.runs import Destination, run_jobs

    engine = Engine(
        model=model, timer=timer, language=language, device=device, threads=threads, phones=phones, progress=not quiet
    )
    status = 0
    for problem in run_jobs(engine, jobs, Destination(output_dir, formats, style), inputs):
        print(f"wordclock: {problem.message}", file=sys.stderr)
        status = 3 if problem.mismatch and status != 1 else 1
    raise typer.Exit(status)


def _with_common_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the keywords of `_run` in place of the command's `**options`."""
    own = list(inspect.signature(command).parameters.values())[:-1]
    common = [option for option in inspect.signature(_run).parameters.values() if option.kind is option.KEYWORD_ONLY]
    command.__signature__ = inspect.Signature([*own, *common])  # type: ignore[attr-defined]
    return command


@_with_common_options
def transcribe(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Audio or video files, folders or manifests.")],
    **options: Any,
) -> None:
    """Write the words of recordings, with their times."""
    _run(inputs, find_jobs(inputs, with_text=False), **options)


@_with_common_options
def align(
    audio: Annotated[Path, Argument(metavar="AUDIO|CORPUS", help="A recording, or a folder or manifest with texts.")],
    text: Annotated[
        Path | None, Argument(metavar="[TEXT]", help="A .txt, .lab, .srt, .vtt, .json or .TextGrid file.")
    ] = None,
    **options: Any,
) -> None:
    """Time the words of a text that you already have."""
    if text is None:
        _run([audio], find_jobs([audio], with_text=True), **options)
    elif audio.is_dir() or is_manifest(audio):
        raise OptionError(f"{audio}: a folder or manifest brings its own texts; leave out {text}")
    else:
        _run([], [Job(audio, Path(audio.stem), text)], **options)
