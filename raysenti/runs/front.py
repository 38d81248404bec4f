"""The `ngram` in front of a cascade's encoder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file, save

from raysenti.models.base import Scorer, Weights
from raysenti.models.ngram import Ngram
from raysenti.runs.gate import Gate
from raysenti.storage import Json
from raysenti.text.tokenizer import Tokenizer

FILE = "ngram.safetensors"


@dataclass(frozen=True)
class Front:
    model: Ngram
    tokenizer: Tokenizer
    weights: Weights
    temperature: float
    gate: Gate

    @classmethod
    def load(cls, folder: Path, stored: Json) -> "Front":
        model = Ngram.from_recipe("default", stored["settings"])
        parts = model.load_tokenizer(folder), load_file(folder / FILE)
        return cls(model, *parts, stored["temperature"], Gate(**stored["gate"]))

    def save(self, folder: Path) -> Json:
        """Returns what belongs in the manifest."""
        self.tokenizer.save(folder)
        (folder / FILE).write_bytes(save(self.weights))
        return {"settings": self.model.model_dump(), "temperature": self.temperature, "gate": asdict(self.gate)}

    def quick(self, texts: pa.ChunkedArray) -> np.ndarray:
        return self._scorer(self.tokenizer.encode(texts)) / self.temperature

    def joined(self, quick: np.ndarray, ask: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`ask` gives the encoder's logits for the rows of a mask."""
        logits, is_unsure = quick.copy(), self.gate.is_unsure(quick)
        if is_unsure.any():
            logits[is_unsure] = self.gate.combined(quick[is_unsure], ask(is_unsure))
        return logits

    def __reduce__(self) -> tuple[Any, ...]:
        return Front, (self.model, self.tokenizer, self.weights, self.temperature, self.gate)

    @cached_property
    def _scorer(self) -> Scorer:
        return self.model.array_scorer(self.weights)
