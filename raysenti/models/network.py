"""What the training loop and prediction ask of a network. Networks are written for one device."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from raysenti.models.row_adam import RowAdam
from raysenti.text.ragged import Ragged

if TYPE_CHECKING:
    from raysenti.models.base import Model


class Network(nn.Module):
    pads = True
    """Whether a batch costs as much as its longest row, so that rows of like length belong together."""

    @abstractmethod
    def forward(self, tokens: Ragged, labels: torch.Tensor | None = None) -> torch.Tensor:
        """Logits, a row for each review. Training rows come with `labels`, to be taken out of what was counted."""

    def start_from(self, tokens: Ragged, labels: np.ndarray) -> None:
        """Take what can be had by counting the training rows, before the first step."""

    def optimizers(self, model: "Model") -> list[torch.optim.Optimizer]:
        tables = self.sparse_tables()
        dense = [weight for weight in self.parameters() if all(weight is not table for table in tables)]
        adam = torch.optim.AdamW(dense, model.lr, weight_decay=model.weight_decay, fused=True)
        return [adam, RowAdam(tables, model.lr)] if tables else [adam]

    def sparse_tables(self) -> list[torch.Tensor]:
        """Embeddings of which a step touches only some rows."""
        return [part.weight for part in self.modules() if isinstance(part, nn.Embedding) and part.sparse]

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=next(self.parameters()).device)
