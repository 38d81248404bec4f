"""What a graph model reads of a review: subwords, paired with nodes of the graph.

Node 0 stands for nothing known. The entities follow it, and then the relations.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from raysenti.graph.extractor import PARTS, Extractor
from raysenti.graph.names import UNKNOWN, Names
from raysenti.text.ragged import Ragged
from raysenti.text.subwords import Subwords, ragged_of

AFTER_A_TRIPLE = "."


@dataclass(frozen=True)
class TextAndTriples:
    """The text's subwords, and three nodes for each of its triples."""

    subwords: Subwords
    extractor: Extractor
    names: Names
    most_triples: int

    def __len__(self) -> int:
        return len(self.subwords)

    @property
    def nodes(self) -> int:
        return 1 + len(self.names.entities) + len(self.names.relations)

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Ragged:
        _, nodes, offsets = self._triples(texts)
        return self.subwords.encode(texts).paired_with(Ragged(nodes.ravel(), offsets * 3))

    def save(self, folder: Path) -> None:
        for part in (self.subwords, self.extractor.pipeline, self.names):
            part.save(folder)

    def _triples(self, texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Table, np.ndarray, np.ndarray]:
        """The first triples of each text, their nodes, and where each text's begin."""
        found = self.extractor.triples(texts)
        kept = Ragged(np.arange(len(found)), np.searchsorted(found["row"], np.arange(len(texts) + 1)))
        kept = kept.ends(self.most_triples, 0)
        triples = found.select(PARTS).take(kept.values)
        ids = self.names.ids(triples)
        nodes = np.where(ids == UNKNOWN, 0, ids + np.array([1, 1 + len(self.names.entities), 1]))
        return triples, nodes.astype(np.int32), kept.offsets


class TriplesAlone(TextAndTriples):
    """The subwords of the triples, written out in a row, and for each subword the node that it spells."""

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Ragged:
        triples, nodes, offsets = self._triples(texts)
        written = zip(*triples.to_pydict().values(), strict=True)
        words = [word for triple in written for word in (*(f" {name}" for name in triple), AFTER_A_TRIPLE)]
        distinct = pa.array(words, pa.large_string()).dictionary_encode()
        pieces = ragged_of([piece.ids for piece in self.subwords.pieces(distinct.dictionary.to_pylist())])
        spelled = pieces.take(distinct.indices.to_numpy())
        of_each = np.repeat(np.pad(nodes, [(0, 0), (0, 1)]).ravel(), spelled.lengths)
        bounds = spelled.offsets[offsets * 4]
        ids = self.subwords.framed(Ragged(spelled.values, bounds))
        return ids.paired_with(self.subwords.framed(Ragged(of_each, bounds), filler=0))
