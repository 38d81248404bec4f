"""The settings of a graph: which triples it has, and how TransE (Bordes et al., 2013) embeds them."""

from typing import Any, ClassVar, Literal

from pydantic import PositiveFloat, PositiveInt

from raysenti.graph.extractor import Cleaning, Kept
from raysenti.models.settings import Settings

PAPER: dict[str, Any] = {"extractor": "svo", "cleaning": "paper"}


class TransE(Settings):
    paper: ClassVar = PAPER
    sized = Settings.sized | {"epochs"}
    steps_to_learn = 300
    cheaper = "a higher min_count"

    lr: PositiveFloat = 0.02
    batch_size: PositiveInt | Literal["auto"] = 4096
    epochs: PositiveInt = 4
    extractor: Kept = "opinions"
    cleaning: Cleaning = "default"
    summary: bool = False
    spacy_model: str | None = None
    min_count: PositiveInt = 5
    """An entity or relation that fewer triples name gets no vector."""
    entities: PositiveInt = 200_000
    dimensions: PositiveInt = 50
    negatives: PositiveInt = 1
    """False triples for each end of a true one."""
    margin: PositiveFloat = 0.25
    shuffled: bool = False
    """Deal the objects out at random, to see whether the graph's structure matters."""

    def gains_from_workers(self, rows: int, gpus: int, has_spare_cpus: bool) -> bool:
        """Exchanging the vectors takes as long as a step."""
        return False
