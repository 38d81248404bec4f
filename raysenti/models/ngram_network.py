"""The half of `ngram` that trains."""

from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.models.base import Weights
from raysenti.models.network import Network
from raysenti.models.ngram import Ngram, add_to_rows, length_scale, sum_rows
from raysenti.models.settings import Settings
from raysenti.text.ragged import Ragged

RATIO_FLOOR = 0.1
"""Lets the classifier use an n-gram that is no evidence on its own."""
DAMPING = 1e-4
"""Adagrad's epsilon. At this size it keeps n-grams that were seen a few times from learning as fast as the rest."""
BIAS_LR_SHARE = 0.15


class NgramNetwork(Network):
    pads = False

    def __init__(self, model: Ngram, ids: int, classes: int) -> None:
        super().__init__()
        self.smoothing = model.smoothing
        self.weight = nn.Parameter(torch.zeros(ids, classes))
        self.bias = nn.Parameter(torch.zeros(classes))
        self.ratios = nn.Parameter(torch.ones(ids, classes), requires_grad=False)  # DDP resends a buffer each step

    def start_from(self, tokens: Ragged, labels: np.ndarray, pretrained: Weights) -> None:
        counts = np.zeros(self.weight.shape, np.float32)
        in_class = labels[:, None] == np.arange(counts.shape[1])
        add_to_rows(counts, tokens.values, tokens.offsets, in_class.astype(np.float32))
        inside = torch.from_numpy(counts)
        outside = inside.sum(dim=1, keepdim=True) - inside
        ratios = _log_shares(inside + self.smoothing) - _log_shares(outside + self.smoothing)
        self.ratios.copy_(ratios + RATIO_FLOOR * ratios.sign())

    def optimizers(self, settings: Settings) -> list[torch.optim.Optimizer]:
        groups: list[dict[str, Any]] = [
            {"params": [self.weight]},
            {"params": [self.bias], "lr": settings.lr * BIAS_LR_SHARE},
        ]
        on_cpu = not self.weight.is_cuda  # older versions of torch fuse Adagrad only there
        return [torch.optim.Adagrad(groups, settings.lr, weight_decay=settings.weight_decay, eps=DAMPING, fused=on_cpu)]

    def forward(self, tokens: Ragged, labels: torch.Tensor | None = None) -> torch.Tensor:
        table = self.weight * self.ratios
        if table.is_cuda:
            ids, starts = self.tensor(tokens.values).long(), self.tensor(tokens.offsets[:-1])
            sums = nn.functional.embedding_bag(ids, table, starts, mode="sum")
        else:
            sums = _SumRows.apply(table, tokens)
        return sums * self.tensor(length_scale(tokens)) + self.bias


class _SumRows(torch.autograd.Function):
    """`embedding_bag` for CPUs, where torch's backward pass sorts every id and is ten times slower."""

    @staticmethod
    def forward(context: Any, table: torch.Tensor, tokens: Ragged) -> torch.Tensor:
        context.shape, context.tokens = table.shape, tokens
        return torch.from_numpy(sum_rows(table.detach().numpy(), tokens.values, tokens.offsets))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        table = torch.zeros(context.shape)
        add_to_rows(table.numpy(), context.tokens.values, context.tokens.offsets, gradient.contiguous().numpy())
        return table, None


def _log_shares(counts: torch.Tensor) -> torch.Tensor:
    return (counts / counts.sum(dim=0)).log()
