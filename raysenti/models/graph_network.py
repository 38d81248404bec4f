"""The networks that join an encoder and a graph's vectors. Both start out as the encoder alone."""

from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.graph.tokens import TextAndTriples
from raysenti.models.base import Weights
from raysenti.models.bert_network import BertNetwork
from raysenti.models.network import Inputs
from raysenti.models.with_graph import VECTORS, KgeBert, KgFusion
from raysenti.text.ragged import Ragged

TRIPLE_WIDTH = 128


class GraphNetwork(BertNetwork):
    def __init__(self, model: KgFusion, tokenizer: TextAndTriples, classes: int) -> None:
        super().__init__(model, tokenizer.subwords, classes)
        self.graph = nn.Embedding.from_pretrained(torch.zeros(tokenizer.nodes, model.dimensions))

    def start_from(self, tokens: Ragged, labels: np.ndarray, pretrained: Weights) -> None:
        super().start_from(tokens, labels, pretrained)
        self.graph.weight.copy_(torch.tensor(pretrained[VECTORS]))

    def lengths(self, tokens: Ragged) -> np.ndarray:
        return tokens.values[tokens.offsets[:-1]].astype(np.int64)


class KgeBertNetwork(GraphNetwork):
    """Each subword's embedding is summed with a projection of its node's vector."""

    new_parts_learn_faster = 1  # or the projection drowns the embeddings

    def __init__(self, model: KgeBert, tokenizer: TextAndTriples, classes: int) -> None:
        super().__init__(model, tokenizer, classes)
        self.project = _starting_at_zero(model.dimensions, self.encoder.get_input_embeddings().embedding_dim)
        self.project.requires_grad_(model.vectors == "transe")

    def inputs(self, tokens: Ragged) -> Inputs:
        subwords, nodes = tokens.unpaired()
        ids, lengths = super().inputs(subwords)
        return ids, lengths, nodes.padded(ids.shape[1])

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        ids, lengths, nodes = inputs
        vectors = self.encoder.get_input_embeddings()(ids) + self.project(self.graph(nodes))
        return self.encoder(inputs_embeds=vectors, attention_mask=self.mask(ids, lengths)).logits


class KgFusionNetwork(GraphNetwork):
    """The encoder's logits, corrected by a small network over the triples' vectors."""

    def __init__(self, model: KgFusion, tokenizer: TextAndTriples, classes: int) -> None:
        super().__init__(model, tokenizer, classes)
        self.most_triples = model.most_triples
        self.read = nn.Linear(3 * model.dimensions, TRIPLE_WIDTH)
        self.correct = _starting_at_zero(2 * TRIPLE_WIDTH, classes)

    def inputs(self, tokens: Ragged) -> Inputs:
        subwords, nodes = tokens.unpaired()
        return *super().inputs(subwords), nodes.padded(3 * self.most_triples).reshape(len(tokens), -1, 3)

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        ids, lengths, nodes = inputs
        is_known = (nodes > 0).any(dim=2, keepdim=True)
        triples = self.read(self.graph(nodes).flatten(2)).relu() * is_known
        pooled = torch.cat([triples.sum(dim=1) / (is_known.sum(dim=1) + 1), triples.amax(dim=1)], dim=1)
        return super().forward(ids, lengths) + self.correct(pooled)


def _starting_at_zero(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer
