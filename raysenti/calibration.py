"""Temperature scaling: one number that makes a model's confidence match how often it is right."""

import numpy as np
from scipy.special import log_softmax, softmax

LOG_TEMPERATURE_BOUNDS = (-7.0, 7.0)


def fit_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    from scipy.optimize import minimize_scalar  # slow to import, and prediction does without it

    rows, classes = logits.shape
    # Platt's soft targets: a small dev set without a mistake must not yield certainty.
    targets = (np.eye(classes)[labels] * rows + 1) / (rows + classes)

    def loss(log_temperature: float) -> float:
        return -(targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=LOG_TEMPERATURE_BOUNDS, method="bounded").x))


def calibrated(logits: np.ndarray, temperature: float) -> np.ndarray:
    return softmax(logits.astype(np.float64) / temperature, axis=1)
