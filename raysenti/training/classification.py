"""Learning to label reviews: the batches, loss and dev metric that the loop is given."""

from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.batches import epoch_batches
from raysenti.calibration import calibrated, fit_temperature
from raysenti.inference import logits_of
from raysenti.metrics import class_weights, log_loss
from raysenti.models.base import Model
from raysenti.models.network import Inputs
from raysenti.training.examples import Examples
from raysenti.training.team import Team


class Classification:
    def __init__(self, model: Model, examples: Examples, team: Team) -> None:
        self.examples, self.team, self.rows = examples, team, examples.rows["train"]
        self.network = model.network(examples.tokenizer, examples.classes).to(team.device)
        self.lengths = self.network.lengths(examples.tokens)
        self.class_weights = self.network.tensor(class_weights(examples.class_sizes, model.balance)).float()
        self.rows_to_score = len(examples.rows["dev"]) * min(2, model.epochs) + len(examples.rows["test"])
        self.assessed: np.ndarray | None = None

    def start(self) -> None:
        labels = np.full_like(self.examples.labels, -1)
        labels[self.rows] = self.examples.labels[self.rows]
        self.network.start_from(self.examples.tokens, labels, self.examples.pretrained)

    def batches(self, size: int, seed: int, epoch: int) -> list[np.ndarray]:
        lengths = self.lengths[self.rows] if self.network.pads else np.zeros_like(self.rows)
        return [self.rows[batch] for batch in epoch_batches(lengths, size, seed, epoch)]

    def costliest_batch(self, size: int) -> np.ndarray:
        return np.full(size, self.rows[self.lengths[self.rows].argmax()])

    def passes(self, rows: np.ndarray) -> list[Inputs]:
        parts = np.array_split(rows, min(len(rows), self.network.passes(self.lengths[rows])))
        return [(self.examples.labels[part], *self.network.inputs(self.examples.tokens.take(part))) for part in parts]

    def loss(self, forward: nn.Module, /, *inputs: Any) -> torch.Tensor:
        labels = inputs[0].long()
        logits = forward(*inputs[1:], labels=labels)
        return nn.functional.cross_entropy(logits.float(), labels, self.class_weights, reduction="sum")

    def assess(self) -> dict[str, float]:
        """The loss is taken after calibration, which undoes the overconfidence that late epochs bring."""
        self.assessed = self._logits("dev")
        logits, labels = self.assessed, self.examples.labels_of("dev")
        probabilities = calibrated(logits, fit_temperature(logits, labels))
        accuracy = float((logits.argmax(axis=1) == labels).mean())
        return {"dev_loss": log_loss(probabilities, labels), "dev_accuracy": accuracy}

    def logits(self, is_as_assessed: bool) -> dict[str, np.ndarray]:
        dev = self.assessed if is_as_assessed and self.assessed is not None else self._logits("dev")
        return {"dev": dev, "test": self._logits("test")}

    def _logits(self, split: str) -> np.ndarray:
        """Each worker scores its share of the rows, and all receive the whole."""
        rows, classes = self.examples.rows[split], self.examples.classes
        mine = slice(self.team.rank, None, self.team.size)
        logits = np.zeros((len(rows), classes), np.float32)
        logits[mine] = logits_of(self.network, self.examples.tokens, rows[mine], classes)
        return self.team.sum(torch.from_numpy(logits)).cpu().numpy()
