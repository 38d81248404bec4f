"""Mapping a function over Arrow batches in this process. `cluster.data` does the same on Ray."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

BATCH_ROWS, MOST_BYTES_A_ROW, MOST_CHUNKS = 2048, 4096, 64

Step = Callable[[pa.Table], pa.Table]
Mapper = Callable[[Step, Iterable[pa.Table]], Iterator[pa.Table]]
"""Yields every row of every result in order. Empty results may be left out."""


def map_here[Item, Result](step: Callable[[Item], Result], batches: Iterable[Item]) -> Iterator[Result]:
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
    """The same rows in tables of one size, however small or large they came. Very long rows come in fewer."""
    held: list[pa.Table] = []
    count, size, most_bytes = 0, 0, rows * MOST_BYTES_A_ROW
    for table in tables:
        held.append(table)
        count, size = count + len(table), size + table.nbytes
        if count >= rows or (count and size >= most_bytes):
            joined, step = (
                _joined(held),
                rows if size <= count * MOST_BYTES_A_ROW else max(1, most_bytes * count // size),
            )
            whole = count - count % step
            yield from (joined.slice(start, step) for start in range(0, whole, step))
            held = [joined.slice(whole)] if whole < count else []
            count, size = count - whole, sum(each.nbytes for each in held)
    if count:
        yield _joined(held)


def _joined(tables: list[pa.Table]) -> pa.Table:
    """Every step pays for each chunk, so those of many small files are worth a copy."""
    joined = pa.concat_tables(tables)
    return joined.combine_chunks() if len(tables) > MOST_CHUNKS else joined
