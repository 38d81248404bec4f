"""Learning to label reviews: the batches, loss and dev metric that the loop is given."""

import numpy as np
import torch
from torch import nn

from raysenti.batches import epoch_batches
from raysenti.calibration import calibrated, fit_temperature
from raysenti.inference import logits_of
from raysenti.metrics import log_loss
from raysenti.models.network import Network
from raysenti.training.examples import Examples
from raysenti.training.team import Team


class Classification:
    def __init__(self, examples: Examples, network: Network, team: Team, balance: float) -> None:
        self.examples, self.network, self.team = examples, network, team
        self.rows = examples.rows["train"]
        self.lengths = examples.tokens.lengths[self.rows]
        sizes = np.bincount(examples.labels[self.rows], minlength=examples.classes)
        weights = sizes**-balance
        self.class_weights = network.tensor(weights / np.average(weights, weights=sizes)).float()
        self.rows_to_score = len(examples.rows["dev"]) * 2 + len(examples.rows["test"])

    def batches(self, size: int, seed: int, epoch: int) -> list[np.ndarray]:
        lengths = self.lengths if self.network.pads else np.zeros_like(self.lengths)
        return [self.rows[batch] for batch in epoch_batches(lengths, size, seed, epoch)]

    def costliest_batch(self, size: int) -> np.ndarray:
        return np.full(size, self.rows[self.lengths.argmax()])

    def loss(self, forward: nn.Module, rows: np.ndarray) -> torch.Tensor:
        labels = self.network.tensor(self.examples.labels[rows]).long()
        logits = forward(self.examples.tokens.take(rows), labels)
        return nn.functional.cross_entropy(logits.float(), labels, self.class_weights, reduction="sum")

    def assess(self) -> dict[str, float]:
        """The loss is taken after calibration, which undoes the overconfidence that late epochs bring."""
        logits, labels = self.logits("dev"), self.examples.labels[self.examples.rows["dev"]]
        probabilities = calibrated(logits, fit_temperature(logits, labels))
        accuracy = float((logits.argmax(axis=1) == labels).mean())
        return {"dev_loss": log_loss(probabilities, labels), "dev_accuracy": accuracy}

    def logits(self, split: str) -> np.ndarray:
        """Each worker scores its share of the rows, and all receive the whole."""
        rows, classes = self.examples.rows[split], self.examples.classes
        mine = slice(self.team.rank, None, self.team.size)
        logits = np.zeros((len(rows), classes), np.float32)
        logits[mine] = logits_of(self.network, self.examples.tokens, rows[mine], classes)
        return self.team.sum(torch.from_numpy(logits)).cpu().numpy()
