"""When a cascade asks its encoder, and how it weighs the two answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from raysenti.calibration import calibrated

GAIN_KEPT = 0.98
"""The threshold is the lowest that keeps this much of what the encoder can add."""
PULL = 1.0
"""Towards the mean of the two, which is about right when there are few rows to go by."""


@dataclass(frozen=True)
class Gate:
    threshold: float
    """The model in front answers alone where it is surer than this."""
    front_weight: float = 0.5
    encoder_weight: float = 0.5

    def is_unsure(self, quick: np.ndarray) -> np.ndarray:
        """`quick` are the calibrated logits of the model in front."""
        return confidence_of(quick) <= self.threshold

    def combined(self, quick: np.ndarray, slow: np.ndarray) -> np.ndarray:
        return self.front_weight * quick + self.encoder_weight * slow

    def joined(self, quick: np.ndarray, ask: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`ask` gives the encoder's logits for the rows of a mask."""
        logits, is_unsure = quick.copy(), self.is_unsure(quick)
        if is_unsure.any():
            logits[is_unsure] = self.combined(quick[is_unsure], ask(is_unsure))
        return logits


def confidence_of(quick: np.ndarray) -> np.ndarray:
    return calibrated(quick, 1).max(axis=1)


def fit_gate(quick: np.ndarray, slow: np.ndarray, labels: np.ndarray) -> Gate:
    """From rows that neither part trained on, and that both have scored."""
    from scipy.optimize import minimize

    def losses(logits: np.ndarray) -> np.ndarray:
        return -log_softmax(logits.astype(np.float64), axis=1)[np.arange(len(labels)), labels]

    def cost(weights: np.ndarray) -> float:
        return losses(Gate(1, *weights).combined(quick, slow)).sum() + PULL * np.square(weights - 0.5).sum()

    weights = minimize(cost, [0.5, 0.5], bounds=[(0, None)] * 2).x
    order = np.argsort(confidence_of(quick), kind="stable")
    gains = np.cumsum((losses(quick) - losses(Gate(1, *weights).combined(quick, slow)))[order])
    last = order[np.argmax(gains >= GAIN_KEPT * gains.max())]
    return Gate(float(confidence_of(quick)[last]) if gains.max() > 0 else 0.0, *weights.tolist())
