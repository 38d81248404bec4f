"""What goes to the workers, and what comes back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raysenti.location import Location
from raysenti.models.base import Weights
from raysenti.models.settings import Settings

CHECKPOINT_SUFFIX, CHECKPOINT_EVERY_SECONDS = ".pt", 30.0
LOOKS = 9
"""A trial is scored on dev this many times, at even steps."""


@dataclass(frozen=True)
class Job[Trained: Settings]:
    model: Trained
    seed: int = 0
    deadline: float | None = None
    """When to be done, in seconds since the epoch."""
    checkpoint: Location | None = None
    checkpoint_every: float = CHECKPOINT_EVERY_SECONDS
    is_trial: bool = False
    """A trial yields looks, never scores test, and leaves its weights in its checkpoint."""


@dataclass(frozen=True)
class Look:
    number: int
    """From 1 to `LOOKS`. The last has the figures of the weights that are kept."""
    step: int
    figures: dict[str, float]

    def record(self) -> dict[str, Any]:
        return {"look": self.number, "step": self.step, **self.figures}


@dataclass(frozen=True)
class Fitted:
    weights: Weights
    logits: dict[str, np.ndarray]
    """For the dev and test rows."""
    history: dict[str, Any]
    batch_size: int
    workers: int
    device: str


Event = str | Look | Fitted
"""A line of progress, or a result."""
