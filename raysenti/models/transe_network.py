"""PyKEEN's TransE, with its loss and its evaluator."""

import logging
import os
from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.models.base import Weights
from raysenti.models.network import Network
from raysenti.models.transe import TransE
from raysenti.storage import cache_folder

SCORES_AT_ONCE = 200_000


class TransENetwork(Network):
    def __init__(self, model: TransE, entities: int, relations: int) -> None:
        os.environ.setdefault("PYSTOW_HOME", str(cache_folder() / "pykeen"))  # or importing it would create ~/.data
        import pykeen.models
        from pykeen.losses import MarginRankingLoss
        from pykeen.triples import KGInfo
        from pykeen.utils import NoRandomSeedNecessary

        super().__init__()
        self.transe: Any = pykeen.models.TransE(
            triples_factory=KGInfo(entities, relations, create_inverse_triples=False),
            embedding_dim=model.dimensions,
            scoring_fct_norm=2,
            loss=MarginRankingLoss(model.margin),
            entity_constrainer=None,
            random_seed=NoRandomSeedNecessary,
        )
        self.entities.normalizer = _to_unit_length  # those that are read, where PyKEEN rewrites them all at each step

    @property
    def entities(self) -> Any:
        return self.transe.entity_representations[0]

    @property
    def relations(self) -> Any:
        return self.transe.relation_representations[0]

    def forward(self, triples: torch.Tensor, false_ends: torch.Tensor) -> torch.Tensor:
        """The mean loss. Half of `false_ends` stand in for the subject, and half for the object."""
        negatives, score = false_ends.shape[1] // 2, self.transe.interaction
        ends = self.entities(torch.cat([triples[:, ::2], false_ends], dim=1))
        subject, target, false_subjects, false_targets = ends.split([1, 1, negatives, negatives], dim=1)
        relation = self.relations(triples[:, 1:2])
        false = torch.cat([score(false_subjects, relation, target), score(subject, relation, false_targets)], dim=1)
        return self.transe.loss(score(subject, relation, target), false)

    @torch.no_grad()
    def vectors(self) -> Weights:
        return {"entities": self.entities().cpu().numpy(), "relations": self.relations().cpu().numpy()}

    def ranks(self, held_out: np.ndarray, known: np.ndarray) -> dict[str, float]:
        """Each end of each triple is ranked among all entities, but for those that make another known triple."""
        from pykeen.evaluation import RankBasedEvaluator

        logging.getLogger("torch_max_mem").setLevel(logging.ERROR)  # it warns of a search for the batch size
        results = RankBasedEvaluator(
            metrics=["mrr", "hits@k"], metrics_kwargs=[None, {"k": 10}], add_defaults=False
        ).evaluate(
            self.transe,
            torch.tensor(held_out).long(),
            batch_size=max(1, SCORES_AT_ONCE // self.transe.num_entities),
            additional_filter_triples=torch.tensor(known).long(),
            use_tqdm=False,
        )
        return {"mrr": results.get_metric("mrr"), "hits_at_10": results.get_metric("hits@10")}


def _to_unit_length(vectors: torch.Tensor) -> torch.Tensor:
    return nn.functional.normalize(vectors, dim=-1)
