"""What the training loop and prediction ask of a network. Networks are written for one device."""

import math
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from raysenti.models.base import Weights
from raysenti.models.row_adam import RowAdam, Table
from raysenti.models.settings import Settings
from raysenti.text.ragged import Ragged

WIDTH_STEP_ON_GPU = 32
"""A step is recorded once for each shape, so few shapes are worth a little padding."""

Inputs = tuple[Any, ...]


def fastest_precision(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Network(nn.Module):
    """`forward` takes what `inputs` gives, with each array as a tensor, and returns logits. Training rows also come
    with their `labels`, to be taken out of whatever was counted."""

    pads = True
    """Whether a batch costs as much as its longest row, so that rows of like length belong together."""
    replays = False
    """Whether `forward` takes only tensors and never waits for their values, so that a GPU can record it."""

    def inputs(self, tokens: Ragged) -> Inputs:
        return (tokens,)

    def lengths(self, tokens: Ragged) -> np.ndarray:
        return tokens.lengths

    def passes(self, lengths: np.ndarray) -> int:
        """In how many parts a step takes these rows, adding up the gradients."""
        return 1

    def start_from(self, tokens: Ragged, labels: np.ndarray, pretrained: Weights) -> None:
        """Take what is pretrained, or can be had by counting the training rows. Other rows are labelled -1."""

    def load(self, weights: Weights) -> Self:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return self

    def optimizers(self, settings: Settings) -> list[torch.optim.Optimizer]:
        adam = torch.optim.AdamW(
            self.dense_groups(settings), settings.lr, weight_decay=settings.weight_decay, fused=True
        )
        return [adam, RowAdam(self.tables(), settings.lr)] if self.tables() else [adam]

    def dense_groups(self, settings: Settings) -> list[dict[str, Any]]:
        tables = self.tables()
        return [{"params": [weight for weight in self.parameters() if all(weight is not table for table in tables)]}]

    def tables(self) -> list[torch.Tensor]:
        return [part.weight for part in self.modules() if isinstance(part, Table)]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def precision(self) -> torch.dtype:
        return torch.float32

    @property
    def tokens_at_once(self) -> int:
        """In a batch that is scored."""
        return 32_768

    @property
    def scoring_cost(self) -> float:
        """The time to score a row as a share of the time to train on it, on the safe side."""
        return 0.6

    def autocast(self) -> torch.autocast:
        is_mixed = self.precision != torch.float32
        return torch.autocast(self.device.type, self.precision if is_mixed else None, is_mixed, cache_enabled=False)

    def padded(self, tokens: Ragged, widest: float = math.inf) -> np.ndarray:
        step = WIDTH_STEP_ON_GPU if self.replays and self.device.type == "cuda" else 1
        return tokens.padded(int(min(widest, math.ceil(tokens.lengths.max() / step) * step)))

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def on_device(self, inputs: Inputs) -> Inputs:
        return tuple(self.tensor(each) if isinstance(each, np.ndarray) else each for each in inputs)
