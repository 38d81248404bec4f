"""A prepared corpus on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysenti.corpus.values import LABELS, SPLITS
from raysenti.mapping import BATCH_ROWS, map_here, rebatched
from raysenti.storage import Json, Kind
from raysenti.text.hashing import fingerprints

CORPUS = Kind("corpus", format=1)
SKIPPED_FILE = "_skipped.csv"
_TEXT = pa.large_string()
SCHEMA = pa.schema(
    {
        **dict.fromkeys(["id", "source", "group", "group_name", "text", "summary"], _TEXT),
        "rating": pa.float64(),
        "label": _TEXT,
        "split": _TEXT,
        "date": pa.date32(),
        "fingerprint": pa.uint64(),
    }
)


@dataclass(frozen=True)
class Corpus:
    folder: Path
    manifest: Json

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        return cls(folder, CORPUS.read(folder))

    @property
    def audit(self) -> Json:
        return self.manifest["audit"]

    @property
    def classes(self) -> list[str]:
        return [label for label in LABELS if label in self.audit["labels"]]

    @property
    def parts(self) -> list[Path]:
        return [self.folder / name for name in self.manifest["files"] if name.endswith(".parquet")]

    def batches(self, columns: Sequence[str], only: pc.Expression | None = None) -> Iterator[pa.Table]:
        """In the order of the input."""
        needed = list(dict.fromkeys([*columns, "split", "label"]))

        def read(part: Path) -> pa.Table:
            table = pq.ParquetFile(part).read(needed, use_threads=False)
            return (table if only is None else table.filter(only)).select(columns)

        return rebatched(map_here(read, self.parts), BATCH_ROWS)

    def keys(self) -> pa.Table:
        """The small columns of every row."""
        columns = ["id", "group", "label", "split", "fingerprint"]
        return pa.concat_tables(pq.ParquetFile(part).read(columns) for part in self.parts)

    def splits_of_films(self) -> dict[int, int]:
        """For the films that are in one split."""
        films = self.keys().drop_null().group_by("group").aggregate([("split", "distinct")])
        splits = films["split_distinct"].to_pylist()
        names = fingerprints(films["group"]).tolist()
        return {film: SPLITS.index(split[0]) for film, split in zip(names, splits, strict=True) if len(split) == 1}


def write_part(folder: Path, number: int, rows: pa.Table) -> None:
    repetitive = ["source", "group", "group_name", "rating", "label", "split", "date"]
    pq.write_table(
        rows,
        folder / f"part-{number:05d}.parquet",
        compression="zstd",
        use_dictionary=repetitive,
        write_statistics=repetitive,
    )
