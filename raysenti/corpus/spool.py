"""Reviews that wait on disk, in the order read, until the ledger says what becomes of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from raysenti.corpus.columns import ORIGIN
from raysenti.corpus.ledger import KEPT, KEYS, Ledger
from raysenti.corpus.reviews import PAGE_EXTRAS, reviews_of
from raysenti.corpus.schemas import conformed, side_by_side
from raysenti.corpus.sources import Pile
from raysenti.corpus.store import SCHEMA
from raysenti.corpus.values import LABELS, SPLITS
from raysenti.mapping import Mapper
from raysenti.progress import counted

SETTLED = ("rating", "label", "split", "date")


@dataclass(frozen=True)
class Spool:
    file: Path
    schema: pa.Schema
    keys: list[pa.Table]
    """For each source."""

    def at(self, rows: np.ndarray, columns: list[str]) -> pa.Table:
        """In the order asked for."""
        ordered, parts, start = np.sort(rows), [], 0
        with pa.memory_map(str(self.file)) as mapped:
            for batch in pa.ipc.open_stream(mapped):
                first, last = np.searchsorted(ordered, [start, start + len(batch)])
                parts.append(batch.select(columns).take(ordered[first:last] - start))
                start += len(batch)
        return pa.Table.from_batches(parts).take(np.searchsorted(ordered, rows))

    def kept_rows(self, ledger: Ledger) -> Iterator[pa.Table]:
        """The rows that stay, in the corpus's columns."""
        start = 0
        with pa.OSFile(str(self.file)) as stream:
            for batch in pa.ipc.open_stream(stream):
                keep = ledger.reasons[start : start + len(batch)] == KEPT
                rows = start + np.flatnonzero(keep)
                splits = ledger.splits[rows]
                settled = {
                    "rating": pa.array(ledger.ratings[rows], from_pandas=True),
                    "label": pa.array(LABELS).take(ledger.labels[rows]),
                    "split": pa.array(SPLITS).take(pa.array(splits, mask=splits < 0)),
                    "date": ledger.dates.slice(start, len(batch)).filter(keep),
                }
                yield conformed(side_by_side(pa.table(batch.filter(keep)), pa.table(settled)), self.schema)
                start += len(batch)


def read_pile(pile: Pile, mapper: Mapper, scratch: Path, mask_scores: bool = False) -> Spool:
    from_pages = {name for source in pile.sources if source.is_plain for name in source.schema.names}
    schema = pa.schema([*SCHEMA, *(pair for pair in PAGE_EXTRAS.items() if pair[0] in from_pages)])
    waiting = pa.schema(field for field in schema if field.name not in SETTLED)
    spool = Spool(scratch / "spool.arrows", schema, [])
    with pa.OSFile(str(spool.file), "wb") as stream, pa.ipc.new_stream(stream, waiting) as writer:
        for source in pile.sources:
            step = partial(reviews_of, columns=source.columns, is_plain=source.is_plain, mask_scores=mask_scores)
            keys = [step(pa.schema([*source.schema, *ORIGIN]).empty_table()).select(KEYS)]
            for reviews in counted(source.map(step, mapper), f"Reading {source.name}"):
                writer.write_table(conformed(reviews, waiting))
                keys.append(_copied(reviews.select(KEYS)))
            spool.keys.append(pa.concat_tables(keys).combine_chunks())
    return spool


def _copied(table: pa.Table) -> pa.Table:
    """A column that Ray hands over keeps its whole batch, texts and all, in shared memory."""
    return table.take(np.arange(len(table)))
