"""Learning a graph's vectors: a true triple must outscore the same triple with a random entity at one end."""

from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.models.network import Inputs
from raysenti.models.transe import TransE
from raysenti.models.transe_network import TransENetwork
from raysenti.text.hashing import uniform
from raysenti.training.examples import Links
from raysenti.training.team import Team


class LinkPrediction:
    """A row's number goes on counting through the epochs, and decides its false triples on whichever worker."""

    def __init__(self, model: TransE, links: Links, team: Team) -> None:
        self.links, self.team, self.negatives = links, team, model.negatives
        self.network = TransENetwork(model, links.entities, links.relations).to(team.device)
        self.rows, self.rows_to_score = np.arange(len(links.train)), len(links.dev)

    def start(self) -> None:
        """The vectors start at random."""

    def batches(self, size: int, seed: int, epoch: int) -> list[np.ndarray]:
        shuffled = np.random.default_rng([seed, epoch]).permutation(self.rows) + epoch * len(self.rows)
        return np.split(shuffled, range(size, len(shuffled), size))

    def costliest_batch(self, size: int) -> np.ndarray:
        return np.arange(size)

    def passes(self, rows: np.ndarray) -> list[Inputs]:
        return [self._with_false_ends(self.links.train[rows % len(self.rows)], rows)]

    def loss(self, forward: nn.Module, /, *inputs: Any) -> torch.Tensor:
        return forward(*inputs) * len(inputs[0])

    @torch.no_grad()
    def assess(self) -> dict[str, float]:
        inputs = self._with_false_ends(self.links.dev, np.arange(len(self.links.dev)))
        loss = self.network(*self.network.on_device(inputs))
        return {"dev_loss": self.team.gather(loss)[0].item()}

    def logits(self, is_as_assessed: bool) -> dict[str, np.ndarray]:
        return {}

    def _with_false_ends(self, triples: np.ndarray, rows: np.ndarray) -> Inputs:
        draws = rows[:, None] * 2 * self.negatives + np.arange(2 * self.negatives)
        return triples, (uniform(draws.astype(np.uint64), 0) * self.links.entities).astype(np.int64)
