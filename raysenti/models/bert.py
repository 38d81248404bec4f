"""`bert`, `cascade`, `bert-lstm` and `bert-bilstm`: any pretrained encoder under a classifier."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import pyarrow as pa
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from raysenti.errors import UserError
from raysenti.mapping import Mapper
from raysenti.models import hub
from raysenti.models.base import Model, Weights
from raysenti.models.footprint import Footprint
from raysenti.models.settings import Share
from raysenti.text.subwords import Subwords, read_files

if TYPE_CHECKING:
    from raysenti.models.network import Network

BASE_WIDTH = 768
NARROWEST_WORTH_INT8 = 256
ROWS_WORTH_GPUS = 50_000
"""For an encoder of BERT-base's size."""
PAPER: dict[str, Any] = {
    "encoder": "google-bert/bert-large-uncased",
    "cleaning": "paper",
    "max_length": 300,
    "tail_share": 0.0,
    "dropout": 0.1,
    "batch_size": 16,
    "epochs": 10,
    "patience": None,
}


class OverEncoder(Model):
    """What every model over a pretrained encoder shares."""

    paper: ClassVar[dict[str, Any] | None] = PAPER
    space: ClassVar = {"lr": "0.00001..0.0005", "dropout": "0,0.1"}
    paper_space: ClassVar = {"lr": "0.00001,0.00002,0.00005"}
    shapes_tokens = frozenset({"summary", "encoder", "cleaning", "max_length", "tail_share"})
    sized = Model.sized | {"epochs", "lr"}
    steps_to_learn = 300
    warmup = 0.06
    breadth = 20
    cheaper = "a smaller encoder (--set encoder=sentence-transformers/all-MiniLM-L6-v2) or --model bilstm"

    lr: PositiveFloat = 3e-5
    batch_size: PositiveInt = 16
    epochs: PositiveInt = 2
    weight_decay: NonNegativeFloat = 0.01
    clip_norm: NonNegativeFloat = 1.0
    encoder: str = Field("FacebookAI/roberta-base", min_length=1)
    """A name on the Hugging Face hub, or a folder."""
    max_length: int = Field(512, ge=8)
    tail_share: Share = 0.75
    """How much of `max_length` goes to the end of a longer review."""
    cleaning: Literal["default", "paper"] = "default"
    dropout: Share = 0.0
    freeze: NonNegativeInt | Literal["all"] = 0
    """The embeddings and this many of the lowest layers stay as pretrained."""
    accumulation: PositiveInt | Literal["auto"] = "auto"
    """The passes in which each worker takes its share of a batch."""
    checkpointing: bool = False
    precision: Literal["auto", "float32"] = "auto"

    @property
    def size(self) -> float:
        """As a multiple of BERT-base's."""
        config = hub.config_of(self.encoder)
        return config.num_hidden_layers / 12 * (config.hidden_size / BASE_WIDTH) ** 2

    def defaults_for(self, rows: int) -> dict[str, Any]:
        """A narrower encoder needs a higher rate."""
        lr = self.lr * (BASE_WIDTH / hub.config_of(self.encoder).hidden_size) ** 1.5
        return super().defaults_for(rows) | {"lr": float(f"{lr:.2g}")}

    def gains_from_workers(self, rows: int, gpus: int, has_spare_cpus: bool) -> bool:
        """One process keeps every core of a machine busy, but one of Ray's workers has only a few."""
        return rows * self.epochs * self.size > ROWS_WORTH_GPUS if gpus else has_spare_cpus

    def require_trainable(self, memory: float) -> None:
        config = hub.config_of(self.encoder)
        if self.max_length > (limit := hub.longest_input(config)):
            raise UserError(f"{self.encoder} reads at most {limit} tokens. Give --set max_length={limit} or less.")
        if self.freeze != "all" and self.freeze > config.num_hidden_layers:
            raise UserError(f"{self.encoder} has {config.num_hidden_layers} layers, so freeze cannot be {self.freeze}.")
        rows = 1 if self.accumulation == "auto" else math.ceil(self.batch_size / self.accumulation)
        footprint = self.footprint(config)
        if (needed := footprint.fixed_bytes + rows * self.max_length * footprint.bytes_a_token) > memory:
            raise UserError(
                f"Training {self.encoder} like this needs about {needed / 2**30:.1f} GB of memory, and a worker has "
                f"{memory / 2**30:.1f} GB. Set freeze, checkpointing=true or accumulation=auto, or take {self.cheaper}."
            )
        hub.files_of(self.encoder)

    def footprint(self, config: Any) -> Footprint:
        return Footprint(
            config, 0 if self.freeze == "all" else config.num_hidden_layers - self.freeze, self.checkpointing
        )

    def fit_tokenizer(self, batches: Iterable[pa.Table], mapper: Mapper) -> Any:
        return self.subwords(hub.files_of(self.encoder))

    def load_tokenizer(self, folder: Path) -> Any:
        return self.subwords(read_files(folder))

    def subwords(self, files: dict[str, bytes]) -> Subwords:
        return Subwords(files, self.max_length, self.tail_share, self.cleaning != "default")

    def pretrained(self) -> Weights:
        return hub.weights_of(self.encoder)


class Bert(OverEncoder):
    sized = OverEncoder.sized | {"int8"}

    int8: bool = True
    """Also keep a copy that is faster on CPUs, if it answers as the original does."""

    def defaults_for(self, rows: int) -> dict[str, Any]:
        return super().defaults_for(rows) | {"int8": hub.config_of(self.encoder).hidden_size >= NARROWEST_WORTH_INT8}

    def sized_for(self, rows: int, budget: float | None = None) -> Self:
        """A short budget is better spent on training than on the int8 copy."""
        sized = super().sized_for(rows)
        is_short = budget and "int8" not in self.model_fields_set and sized.seconds_to_finish() > budget / 5
        return sized.model_copy(update={"int8": False}) if is_short else sized

    def seconds_to_finish(self) -> float:
        """Making and checking the int8 copy, on two cores."""
        return 1 + 3 * self.size + self.int8 * (20 + 70 * self.size)

    def network(self, tokenizer: Subwords, classes: int) -> "Network":
        from raysenti.models.bert_network import BertNetwork

        return BertNetwork(self, tokenizer, classes)


class Cascade(Bert):
    """A quick model stands in front, and the encoder is asked only where that is unsure."""

    paper: ClassVar = None
    shapes_dev = frozenset({"sure", "summary"})

    balance: Share = 0.15
    sure: float = Field(0.9, ge=0, le=1)
    """The highest confidence in front at which the encoder may still be asked. Dev picks the threshold below it."""


class BertLstm(OverEncoder):
    paper: ClassVar = PAPER | {"batch_size": 12, "pooling": "last"}
    space: ClassVar = {"lr": "0.0002..0.005", "hidden": "64,128,256"}
    paper_space: ClassVar = {"lr": "0.0003,0.001,0.003"}
    sized = OverEncoder.sized - {"lr"}
    both_ways: ClassVar = False

    lr: PositiveFloat = 0.001
    """Of the LSTM. Layers of the encoder that are not frozen learn more slowly."""
    freeze: NonNegativeInt | Literal["all"] = "all"
    hidden: PositiveInt = 128
    pooling: Literal["last", "max"] = "max"

    def network(self, tokenizer: Subwords, classes: int) -> "Network":
        from raysenti.models.bert_network import BertLstmNetwork

        return BertLstmNetwork(self, tokenizer, classes)


class BertBiLstm(BertLstm):
    both_ways = True
