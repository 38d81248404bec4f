"""What goes to the workers, and what comes back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raysenti.models.base import Model, Weights


@dataclass(frozen=True)
class Job:
    model: Model
    seed: int = 0
    deadline: float | None = None
    """When to be done, in seconds since the epoch."""


@dataclass(frozen=True)
class Fitted:
    weights: Weights
    logits: dict[str, np.ndarray]
    """For the dev and test rows."""
    history: dict[str, Any]
    batch_size: int
    workers: int
    device: str
