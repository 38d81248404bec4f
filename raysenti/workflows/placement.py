"""Whether work runs in this process or on Ray."""

import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from raysenti.cluster.session import connected
from raysenti.corpus.sources import Pile
from raysenti.errors import UserError
from raysenti.location import Location
from raysenti.mapping import Mapper, map_here

PAGE_BYTES_WORTH_RAY = 400 << 20
"""Parsing pages holds the GIL, so only Ray's processes spread it. Tables are as quick in threads."""


class Placement:
    """Ray is started or joined when a step first calls for it, and left when the command ends."""

    def __init__(self, ray: bool | None, address: str | None, dashboard: bool, stack: ExitStack) -> None:
        if ray is False and address:
            raise UserError("--no-ray and --address contradict each other. Give one of them.")
        self.address = address or os.environ.get("RAY_ADDRESS") or None
        is_running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        self.choice = True if ray is None and (self.address or is_running) else ray
        self.is_local = not (self.address or is_running)
        self.on_ray, self.dashboard = False, dashboard
        self.scratch = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="raysenti-", ignore_cleanup_errors=True))
        )
        self._stack = stack

    def use_ray(self, gains: bool) -> bool:
        if not self.on_ray and (gains if self.choice is None else self.choice):
            self._stack.enter_context(connected(self.address, self.dashboard))
            self.on_ray = True
        return self.on_ray

    def require_shared(self, work: Location, out: Location) -> None:
        """Any node may have to write or read a checkpoint in `work`."""
        if self.is_local or not self.use_ray(gains=True):
            return
        from raysenti.cluster.nodes import living_nodes, may_grow, nodes_that_cannot_see

        if may_grow() and len(living_nodes()) == 1 and not out.is_remote:
            raise UserError(
                f"Several nodes need shared storage, and those yet to start may not see {out}. "
                "Give an s3:// URI or, if they all mount that folder, have one running so that this can be checked."
            )
        marker = work / f"marker-{uuid.uuid4().hex}"
        marker.write(b"")
        try:
            blind = nodes_that_cannot_see(marker)
        finally:
            marker.delete()
        if blind:
            fix = (
                "Give every node access to it"
                if out.is_remote
                else "Give an s3:// URI, or a folder that they all mount"
            )
            raise UserError(f"Several nodes need shared storage, and the node at {blind[0]} cannot see {out}. {fix}.")

    def mapper(self, gains: bool = False, wants_gpu: bool = False, actors: bool = False) -> Mapper:
        if not self.use_ray(gains):
            return map_here
        from raysenti.cluster.capacity import cluster_capacity
        from raysenti.cluster.data import map_on_ray

        return partial(map_on_ray, gpus=int(wants_gpu and cluster_capacity().gpus > 0), actors=actors)


@contextmanager
def placed(ray: bool | None, address: str | None, dashboard: bool = False) -> Iterator[Placement]:
    with ExitStack() as stack:
        yield Placement(ray, address, dashboard, stack)


def has_many_pages(pile: Pile) -> bool:
    return sum(file.size for source in pile.sources if source.parse for file in source.files) > PAGE_BYTES_WORTH_RAY


def within_reach(pile: Pile, placement: Placement) -> Pile:
    """Workers read pages themselves if every node can, also those that an autoscaler has yet to start."""
    local = [file for source in pile.sources if source.parse for file in source.files if not file.is_remote]
    if not local or placement.is_local or not placement.on_ray:
        return pile
    from raysenti.cluster.nodes import may_grow, nodes_that_cannot_see

    # One file from each folder speaks for it.
    samples = {file.uri.rpartition("/")[0]: Location(file.uri) for file in local}
    if not may_grow() and not nodes_that_cannot_see(*samples.values()):
        return pile
    return replace(pile, sources=[source.carried() for source in pile.sources])
