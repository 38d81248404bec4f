"""What every command that trains something sets up around its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from raysenti.location import Location
from raysenti.storage import Json, Kind
from raysenti.workflows.placement import Placement, placed
from raysenti.workflows.resuming import resumable
from raysenti.workflows.workers import require_workers
from raysenti.workspace import workspace


class Site(NamedTuple):
    folder: Path
    """To fill and seal. It takes the place of `out` if the block ends well."""
    work: Location
    checkpoints: Location
    placement: Placement


@contextmanager
def making(
    kind: Kind,
    out: Location,
    request: Json,
    overwrite: bool,
    workers: int | None,
    ray: bool | None,
    address: str | None,
) -> Iterator[Site]:
    with (
        workspace(out) as work,
        resumable(work, out, request, overwrite) as checkpoints,
        kind.publishing(out, work) as folder,
        placed(ray, address) as placement,
    ):
        require_workers(workers, placement)
        placement.require_shared(work, out)
        yield Site(folder, work, checkpoints, placement)
