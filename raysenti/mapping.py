"""Mapping a function over Arrow batches in this process. `cluster.data` does the same on Ray."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

BATCH_ROWS = 2048

Item = TypeVar("Item")
Result = TypeVar("Result")
Step = Callable[[pa.Table], pa.Table]
Mapper = Callable[[Step, Iterable[pa.Table]], Iterator[pa.Table]]
"""Yields every row of every result in order. Empty results may be left out."""


def map_here(step: Callable[[Item], Result], batches: Iterable[Item]) -> Iterator[Result]:
    """Threads suffice, as Arrow and Numba release the GIL. Only a few batches are read ahead."""
    threads = pa.cpu_count()
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for batch in batches:
            running.append(pool.submit(step, batch))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def rebatched(tables: Iterable[pa.Table], rows: int = BATCH_ROWS) -> Iterator[pa.Table]:
    """The same rows in tables of one size, however small or large they came."""
    held: list[pa.Table] = []
    count = 0
    for table in tables:
        held.append(table)
        count += len(table)
        if count >= rows:
            joined = pa.concat_tables(held)
            count %= rows
            yield from (joined.slice(start, rows) for start in range(0, len(joined) - count, rows))
            held = [joined.slice(len(joined) - count)] if count else []
    if count:
        yield pa.concat_tables(held)
