"""The memory that fine-tuning an encoder takes, reckoned from its shape before anything is loaded."""

from dataclasses import dataclass
from typing import Any

COPIES_OF_A_WEIGHT, COPIES_OF_A_TRAINED_WEIGHT = 3, 3
"""Itself, as pretrained and as at the best epoch. Training adds its gradient and Adam's two moments."""
FLOATS_KEPT_A_WIDTH = 20
"""What one layer keeps of a token for the backward pass, in multiples of its width."""
PROCESS_BYTES = 1 << 30


@dataclass(frozen=True)
class Footprint:
    config: Any
    trained_layers: int
    checkpointing: bool

    @property
    def fixed_bytes(self) -> int:
        width, layers = self.config.hidden_size, self.config.num_hidden_layers
        embeddings, layer = self.config.vocab_size * width, 12 * width**2
        trained = self.trained_layers * layer + embeddings * (self.trained_layers == layers)
        weights = (embeddings + layers * layer) * COPIES_OF_A_WEIGHT + trained * COPIES_OF_A_TRAINED_WEIGHT
        return PROCESS_BYTES + 4 * weights

    @property
    def bytes_a_token(self) -> int:
        a_layer = 1 if self.checkpointing else FLOATS_KEPT_A_WIDTH
        return 4 * self.config.hidden_size * (self.trained_layers * a_layer + FLOATS_KEPT_A_WIDTH)
