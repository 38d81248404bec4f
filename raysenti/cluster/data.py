"""Mapping a function over Arrow batches with Ray Data."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import ray
import ray.data

from raysenti.cluster.capacity import cluster_capacity
from raysenti.errors import UserError
from raysenti.mapping import Step
from raysenti.system import reuse_freed_memory

WINDOW_BYTES_A_CPU = 128 << 20
LARGEST_WINDOW = 4 << 30
CPUS_A_TASK = 0.5
"""A second task on each core fills the gaps while the first waits for the disk or for Ray Data's scheduler."""
MISTAKE = "_mistake"


def map_on_ray(step: Step, batches: Iterable[pa.Table], gpus: int = 0, actors: bool = False) -> Iterator[pa.Table]:
    """The input goes out a window at a time, so that it need not fit in memory nor be visible to other nodes.

    `actors` are for a step that is slow to load, and keeps a core busy.
    """
    shared = ray.put(step)
    size = min(LARGEST_WINDOW, WINDOW_BYTES_A_CPU * max(1, ray.cluster_resources().get("CPU", 0)))
    for window in _windows(batches, size):
        dataset = ray.data.from_arrow_refs(window)
        _configure(dataset.context)
        how = (
            {"fn": _Actor, "compute": _pool(len(window)), "num_cpus": 1}
            if actors
            else {"fn": _apply, "num_cpus": CPUS_A_TASK}
        )
        results = dataset.map_batches(
            **how, fn_kwargs={"step": shared}, batch_size=None, batch_format="pyarrow", num_gpus=gpus
        )
        outputs = iter(results.iter_batches(batch_size=None, batch_format="pyarrow"))
        with _stderr_muted() if actors else nullcontext():
            first = list(islice(outputs, 1))
        for result in filter(len, chain(first, outputs)):
            if result.column_names == [MISTAKE]:
                raise UserError(result[MISTAKE][0].as_py())
            yield result


def _apply(batch: pa.Table, step: ray.ObjectRef) -> pa.Table:
    try:
        return _fetched(step)(batch)
    except UserError as error:  # raised here, it would reach the user only as a line of Ray's traceback
        return pa.table({MISTAKE: [str(error)]})


class _Actor:
    def __call__(self, batch: pa.Table, step: ray.ObjectRef) -> pa.Table:
        return _apply(batch, step)


def _pool(batches: int) -> ray.data.ActorPoolStrategy:
    most, free = min(batches, cluster_capacity().cpus), int(ray.available_resources().get("CPU", 0))
    return ray.data.ActorPoolStrategy(min_size=1, max_size=most, initial_size=max(1, min(most, free)))


@contextmanager
def _stderr_muted() -> Iterator[None]:
    """Ray's core prints an error about restarts whenever Ray Data starts actors. It is a false alarm."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@lru_cache(maxsize=1)
def _fetched(step: ray.ObjectRef) -> Step:
    """Once for each worker, since a step may carry a whole model."""
    reuse_freed_memory()
    return ray.get(step)


def _windows(batches: Iterable[pa.Table], size: float) -> Iterator[list[ray.ObjectRef]]:
    window, held = [], 0
    for batch in batches:
        window.append(ray.put(batch))
        held += batch.nbytes
        if held >= size:
            yield window
            window, held = [], 0
    if window:
        yield window


def _configure(context: ray.data.DataContext) -> None:
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    context.print_on_execution_start = False
