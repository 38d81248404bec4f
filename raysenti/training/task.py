"""What the loop is given to learn."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import nn

from raysenti.models.network import Inputs, Network
from raysenti.training.team import Team


class Task(Protocol):
    network: Network
    team: Team
    rows: np.ndarray
    """Those to train on."""
    rows_to_score: int
    """How many rows are still scored once the last step is taken. A deadline leaves time for them."""

    def start(self) -> None:
        """Give the network its first weights, where no checkpoint does."""

    def batches(self, size: int, seed: int, epoch: int) -> list[np.ndarray]: ...

    def costliest_batch(self, size: int) -> np.ndarray: ...

    def passes(self, rows: np.ndarray) -> list[Inputs]:
        """What `loss` takes, for each part of a worker's share of a batch."""

    def loss(self, forward: nn.Module, /, *inputs: Any) -> torch.Tensor:
        """Summed over the rows."""

    def assess(self) -> dict[str, float]:
        """Dev metrics, equal on all workers. The lowest `dev_loss` marks the best epoch."""

    def logits(self, is_as_assessed: bool) -> dict[str, np.ndarray]:
        """For each held-out split that has any. `is_as_assessed` says that the last epoch's weights were kept."""
