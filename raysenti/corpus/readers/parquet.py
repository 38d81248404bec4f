"""Parquet, a row group at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from raysenti.corpus.columns import LINE, ORIGIN, PROBLEM
from raysenti.corpus.files import File, open_seekable
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers.table_file import TableFile
from raysenti.mapping import BATCH_ROWS


def read_parquet(file: File, options: ReadOptions) -> TableFile:
    with open_seekable(file.uri) as stream:
        schema = pq.read_schema(stream).remove_metadata()

    def batches() -> Iterator[pa.Table]:
        first = 1
        with open_seekable(file.uri) as stream:
            for batch in pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False).iter_batches(BATCH_ROWS):
                table = pa.table(batch).append_column(LINE, pa.array(np.arange(first, first + len(batch))))
                yield table.append_column(PROBLEM, pa.nulls(len(batch), ORIGIN.field(PROBLEM).type))
                first += len(batch)

    return TableFile(schema, batches)
