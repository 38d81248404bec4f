"""Scoring a run's probabilities against a corpus's rows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysenti import metrics
from raysenti.runs.marking import PREDICTIONS_FILE
from raysenti.storage import Json
from raysenti.text.hashing import fingerprints


def class_numbers(rows: pa.Table, labels: Sequence[str]) -> np.ndarray:
    """Labels are matched by name, never by their order in a file."""
    return pc.index_in(rows["label"], pa.array(labels, pa.large_string())).to_numpy()


def scores(
    probabilities: np.ndarray, rows: pa.Table, labels: Sequence[str], is_asked: np.ndarray | None = None
) -> Json:
    """`is_asked` marks the rows that a cascade's encoder read."""
    share = {} if is_asked is None else {"encoder_share": float(is_asked.mean())}
    return metrics.score(probabilities, class_numbers(rows, labels), _films(rows), labels) | share


def lead_on_test(run: Path, other: Path) -> Json:
    """The two must have been trained on one corpus."""
    return lead_of(*(pq.read_table(folder / PREDICTIONS_FILE) for folder in (run, other)))


def lead_of(predictions: pa.Table, other: pa.Table) -> Json:
    return metrics.lead(is_right(predictions), is_right(other), _films(predictions))


def is_right(predictions: pa.Table) -> np.ndarray:
    return np.array(pc.equal(predictions["prediction"], predictions["label"]))


def _films(rows: pa.Table) -> np.ndarray:
    """A review without a film counts as a film of its own."""
    return np.where(rows["group"].is_valid(), fingerprints(rows["group"]), np.arange(len(rows), dtype=np.uint64))
