"""Scoring a run's probabilities against a corpus's rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti import metrics
from raysenti.storage import Json
from raysenti.text.hashing import fingerprints


def class_numbers(rows: pa.Table, labels: Sequence[str]) -> np.ndarray:
    """Labels are matched by name, never by their order in a file."""
    return pc.index_in(rows["label"], pa.array(labels, pa.large_string())).to_numpy()


def scores(probabilities: np.ndarray, rows: pa.Table, labels: Sequence[str]) -> Json:
    """A review without a film counts as a film of its own."""
    films = np.where(rows["group"].is_valid(), fingerprints(rows["group"]), np.arange(len(rows), dtype=np.uint64))
    return metrics.score(probabilities, class_numbers(rows, labels), films, labels)
