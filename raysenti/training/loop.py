"""Epochs, the schedule, the deadline and early stopping."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch
from torch import nn

from raysenti.errors import UserError
from raysenti.models.base import Model
from raysenti.models.network import Network
from raysenti.training.pace import Pace
from raysenti.training.stepper import Stepper
from raysenti.training.team import Team

WARMUP = 0.02
REPORT_EVERY_SECONDS = 15


class Task(Protocol):
    network: Network
    team: Team
    rows_to_score: int
    """How many rows are still scored once the last step is taken. A deadline leaves time for them."""

    def batches(self, size: int, seed: int, epoch: int) -> list[np.ndarray]: ...

    def loss(self, forward: nn.Module, rows: np.ndarray) -> torch.Tensor: ...

    def assess(self) -> dict[str, float]:
        """Dev metrics, equal on all workers. The lowest `dev_loss` marks the best epoch."""


@dataclass
class History:
    epochs: list[dict[str, float]] = field(default_factory=list)
    kept_epoch: int = 0
    stopped_by: str = "epochs"


def train(
    task: Task, model: Model, batch_size: int, seed: int, deadline: float | None, say: Callable[[str], None]
) -> History:
    """Leave the task's network with the weights to keep."""
    stepper = Stepper(task.network, model, task.loss, task.team)
    steps = len(task.batches(batch_size, seed, 1)) * model.epochs
    pace = Pace(task.team, steps, deadline, task.rows_to_score / batch_size)
    history, best_loss, best_weights = History(), math.inf, {}

    for epoch in range(1, model.epochs + 1):
        name = f"epoch {epoch}/{model.epochs}"
        figures = _run_epoch(task.batches(batch_size, seed, epoch), stepper, pace, name, say)
        figures |= task.assess()
        _require_finite(figures["dev_loss"], model)
        history.epochs.append({"epoch": epoch, **figures})
        say(f"{name}: " + ", ".join(f"{key.replace('_', ' ')} {value:.6g}" for key, value in _rounded(figures)))

        keeps_last = model.patience is None and not pace.out_of_time
        if figures["dev_loss"] < best_loss or keeps_last:
            history.kept_epoch, best_loss = epoch, figures["dev_loss"]
            best_weights = copy.deepcopy(task.network.state_dict())
        if pace.out_of_time:
            history.stopped_by = "budget"
            break
        if epoch - history.kept_epoch == model.patience and epoch < model.epochs:
            history.stopped_by = "patience"
            break

    task.network.load_state_dict(best_weights)
    return history


def _run_epoch(
    batches: list[np.ndarray], stepper: Stepper, pace: Pace, name: str, say: Callable[[str], None]
) -> dict[str, float]:
    stepper.network.train()
    model, team = stepper.model, stepper.team
    loss, rows = torch.zeros((), device=team.device), 0
    started = reported = time.monotonic()
    for number, batch in enumerate(batches, 1):
        loss += stepper.step(batch, _lr_factor(model, pace.progress))
        rows += len(batch)
        if pace.advance(loss):
            _require_finite(pace.loss, model)
            if pace.out_of_time:
                break
            if time.monotonic() - reported > REPORT_EVERY_SECONDS:
                say(f"{name}: {number / len(batches):.0%}, loss {pace.loss / rows:.4f}")
                reported = time.monotonic()
    return {"loss": team.sum(loss).item() / rows, "rows": rows, "seconds": time.monotonic() - started}


def _lr_factor(model: Model, progress: float) -> float:
    if model.schedule == "constant":
        return 1.0
    return min(progress / WARMUP, (1 - progress) / (1 - WARMUP))


def _rounded(figures: dict[str, float]) -> list[tuple[str, float]]:
    return [(key, round(value, 1 if key == "seconds" else 4)) for key, value in figures.items() if key != "rows"]


def _require_finite(loss: float, model: Model) -> None:
    if not math.isfinite(loss):
        raise UserError(
            f"Training diverged: the loss became {loss} at lr={model.lr:g}. Nothing was saved. "
            f"Try a lower learning rate, such as --set lr={min(model.lr, 0.01) / 10:g}."
        )
