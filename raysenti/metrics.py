"""Scores for predicted probabilities. All but loss and calibration derive from the confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

CALIBRATION_BINS = 15
RESAMPLES = 2000
FEWEST_FILMS_TO_RESAMPLE = 10


def score(probabilities: np.ndarray, labels: np.ndarray, films: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """`labels` index into `classes`. `films` holds a number a row, equal for reviews of one film."""
    cells = labels.astype(np.int64) * len(classes) + probabilities.argmax(axis=1)
    confusion = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
    support = confusion.sum(axis=1)
    per_class = _per_class(confusion)
    macro = {name: float(_macro(values, confusion)) for name, values in per_class.items()}

    distinct, units = np.unique(films, return_inverse=True)
    by_film = FEWEST_FILMS_TO_RESAMPLE <= len(distinct) < len(labels)
    resampled = _resample(cells, units if by_film else np.arange(len(labels)), len(classes))
    return {
        "rows": len(labels),
        "accuracy": float(_accuracy(confusion)),
        "interval": _interval(_accuracy(resampled)),
        "macro_f1": macro["f1"],
        "macro_f1_interval": _interval(_macro(_per_class(resampled)["f1"], resampled)),
        "resampled": "films" if by_film else "reviews",
        "loss": log_loss(probabilities, labels),
        "calibration_error": calibration_error(probabilities, labels),
        "majority_baseline": float(support.max() / len(labels)),
        "labels": list(classes),
        "per_class": {
            label: {name: float(values[i]) for name, values in per_class.items()} | {"support": int(rows)}
            for i, (label, rows) in enumerate(zip(classes, support, strict=True))
        },
        "macro": macro,
        "weighted": {name: float(np.average(values, weights=support)) for name, values in per_class.items()},
        "confusion": confusion.tolist(),
    }


def log_loss(probabilities: np.ndarray, labels: np.ndarray) -> float:
    of_the_truth = probabilities[np.arange(len(labels)), labels]
    return float(-np.log(of_the_truth.clip(np.finfo(np.float64).eps)).mean())


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of equally many rows."""
    confidence = probabilities.max(axis=1)
    gap = confidence - (probabilities.argmax(axis=1) == labels)
    bins = np.array_split(gap[np.argsort(confidence, kind="stable")], CALIBRATION_BINS)
    return float(sum(abs(gaps.sum()) for gaps in bins) / len(labels))


def _accuracy(confusion: np.ndarray) -> np.ndarray:
    return np.trace(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1))


def _per_class(confusion: np.ndarray) -> dict[str, np.ndarray]:
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    true, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    return {
        "precision": right / predicted.clip(1),
        "recall": right / true.clip(1),
        "f1": 2 * right / (true + predicted).clip(1),
    }


def _macro(values: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """As in scikit-learn, a class that is neither present nor predicted does not count."""
    occurs = confusion.sum(axis=-1) + confusion.sum(axis=-2) > 0
    return values.mean(axis=-1, where=occurs)


def _resample(cells: np.ndarray, units: np.ndarray, classes: int) -> np.ndarray:
    """Confusion matrices of data sets made by drawing whole units with replacement."""
    count, size = units.max() + 1, classes**2
    of_each_unit = np.bincount(units * size + cells, minlength=count * size).reshape(count, size)
    # Units with equal matrices are interchangeable, so a million single reviews are nine kinds.
    kinds, frequency = np.unique(of_each_unit, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    drawn = [random.multinomial(count, frequency / count) @ kinds for _ in range(RESAMPLES)]
    return np.reshape(drawn, (RESAMPLES, classes, classes))


def _interval(values: np.ndarray) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()
