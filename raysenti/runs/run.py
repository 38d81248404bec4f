"""A run: one folder that holds all that a trained model needs, and no pickle."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.numpy import load_file, save

from raysenti.calibration import calibrated
from raysenti.errors import UserError
from raysenti.mapping import map_here, rebatched
from raysenti.models import model_class
from raysenti.models.base import Model, Scorer, Weights
from raysenti.storage import Json, Kind
from raysenti.text.markup import plain_text
from raysenti.text.tokenizer import Tokenizer
from raysenti.version import __version__, versions_of

RUN = Kind("run", format=1)
WEIGHTS_FILE, SEEN_FILE, PREDICTIONS_FILE = "weights.safetensors", "seen.npy", "test_predictions.parquet"
METRICS_FILE = "metrics.json"
LIBRARIES = ("torch", "ray", "numpy", "pyarrow", "transformers", "spacy")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    name: str
    model: Model
    tokenizer: Tokenizer
    weights: Weights
    labels: list[str]
    temperature: float

    @classmethod
    def load(cls, folder: Path) -> "Run":
        manifest = RUN.read(folder)
        try:
            model = model_class(manifest["model"]).from_recipe("default", manifest["settings"])
            parts = model.load_tokenizer(folder), load_file(folder / WEIGHTS_FILE)
            return cls(manifest["model"], model, *parts, manifest["labels"], manifest["temperature"])
        except (KeyError, UserError) as error:
            raise RUN.damaged(folder, f"{RUN.manifest} was altered ({error})") from None

    def save(self, folder: Path, request: Json, seen: np.ndarray, test_predictions: pa.Table) -> None:
        """`seen` holds the fingerprints of the texts that shaped the model: train and dev."""
        self.tokenizer.save(folder)
        (folder / WEIGHTS_FILE).write_bytes(save(self.weights))
        np.save(folder / SEEN_FILE, seen)
        pq.write_table(test_predictions, folder / PREDICTIONS_FILE)
        contents = {
            "model": self.name,
            "settings": self.model.model_dump(),
            "labels": self.labels,
            "temperature": self.temperature,
            "versions": {"raysenti": __version__} | versions_of(LIBRARIES),
        }
        RUN.seal(folder, request, contents)

    def predict(self, texts: str | Iterable[str | None]) -> list[dict[str, Any]]:
        """For each text, its `prediction`, the `confidence` in that, and `p_<label>` for every label."""
        reviews = pa.table(
            {"text": pa.array([texts] if isinstance(texts, str) else texts, pa.large_string(), from_pandas=True)}
        )
        answers = map_here(self._answer_raw, rebatched([reviews]))
        return [row for answer in answers for row in answer.to_pylist()]

    def probabilities(self, reviews: pa.Table) -> np.ndarray:
        """From plain `text` and `summary`."""
        tokens = self.tokenizer.encode(self.model.input_of(reviews)["text"])
        return calibrated(self._scorer(tokens), self.temperature)

    def answers(self, probabilities: np.ndarray) -> pa.Table:
        best = {"prediction": pa.array(self.labels).take(probabilities.argmax(axis=1))}
        each = {f"p_{label}": column for label, column in zip(self.labels, probabilities.T, strict=True)}
        return pa.table(best | {"confidence": probabilities.max(axis=1)} | each)

    def __repr__(self) -> str:
        return f"<raysenti run: {self.name}, for {', '.join(self.labels)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker builds its own scorer, on its own device."""
        return Run, (self.name, self.model, self.tokenizer, self.weights, self.labels, self.temperature)

    def _answer_raw(self, batch: pa.Table) -> pa.Table:
        no_summary = pa.repeat(pa.scalar("", pa.large_string()), len(batch))
        return self.answers(self.probabilities(pa.table({"text": plain_text(batch["text"]), "summary": no_summary})))

    @cached_property
    def _scorer(self) -> Scorer:
        if scorer := self.model.array_scorer(self.weights):
            return scorer
        from raysenti.inference import network_scorer

        return network_scorer(self.model, self.weights, self.tokenizer, len(self.labels))
