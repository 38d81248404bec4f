"""Scoring many reviews, here or on Ray."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from raysenti.calibration import calibrated
from raysenti.corpus.schemas import side_by_side
from raysenti.mapping import Mapper
from raysenti.progress import counted
from raysenti.runs.run import Run
from raysenti.workflows.placement import Placement

BYTES_A_ROW, BYTES_WORTH_RAY = 1300, 150 << 20


def scoring_mapper(run: Run, size: int, many_pages: bool, placement: Placement) -> Mapper:
    """A model that scores from arrays keeps every core busy from threads, so Ray would only slow it."""
    is_heavy = run.model.is_heavy
    return placement.mapper(many_pages or (is_heavy and size > BYTES_WORTH_RAY), wants_gpu=is_heavy)


def scored_rows(run: Run, batches: Iterable[pa.Table], about: int, placement: Placement) -> list[pa.Table]:
    mapper = scoring_mapper(run, about * BYTES_A_ROW, False, placement)
    return list(counted(mapper(partial(_scored, run=run), batches), "Scoring"))


def answers_in(scored: pa.Table, run: Run) -> tuple[np.ndarray, np.ndarray | None]:
    """The probabilities and, for a cascade, where the encoder was asked."""
    probabilities = np.column_stack([scored[f"p_{label}"] for label in run.labels])
    return probabilities, np.array(scored["is_asked"]) if run.front else None


def _scored(batch: pa.Table, run: Run) -> pa.Table:
    logits, is_asked = run.logits_and_asked(batch)
    scored = side_by_side(batch.select(["group", "label"]), run.answers(calibrated(logits, 1)))
    return scored if is_asked is None else scored.append_column("is_asked", [is_asked])
