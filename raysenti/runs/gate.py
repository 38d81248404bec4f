"""When a cascade asks its encoder, and how it weighs the two answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from raysenti.calibration import calibrated
from raysenti.metrics import class_weights

GAIN_KEPT = 0.98
"""The threshold is the lowest that keeps this much of what the encoder can add."""
PLAIN_MEAN, PULL = np.array([0.5, 0.5, 0.0]), 1.0
"""The fit is pulled towards the mean of the two, which is about right when there are few rows to go by."""


@dataclass(frozen=True)
class Gate:
    threshold: float
    """The model in front answers alone where it is surer than this."""
    front_weight: float = 0.5
    encoder_weight: float = 0.5
    offsets: Sequence[float] = (0.0,)
    """For each class. Both models lean away from a rare one, and their sum would count that twice."""

    def is_unsure(self, quick: np.ndarray) -> np.ndarray:
        """`quick` are the calibrated logits of the model in front."""
        return confidence_of(quick) <= self.threshold

    def combined(self, quick: np.ndarray, slow: np.ndarray) -> np.ndarray:
        return self.front_weight * quick + self.encoder_weight * slow + np.asarray(self.offsets)

    def joined(self, quick: np.ndarray, is_unsure: np.ndarray, slow: np.ndarray) -> np.ndarray:
        """`slow` are the encoder's logits for the unsure rows."""
        logits = quick.copy()
        logits[is_unsure] = self.combined(quick[is_unsure], slow)
        return logits


def confidence_of(quick: np.ndarray) -> np.ndarray:
    return calibrated(quick, 1).max(axis=1)


def fit_gate(quick: np.ndarray, slow: np.ndarray, labels: np.ndarray, sizes: np.ndarray, balance: float) -> Gate:
    """From rows that neither part trained on, and that both have scored. `sizes` are those of the classes in train."""
    from scipy.optimize import minimize

    rarity, row_weights = np.log(sizes.max() / sizes), class_weights(sizes, balance)[labels]

    def gate_of(fitted: np.ndarray, threshold: float = 1) -> Gate:
        front_weight, encoder_weight, lift = fitted.tolist()
        return Gate(threshold, front_weight, encoder_weight, (lift * rarity).tolist())

    def losses(logits: np.ndarray) -> np.ndarray:
        return -row_weights * log_softmax(logits.astype(np.float64), axis=1)[np.arange(len(labels)), labels]

    def cost(fitted: np.ndarray) -> float:
        return losses(gate_of(fitted).combined(quick, slow)).sum() + PULL * np.square(fitted - PLAIN_MEAN).sum()

    best = minimize(cost, PLAIN_MEAN, bounds=[(0, None)] * 3).x
    order = np.argsort(confidence_of(quick), kind="stable")
    gains = np.cumsum((losses(quick) - losses(gate_of(best).combined(quick, slow)))[order])
    last = order[np.argmax(gains >= GAIN_KEPT * gains.max())]
    return gate_of(best, float(confidence_of(quick)[last]) if gains.max() > 0 else 0.0)
