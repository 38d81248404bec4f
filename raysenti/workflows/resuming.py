"""Checkpoints that wait beside `--out` for the same command to be run again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from raysenti.location import Location
from raysenti.progress import say
from raysenti.storage import Json, changes_from, refuse_change, write_json
from raysenti.training.job import CHECKPOINT_SUFFIX


@contextmanager
def resumable(work: Location, out: Location, request: Json, overwrite: bool) -> Iterator[Location]:
    """A folder for checkpoints. It holds only those of this very request, and goes when the block ends well."""
    folder = work / "checkpoints"
    record = folder / "request.json"
    if _has_checkpoints(folder) and record.is_file():
        before = json.loads(record.read())
        if not overwrite:
            refuse_change(out, before, request, verb="begun")
        if changes_from(before, request):
            folder.delete()
    write_json(record, request)
    try:
        yield folder
    except BaseException as error:
        if _has_checkpoints(folder):
            say(f"Stopped. To resume from the last checkpoint, run the same command again. It is kept in {work}")
            raise
        if isinstance(error, KeyboardInterrupt):
            say("Stopped before the first checkpoint. The same command starts again from the beginning.")
        folder.delete()
        raise
    folder.delete()


def _has_checkpoints(folder: Location) -> bool:
    return any(file.name.endswith(CHECKPOINT_SUFFIX) for file in folder.children())
