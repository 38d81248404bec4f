"""`bilstm`: Li and Kwong's future work and, in its default recipe, the recurrent model with every aid that helped."""

from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveInt

from raysenti.models.base import Weights
from raysenti.models.evidence import Evidence
from raysenti.models.network import Inputs
from raysenti.models.recurrent import Lstm, Pooling, RecurrentNetwork
from raysenti.text.ragged import Ragged
from raysenti.text.vocabulary import UNKNOWN, Vocabulary

NGRAMS_A_REVIEW = 256


class BiLstm(Lstm):
    paper: ClassVar = Lstm.paper | {"evidence": 0}
    both_ways = True
    sized = Lstm.sized | {"evidence_bits"}
    steps_to_learn = 500

    epochs: PositiveInt = 2
    pooling: Pooling = "max+mean"
    evidence: int = Field(3, ge=0, le=5)
    """The longest n-gram whose class counts are read with each word, or 0 for none."""
    evidence_bits: int = Field(23, ge=8, le=28)
    """Their table has 2 to this power rows."""

    def defaults_for(self, rows: int) -> dict[str, Any]:
        bits = min(self.evidence_bits, max(16, (rows * NGRAMS_A_REVIEW).bit_length()))
        return super().defaults_for(rows) | {"evidence_bits": bits}

    def network(self, tokenizer: Vocabulary, classes: int) -> RecurrentNetwork:
        return (InformedNetwork if self.evidence else RecurrentNetwork)(self, len(tokenizer), classes)


class InformedNetwork(RecurrentNetwork):
    def __init__(self, model: BiLstm, ids: int, classes: int) -> None:
        super().__init__(model, ids, classes)
        self.evidence = Evidence(model.evidence, model.evidence_bits, classes, model.embedding)

    def start_from(self, tokens: Ragged, labels: np.ndarray, pretrained: Weights) -> None:
        self.evidence.count(tokens, labels)

    def inputs(self, tokens: Ragged) -> Inputs:
        ids, lengths = super().inputs(tokens)
        return ids, lengths, self.evidence.buckets(ids)

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        all_ids, lengths, buckets = inputs
        ids = self.with_dropped_words(all_ids)
        vectors = self.embed(ids) + self.evidence(buckets, labels) * (ids != UNKNOWN)[..., None]
        return self.classify(self.drop(self.read_vectors(vectors, lengths)))
