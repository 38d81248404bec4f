"""The networks over a pretrained encoder."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers import AutoModel, AutoModelForSequenceClassification

from raysenti.errors import UserError
from raysenti.models.base import Weights
from raysenti.models.bert import BertLstm, OverEncoder
from raysenti.models.hub import plain_config
from raysenti.models.layers import Encoder, LastState, MaxPool
from raysenti.models.network import Inputs, Network, fastest_precision
from raysenti.models.settings import Settings
from raysenti.text.ragged import Ragged
from raysenti.text.subwords import Subwords

BUILT_LIKE_BERT = {"bert", "roberta", "xlm-roberta"}
"""Their classifiers read only the first token, and their layers take a ready-made mask."""
MASKED = -1e4
FLOATS_A_PASS_ON_CPU = 1 << 20
"""Tokens times width. More would spill from the CPU's caches."""
GPU_SHARE = 0.7
NARROWEST_FOR_BFLOAT16_ON_CPU = 256


class BertNetwork(Network):
    reads_every_token = False
    new_parts_learn_faster = 30

    def __init__(self, model: OverEncoder, subwords: Subwords, classes: int) -> None:
        super().__init__()
        self.model, config = model, _config(subwords, classes, 0 if model.freeze == "all" else model.dropout)
        self.footprint, self.is_like_bert = model.footprint(config), config.model_type in BUILT_LIKE_BERT
        self.replays = self.is_like_bert and not model.checkpointing
        family: Any = AutoModel if self.reads_every_token else AutoModelForSequenceClassification
        self.encoder = family.from_config(config, trust_remote_code=False, dtype=torch.float32)
        if model.freeze == "all":
            self.encoder.base_model.requires_grad_(False)
        elif model.freeze:
            self.encoder.base_model.embeddings.requires_grad_(False)
            self._layers()[: model.freeze].requires_grad_(False)
        if model.checkpointing:
            for layer in self._layers():
                layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
        if self.is_like_bert and not self.reads_every_token:
            # After the last attention, no token but the first has any effect.
            self._layers()[-1].attention.output.register_forward_pre_hook(_first_token_only)

    def start_from(self, tokens: Ragged, labels: np.ndarray, pretrained: Weights) -> None:
        weights = {name: torch.tensor(array) for name, array in pretrained.items()}
        self.encoder.base_model.load_state_dict(weights, strict=False)

    def inputs(self, tokens: Ragged) -> Inputs:
        return self.padded(tokens, self.model.max_length), tokens.lengths

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        ids, lengths = inputs
        return self.encoder(input_ids=ids.long(), attention_mask=self.mask(ids, lengths)).logits

    def mask(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        is_real = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        return (
            torch.where(is_real, 0, MASKED).to(self.precision)[:, None, None] if self.is_like_bert else is_real.long()
        )

    def passes(self, lengths: np.ndarray) -> int:
        if self.model.accumulation != "auto":
            return self.model.accumulation
        tokens: float = self.tokens_at_once
        if self.device.type == "cuda":
            memory = torch.cuda.get_device_properties(self.device).total_memory * GPU_SHARE
            tokens = (memory - self.footprint.fixed_bytes) / self.footprint.bytes_a_token
        return math.ceil(len(lengths) / max(1, tokens // lengths.max()))

    def dense_groups(self, settings: Settings) -> list[dict[str, Any]]:
        new = [weight for name, weight in self.named_parameters() if not name.startswith("encoder.")]
        groups = (list(self.encoder.parameters()), 1), (new, self.new_parts_learn_faster)
        return [{"params": weights, "lr": self.encoder_lr * factor} for weights, factor in groups if weights]

    @property
    def tokens_at_once(self) -> int:
        on_cpu = FLOATS_A_PASS_ON_CPU // self.encoder.config.hidden_size
        return on_cpu if self.device.type == "cpu" else super().tokens_at_once

    @property
    def encoder_lr(self) -> float:
        return self.model.lr

    @property
    def precision(self) -> torch.dtype:
        is_narrow = self.device.type == "cpu" and self.encoder.config.hidden_size < NARROWEST_FOR_BFLOAT16_ON_CPU
        return torch.float32 if self.model.precision == "float32" or is_narrow else fastest_precision(self.device)

    @property
    def scoring_cost(self) -> float:
        return 1.1 / (1 + 2 * self.footprint.trained_layers / self.encoder.config.num_hidden_layers)

    def _layers(self) -> Any:
        depth = self.encoder.config.num_hidden_layers
        for part in self.encoder.modules():
            if isinstance(part, nn.ModuleList) and len(part) == depth:
                return part
        raise UserError(f"The layers of {self.model.encoder} share their weights. Drop freeze and checkpointing.")


class BertLstmNetwork(BertNetwork):
    reads_every_token = True

    def __init__(self, model: BertLstm, subwords: Subwords, classes: int) -> None:
        super().__init__(model, subwords, classes)
        if pooler := getattr(self.encoder, "pooler", None):
            pooler.requires_grad_(False)  # DDP would wait for its gradient
        self.read = Encoder(nn.LSTM, self.encoder.config.hidden_size, model.hidden, model.both_ways)
        self.pool = LastState(model.hidden) if model.pooling == "last" else MaxPool()
        self.classify = nn.Sequential(nn.Dropout(model.dropout), nn.Linear(self.read.width, classes))

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        ids, lengths = inputs
        states = self.encoder(input_ids=ids.long(), attention_mask=self.mask(ids, lengths)).last_hidden_state
        with torch.autocast(ids.device.type, enabled=False):  # cuDNN would take float16, whose gradients vanish
            return self.classify(self.pool(self.read(states.float().transpose(0, 1), lengths), lengths))

    @property
    def encoder_lr(self) -> float:
        return self.model.lr / self.new_parts_learn_faster


def _config(subwords: Subwords, classes: int, dropout: float) -> Any:
    """Dropout inside the attention would rule out its fused kernel on a CPU."""
    rates = {key: 0.0 if "attention" in key else dropout for key in subwords.config if "dropout" in key}
    return plain_config(subwords.config | rates | {"num_labels": classes})


def _first_token_only(_: nn.Module, states: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return tuple(each[:, :1] for each in states)
