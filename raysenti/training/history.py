"""What the epochs so far have shown, and the weights to keep."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch


@dataclass
class History:
    batch_size: int
    epochs: list[dict[str, float]] = field(default_factory=list)
    kept_epoch: int = 0
    kept_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    stopped_by: str | None = None
    looks: int = 0
    loss: float = 0.0
    rows: int = 0
    seconds: float = 0.0
    """These three are sums over the epoch under way."""

    @property
    def kept(self) -> dict[str, float]:
        return self.epochs[self.kept_epoch - 1] if self.kept_epoch else {"dev_loss": math.inf}

    def end_epoch(self, on_dev: dict[str, float]) -> dict[str, float]:
        figures = {"loss": self.loss / self.rows, "rows": self.rows, "seconds": self.seconds, **on_dev}
        self.epochs.append({"epoch": len(self.epochs) + 1, **figures})
        self.loss, self.rows, self.seconds = 0.0, 0, 0.0
        return figures

    def keep(self, weights: dict[str, torch.Tensor]) -> None:
        self.kept_epoch = len(self.epochs)
        self.kept_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}

    def report(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "kept_epoch": self.kept_epoch, "stopped_by": self.stopped_by}

    def state_dict(self) -> dict[str, Any]:
        return vars(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
