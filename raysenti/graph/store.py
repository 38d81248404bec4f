"""A graph on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from raysenti.location import Location, PathLike
from raysenti.storage import Json, Kind

GRAPH = Kind("graph", format=1)
TRIPLES_FILE, VECTORS_FILE = "triples.parquet", "vectors.safetensors"
GRAPH_PICTURE, EMBEDDING_PICTURE = "graph.png", "embedding.png"


@dataclass(frozen=True)
class Graph:
    folder: Path
    manifest: Json

    @classmethod
    def open(cls, place: PathLike) -> "Graph":
        folder = GRAPH.local(Location.of(place))
        return cls(folder, GRAPH.read(folder))

    @property
    def vectors(self) -> dict[str, np.ndarray]:
        """`entities` and `relations`."""
        return load_file(self.folder / VECTORS_FILE)


def digest_of_rows(fingerprints: np.ndarray) -> str:
    """Equal for the same texts in any order."""
    return hashlib.sha256(np.sort(fingerprints).tobytes()).hexdigest()[:16]
