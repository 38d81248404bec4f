"""Li and Kwong's `rnn`, `lstm` and `attention`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn

from raysenti.mapping import Mapper
from raysenti.models.base import Model
from raysenti.models.layers import AttentionPool, Encoder, LastState, MaxAndMeanPool, MaxPool
from raysenti.models.network import Inputs, Network
from raysenti.models.row_adam import Table
from raysenti.models.settings import Share
from raysenti.text.ragged import Ragged
from raysenti.text.vocabulary import UNKNOWN, Vocabulary, commonest_words, read_words
from raysenti.text.words import Cleaning

ATTENTION_UNITS = {"attention_units": "25,50,75"}

Pooling = Literal["last", "max", "max+mean", "attention"]

PAPER: dict[str, Any] = {
    "cleaning": "paper",
    "embedding": 50,
    "hidden": 50,
    "dropout": 0.2,
    "word_dropout": 0.0,
    "lr": 0.001,
    "epochs": 5,
    "schedule": "constant",
    "patience": None,
    "weight_decay": 0.0,
    "clip_norm": 0.0,
    # The paper gives neither a vocabulary size nor a longest input.
    "vocabulary": 50_000,
    "head": 400,
    "tail": 0,
}


class Lstm(Model):
    paper: ClassVar[dict[str, Any]] = PAPER | {"pooling": "last", "batch_size": 800}
    space: ClassVar = {"lr": "0.0005..0.02", "dropout": "0..0.6", "hidden": "32,64,128"}
    paper_space: ClassVar = {"lr": "0.0003,0.001,0.003", "dropout": "0.1,0.2,0.4", "hidden": "25,50,100"}
    shapes_tokens = frozenset({"summary", "stem", "min_count", "cleaning", "vocabulary", "head", "tail"})
    sized = Model.sized | {"epochs"}
    cell: ClassVar[type[nn.RNN | nn.LSTM]] = nn.LSTM
    both_ways: ClassVar = False
    steps_to_learn = 1400

    lr: PositiveFloat = 0.005
    batch_size: PositiveInt | Literal["auto"] = 64
    epochs: PositiveInt = 3
    clip_norm: NonNegativeFloat = 1.0
    embedding: PositiveInt = 64
    hidden: PositiveInt = 64
    pooling: Pooling = "max"
    attention_units: PositiveInt = 50
    dropout: Share = 0.3
    """Applied to the embeddings, with one mask for a whole review, and to the pooled state."""
    word_dropout: Share = 0.1
    cleaning: Literal["default", "paper"] = "default"
    """The paper keeps only letters and digits, in their case."""
    stem: bool = False
    vocabulary: PositiveInt = 30_000
    min_count: PositiveInt = 2
    head: PositiveInt = 200
    tail: NonNegativeInt = 300

    def text_cleaning(self) -> Cleaning:
        ours = self.cleaning == "default"
        return Cleaning(fold_case=ours, punctuation=ours, symbols=ours, contractions=ours, stem=self.stem)

    def fit_tokenizer(self, batches: Iterable[pa.Table], mapper: Mapper) -> Vocabulary:
        words = commonest_words(batches, mapper, self.text_cleaning(), self.vocabulary, self.min_count)
        return Vocabulary(words, self.text_cleaning(), self.head, self.tail)

    def load_tokenizer(self, folder: Path) -> Vocabulary:
        return Vocabulary(read_words(folder), self.text_cleaning(), self.head, self.tail)

    def network(self, tokenizer: Vocabulary, classes: int) -> Network:
        return RecurrentNetwork(self, len(tokenizer), classes)


class Rnn(Lstm):
    paper: ClassVar = PAPER | {"pooling": "last", "batch_size": 1400}
    cell = nn.RNN


class Attention(Lstm):
    paper: ClassVar = PAPER | {"pooling": "attention", "batch_size": 512}
    space: ClassVar = Lstm.space | ATTENTION_UNITS
    paper_space: ClassVar = Lstm.paper_space | ATTENTION_UNITS

    pooling: Pooling = "attention"

    @property
    def attends(self) -> bool:
        return self.pooling == "attention"


class SequenceReader(nn.Module):
    """One vector for each sequence of vectors."""

    def __init__(self, model: Lstm, inputs: int) -> None:
        super().__init__()
        self.encode = Encoder(model.cell, inputs, model.hidden, model.both_ways)
        self.width = self.encode.width
        self.pool: nn.Module
        match model.pooling:
            case "last":
                self.pool = LastState(model.hidden)
            case "max":
                self.pool = MaxPool()
            case "max+mean":
                self.pool = MaxAndMeanPool()
            case "attention":
                self.pool = AttentionPool(self.width, model.attention_units)

    def forward(self, steps: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.pool(self.encode(steps, lengths), lengths)

    def attention(self, steps: torch.Tensor, lengths: torch.Tensor) -> np.ndarray:
        """The weight of every real step, sequence after sequence."""
        assert isinstance(self.pool, AttentionPool)
        weights = self.pool.weights(self.encode(steps, lengths), lengths)
        return weights.T[torch.arange(len(steps)) < lengths[:, None]].numpy()


class RecurrentNetwork(Network):
    replays = True

    def __init__(self, model: Lstm, ids: int, classes: int) -> None:
        super().__init__()
        self.word_dropout = model.word_dropout
        self.embed = Table(ids, model.embedding)
        nn.init.normal_(self.embed.weight, std=0.1)  # from torch's default of 1, rare words stay noise
        self.words = SequenceReader(model, model.embedding)
        self.drop = nn.Dropout(model.dropout)
        self.classify = nn.Linear(self.words.width, classes)

    def inputs(self, tokens: Ragged) -> Inputs:
        return self.padded(tokens).T.copy(), tokens.lengths

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        return self.classify(self.drop(self.read_words(*inputs)))

    def attention(self, tokens: Ragged) -> np.ndarray:
        """A weight for each of the tokens. Those of a review sum to 1."""
        ids, lengths = self.on_device(RecurrentNetwork.inputs(self, tokens))
        return self.words.attention(self.embed(ids), lengths)

    def read_words(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.read_vectors(self.embed(self.with_dropped_words(ids)), lengths)

    def with_dropped_words(self, ids: torch.Tensor) -> torch.Tensor:
        if self.training and self.word_dropout:
            ids = ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.word_dropout, UNKNOWN)
        return ids

    def read_vectors(self, vectors: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if self.training:  # a mask for each word would cost a tenth of the step
            vectors = vectors * self.drop(torch.ones_like(vectors[0]))
        return self.words(vectors, lengths)
