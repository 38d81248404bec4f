"""Adding up counts that come a batch at a time."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

ROWS_BEFORE_MERGING = 2_000_000


def merged_counts(batches: Iterable[pa.Table], keys: Sequence[str]) -> pa.Table:
    """The sum of `count` for each value of the keys. There must be a batch."""
    held: list[pa.Table] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held[1:])) > max(ROWS_BEFORE_MERGING, len(held[0])):
            held = [_merged(held, keys)]
    return _merged(held, keys)


def _merged(counts: list[pa.Table], keys: Sequence[str]) -> pa.Table:
    return pa.concat_tables(counts).group_by(keys).aggregate([("count", "sum")]).rename_columns({"count_sum": "count"})
