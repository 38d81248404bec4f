"""Logits from a torch network, for rows of any number and length."""

import threading
from typing import Any

import numpy as np
import torch

from raysenti.batches import scoring_batches
from raysenti.models.base import Model, Scorer, Weights
from raysenti.models.network import Network
from raysenti.text.ragged import Ragged
from raysenti.text.tokenizer import Tokenizer


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@torch.inference_mode()
def logits_of(network: Network, tokens: Ragged, rows: np.ndarray, classes: int) -> np.ndarray:
    network.eval()
    logits = np.empty((len(rows), classes), np.float32)
    for batch in scoring_batches(network.lengths(tokens)[rows], network.tokens_at_once):
        with network.autocast():
            logits[batch] = network(*network.on_device(network.inputs(tokens.take(rows[batch])))).float().cpu().numpy()
    return logits


def loaded_network(model: Model, weights: Weights, tokenizer: Tokenizer, classes: int) -> Any:
    return model.network(tokenizer, classes).load(weights).eval()


def network_scorer(model: Model, weights: Weights, tokenizer: Tokenizer, classes: int) -> Scorer:
    network = loaded_network(model, weights, tokenizer, classes).to(best_device())
    turn = threading.Lock()  # torch spreads one call over every core already

    def score(tokens: Ragged) -> np.ndarray:
        with turn:
            return logits_of(network, tokens, np.arange(len(tokens)), classes)

    return score
