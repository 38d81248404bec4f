"""The entities and relations that a graph knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysenti.text.counts import merged_counts

FILE = "names.parquet"
UNKNOWN = -1


@dataclass(frozen=True)
class Names:
    entities: pa.Array
    relations: pa.Array
    """Each in the order of its vectors, the commonest first."""

    @classmethod
    def commonest(cls, triples: Iterable[pa.Table], most: int, min_count: int) -> "Names":
        counts = merged_counts(map(_counts, triples), keys=["is_entity", "name"])
        common = counts.filter(pc.field("count") >= min_count).sort_by([("count", "descending"), ("name", "ascending")])
        return cls._of(common, most)

    @classmethod
    def load(cls, folder: Path) -> "Names":
        return cls._of(pq.read_table(folder / FILE), None)

    def save(self, folder: Path) -> None:
        is_entity = np.arange(len(self.entities) + len(self.relations)) < len(self.entities)
        names = pa.concat_arrays([self.entities, self.relations])
        pq.write_table(pa.table({"name": names, "is_entity": is_entity}), folder / FILE)

    def ids(self, triples: pa.Table) -> np.ndarray:
        """A row of three for each triple, with `UNKNOWN` for what is too rare or was never seen."""
        known = {"subject": self.entities, "relation": self.relations, "object": self.entities}
        return np.column_stack([pc.index_in(triples[part], names).fill_null(UNKNOWN) for part, names in known.items()])

    @classmethod
    def _of(cls, table: pa.Table, most: int | None) -> "Names":
        return cls(
            *(table.filter(pc.field("is_entity") == kind)["name"][:most].combine_chunks() for kind in (True, False))
        )


def _counts(triples: pa.Table) -> pa.Table:
    names = pa.chunked_array(
        [*triples["subject"].chunks, *triples["object"].chunks, *triples["relation"].chunks], pa.large_string()
    )
    is_entity = np.arange(len(names)) < 2 * len(triples)
    return pa.table({"is_entity": is_entity, "name": names, "count": np.ones(len(names), np.int64)})
