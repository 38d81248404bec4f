"""Scores for predicted probabilities. All but loss and calibration derive from the confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

CALIBRATION_BINS = 15
RESAMPLES = 2000
SIGNIFICANCE, Z = 0.05, 1.959964
FEWEST_FILMS_TO_RESAMPLE = 10


def score(probabilities: np.ndarray, labels: np.ndarray, films: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """`labels` index into `classes`. `films` holds a number a row, equal for reviews of one film."""
    cells = labels.astype(np.int64) * len(classes) + probabilities.argmax(axis=1)
    confusion = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
    support = confusion.sum(axis=1)
    per_class = _per_class(confusion)
    macro = {name: float(_macro(values, confusion)) for name, values in per_class.items()}

    kinds, frequency, unit = _kinds_of_unit(cells, len(classes) ** 2, films)
    resampled = _resampled(kinds, frequency).reshape(RESAMPLES, *confusion.shape)
    return {
        "rows": len(labels),
        "accuracy": float(_accuracy(confusion)),
        "interval": _interval(_accuracy(resampled)),
        "macro_f1": macro["f1"],
        "macro_f1_interval": _interval(_macro(_per_class(resampled)["f1"], resampled)),
        "resampled": unit,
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


def lead(right: np.ndarray, other_right: np.ndarray, films: np.ndarray) -> dict[str, Any]:
    """How much more often one model is right than another on the same rows, and the chance of that by luck."""
    kinds, frequency, _ = _kinds_of_unit(1 + right.astype(np.int64) - other_right, 3, films)
    gains, drawn = kinds[:, 2] - kinds[:, 0], _resampled(kinds, frequency)
    swapped = np.random.default_rng(0).binomial(frequency, 0.5, (RESAMPLES, len(kinds)))
    as_large = np.abs((frequency - 2 * swapped) @ gains) >= abs(frequency @ gains)
    return {
        "lead": float(frequency @ gains / len(right)),
        "interval": _interval((drawn[:, 2] - drawn[:, 0]) / drawn.sum(axis=1)),
        "p": float((as_large.sum() + 1) / (RESAMPLES + 1)),
    }


def class_weights(sizes: np.ndarray, balance: float) -> np.ndarray:
    """For a loss in which each class weighs its size to this negative power, and the mean row weighs one."""
    weights = sizes**-balance
    return weights / np.average(weights, weights=sizes)


def log_loss(probabilities: np.ndarray, labels: np.ndarray) -> float:
    of_the_truth = probabilities[np.arange(len(labels)), labels]
    return float(-np.log(of_the_truth.clip(np.finfo(np.float64).eps)).mean())


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of equally many rows."""
    rows, confidence, accuracy = calibration_bins(probabilities.max(axis=1), probabilities.argmax(axis=1) == labels)
    return float(np.average(abs(confidence - accuracy), weights=rows))


def calibration_bins(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The size of each bin, its mean confidence, and its accuracy."""
    bins = filter(len, np.array_split(np.argsort(confidence, kind="stable"), CALIBRATION_BINS))
    return np.array([(len(rows), confidence[rows].mean(), right[rows].mean()) for rows in bins]).T


def share(count: int, rows: int) -> dict[str, Any]:
    """With Wilson's 95% interval, which also holds for few rows."""
    middle, half = count + Z**2 / 2, Z * (count * (rows - count) / rows + Z**2 / 4) ** 0.5
    interval = [max(0, (middle - half) / (rows + Z**2)), min(1, (middle + half) / (rows + Z**2))]
    return {"count": count, "share": count / rows, "interval": interval}


def is_real(lead: dict[str, Any], comparisons: int) -> bool:
    """Bonferroni's rule: of several leads, one may look large by luck."""
    return lead["p"] <= SIGNIFICANCE / comparisons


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


def _kinds_of_unit(cells: np.ndarray, size: int, films: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """A unit is a film, or else a review. Those with equal counts in each cell are interchangeable, so a million
    single reviews are a few kinds. Returns the kinds, how many units are of each, and what a unit is."""
    distinct, units = np.unique(films, return_inverse=True)
    by_film = FEWEST_FILMS_TO_RESAMPLE <= len(distinct) < len(cells)
    units = units if by_film else np.arange(len(cells))
    of_each_unit = np.bincount(units * size + cells, minlength=(units.max() + 1) * size).reshape(-1, size)
    kinds, frequency = np.unique(of_each_unit, axis=0, return_counts=True)
    return kinds, frequency, "films" if by_film else "reviews"


def _resampled(kinds: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    """The counts of data sets made by drawing whole units with replacement."""
    random, units = np.random.default_rng(0), frequency.sum()
    return np.array([random.multinomial(units, frequency / units) @ kinds for _ in range(RESAMPLES)])


def _interval(values: np.ndarray) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()
