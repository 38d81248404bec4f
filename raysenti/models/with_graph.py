"""`kge-bert` and `kg-fusion`: an encoder that also reads a knowledge graph. Their networks are `graph_network`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import PositiveInt

from raysenti.graph.extractor import Cleaning, Extractor, Kept
from raysenti.graph.names import Names
from raysenti.graph.pipeline import Pipeline
from raysenti.graph.store import Graph
from raysenti.graph.tokens import TextAndTriples, TriplesAlone
from raysenti.mapping import Mapper
from raysenti.models import bert, transe
from raysenti.models.base import Weights
from raysenti.models.bert import OverEncoder
from raysenti.text.subwords import Subwords

if TYPE_CHECKING:
    from raysenti.models.network import Network

OF_THE_GRAPH = {"extractor", "cleaning", "summary", "dimensions"}
"""The settings in which a model and its graph must agree."""
VECTORS = "graph.weight"


class KgFusion(OverEncoder):
    paper: ClassVar[dict[str, Any] | None] = None
    shapes_tokens = OverEncoder.shapes_tokens | OF_THE_GRAPH | {"graph", "spacy_model", "most_triples"}
    reads: ClassVar = TextAndTriples

    graph: str | None = None
    """What `raysenti graph` made of the same data. Without one, it is built on the way."""
    spacy_model: str | None = None
    extractor: Kept = "opinions"
    cleaning: Cleaning = "default"  # type: ignore[assignment]
    dimensions: PositiveInt = transe.TransE().dimensions
    most_triples: PositiveInt = 96

    def requested(self) -> dict[str, Any]:
        return super().requested() | {"graph": self.graph and self.open_graph().manifest["files"]}

    def open_graph(self) -> Graph:
        assert self.graph
        return Graph.open(self.graph)

    def fit_tokenizer(self, batches: Iterable[pa.Table], mapper: Mapper) -> TextAndTriples:
        return self._tokenizer(super().fit_tokenizer(batches, mapper), self.open_graph().folder, cached=True)

    def load_tokenizer(self, folder: Path) -> TextAndTriples:
        return self._tokenizer(super().load_tokenizer(folder), folder, cached=False)

    def pretrained(self) -> Weights:
        vectors, nothing = self.open_graph().vectors, np.zeros((1, self.dimensions), np.float32)
        return super().pretrained() | {VECTORS: np.concatenate([nothing, vectors["entities"], vectors["relations"]])}

    def network(self, tokenizer: TextAndTriples, classes: int) -> "Network":
        from raysenti.models.graph_network import KgFusionNetwork

        return KgFusionNetwork(self, tokenizer, classes)

    def _tokenizer(self, subwords: Subwords, folder: Path, cached: bool) -> TextAndTriples:
        extractor = Extractor(Pipeline.load(folder), self.extractor, self.cleaning)
        return self.reads(subwords, extractor.cached() if cached else extractor, Names.load(folder), self.most_triples)


class KgeBert(KgFusion):
    paper: ClassVar = bert.PAPER | transe.PAPER | {"epochs": 5}
    reads = TriplesAlone

    vectors: Literal["transe", "none"] = "transe"

    def network(self, tokenizer: TextAndTriples, classes: int) -> "Network":
        from raysenti.models.graph_network import KgeBertNetwork

        return KgeBertNetwork(self, tokenizer, classes)
