"""Progress on stderr. Set `console.quiet = True` to silence it."""

import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import AbstractContextManager
from typing import BinaryIO

from rich.console import Console
from rich.progress import wrap_file

LOG_EVERY_SECONDS = 15
LONG_SECONDS = 2 * 3600
"""Work that will take longer names a cheaper way."""

# File names and reviews pass through here, so nothing in a message is read as markup.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(printable(message))


def printable(text: str) -> str:
    """Without the control codes by which a review or a file's name could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def as_typed(*words: str) -> str:
    """A command, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def spelled(setting: object) -> str:
    return f"{setting:.3g}" if isinstance(setting, float) else str(setting)


def tallied(counts: Mapping[str, int]) -> str:
    """As in "3 trained on, 1,200 neutral". A count of zero is left out."""
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)


def duration(seconds: float) -> str:
    units = {"days": 86_400, "hours": 3600, "minutes": 60}
    unit = next((name for name, size in units.items() if seconds >= 2 * size), "seconds")
    count = round(seconds / units.get(unit, 1))
    return "a second" if count <= 1 else f"{count} {unit}"


def downloading(stream: BinaryIO, size: int) -> AbstractContextManager[BinaryIO]:
    return wrap_file(stream, size, description="Downloading", console=console, transient=True)


def counted[Batch: Sized](batches: Iterable[Batch], doing: str) -> Iterator[Batch]:
    """Pass batches through, showing how many rows have gone by."""
    rows, logged_at = 0, time.monotonic()
    with console.status(doing) as status:
        for batch in batches:
            rows += len(batch)
            line = f"{doing}: {rows:,} reviews"
            status.update(line)
            if not console.is_terminal and time.monotonic() - logged_at > LOG_EVERY_SECONDS:
                say(line)
                logged_at = time.monotonic()
            yield batch
