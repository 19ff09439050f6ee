"""`models`: list, download and remove."""

from typing import Annotated, Literal

from typer import Argument

from wordclock.cli.timing import Quiet
from wordclock.errors import OptionError
from wordclock.pipeline.catalogue import CATALOGUE, Entry
from wordclock.progress import Progress
from wordclock.runtime.store import cache_folder


def models(
    action: Annotated[Literal["list", "download", "remove"], Argument()] = "list",
    name: Annotated[str | None, Argument(help="The model to download or remove.")] = None,
    quiet: Quiet = False,
) -> None:
    """List the recognisers and timers, or download or remove one."""
    if action == "list":
        rows = [("NAME", "ROLE", "LANGUAGES", "SIZE", "LICENCE", "STATE")]
        rows += [(e.name, e.role, e.languages, e.size, e.licence, _state(e)) for e in CATALOGUE]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        print(f"\nDownloads are kept in {cache_folder()}")
        return
    entries = {entry.name: entry for entry in CATALOGUE}
    if name not in entries:
        raise OptionError(f"name the model to {action}: one of {', '.join(entries)}")
    published = entries[name].published
    if published and action == "download":
        published.obtain(Progress(quiet))
    elif published:
        published.remove()
    elif action == "remove":
        raise OptionError(f"{name} is part of the package, and cannot be removed")
    print(f"{name}: {_state(entries[name])}")


def _state(entry: Entry) -> str:
    if entry.published is None:
        return "built in"
    return "ready" if entry.published.is_ready() else "not downloaded"
