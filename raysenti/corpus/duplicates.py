"""Which copies of a review to drop. The outcome does not depend on the order of the rows."""

import numpy as np

from raysenti.corpus.values import TEST


def conflicting(prints: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rows whose text also comes with another label."""
    return _most(prints, labels) != -_most(prints, -labels)


def straddling(prints: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """Rows whose text also stands in a later split: test keeps a text from dev, and dev from train."""
    return splits < _most(prints, splits)


def repeated(prints: np.ndarray, given_splits: np.ndarray, tie_breaks: list[np.ndarray]) -> np.ndarray:
    """All copies of a text but one, and never a row of a test split that the input brought."""
    order = np.lexsort((*reversed(tie_breaks), -given_splits, prints))
    again = np.zeros(len(prints), bool)
    again[order[1:]] = prints[order[1:]] == prints[order[:-1]]
    return again & (given_splits != TEST)


def _most(prints: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the greatest value among the copies of its text."""
    distinct, text = np.unique(prints, return_inverse=True)
    greatest = np.full(len(distinct), np.iinfo(values.dtype).min, values.dtype)
    np.maximum.at(greatest, text, values)
    return greatest[text]
