"""A run: one folder that holds all that a trained model needs, and no pickle."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file, save

from raysenti.calibration import calibrated
from raysenti.corpus.schemas import side_by_side
from raysenti.errors import UserError
from raysenti.location import PathLike
from raysenti.mapping import map_here, rebatched
from raysenti.models import model_class
from raysenti.models.base import Model, Scorer, Weights
from raysenti.runs.explanation import WORDS, explanations
from raysenti.runs.gate import Gate
from raysenti.runs.marking import Marked
from raysenti.runs.onnx import onnx_scorer
from raysenti.storage import Json, Kind
from raysenti.text.markup import Cleaner, plain_text
from raysenti.text.ragged import Ragged
from raysenti.text.tokenizer import Tokenizer
from raysenti.text.vocabulary import Vocabulary
from raysenti.version import __version__, versions_of

RUN, EXPORT = Kind("run", format=1), Kind("export", format=1)
WEIGHTS_FILE, FRONT_FILE, SEEN_FILE = "weights.safetensors", "front.safetensors", "seen.npy"
METRICS_FILE, INT8_FILE, EXPORTED_WEIGHTS_FILE = "metrics.json", "int8.onnx", "model.safetensors"
LIBRARIES = ("torch", "ray", "numpy", "pyarrow", "transformers", "spacy")
_BUILDING = threading.Lock()


class Front(NamedTuple):
    """The quick model ahead of a cascade's encoder."""

    run: Run
    gate: Gate


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    name: str
    model: Model
    tokenizer: Tokenizer
    weights: Weights
    labels: list[str]
    temperature: float
    front: Front | None = None
    int8: bytes | None = None
    """A copy of the encoder as ONNX, which was found to answer alike."""

    @classmethod
    def load(cls, folder: Path, exact: bool = False) -> Run:
        kind = kind_at(folder)
        manifest = kind.read(folder)
        try:
            run = cls._of(manifest, folder, _weights(folder, kind))
            if run.name == "cascade":
                quick = cls._of(manifest["front"], folder, load_file(folder / FRONT_FILE))
                run = replace(run, front=Front(quick, Gate(**manifest["front"]["gate"])))
        except (KeyError, UserError) as error:
            raise kind.damaged(folder, f"{kind.manifest} was altered ({error})") from None
        if exact and hasattr(run.model, "precision"):
            return replace(run, model=run.model.model_copy(update={"precision": "float32"}))
        return replace(run, int8=(folder / INT8_FILE).read_bytes()) if INT8_FILE in manifest["files"] else run

    def save(self, folder: Path, request: Json, seen: np.ndarray, test: Marked) -> None:
        """`seen` holds the fingerprints of the texts that shaped the model: train and dev."""
        np.save(folder / SEEN_FILE, seen)
        test.save(folder)
        contents = self._written(folder, WEIGHTS_FILE)
        contents["versions"] = {"raysenti": __version__} | versions_of(LIBRARIES)
        if self.front:
            contents["front"] = self.front.run._written(folder, FRONT_FILE) | {"gate": asdict(self.front.gate)}
        if self.int8:
            (folder / INT8_FILE).write_bytes(self.int8)
        RUN.seal(folder, request, contents)

    def predict(self, texts: str | Iterable[str | None], *, explain: bool = False) -> list[dict[str, Any]]:
        """For each text, its `prediction`, the `confidence` in that, and `p_<label>` for every label. With `explain`
        also its `explanation`, and the `attention` of a model that has any."""
        given = pa.array([texts] if isinstance(texts, str) else texts, pa.large_string(), from_pandas=True)
        reviews = pa.table({"text": given, "summary": pa.nulls(len(given), pa.large_string())})
        answers = map_here(partial(self.answer, clean=plain_text, explain=explain), rebatched([reviews]))
        return [row for answer in answers for row in answer.to_pylist()]

    def answer(self, reviews: pa.Table, clean: Cleaner, explain: bool = False) -> pa.Table:
        """From `text` and `summary` as they were given."""
        plain = pa.table({name: clean(reviews[name]) for name in ("text", "summary")})
        logits = self.logits(plain)
        answers = self.answers(calibrated(logits, 1))
        if not explain:
            return answers

        def logits_of(rows: Sequence[int], changed: Sequence[str]) -> np.ndarray:
            return self.logits(pa.table({"text": clean(pa.array(changed)), "summary": plain["summary"].take(rows)}))

        texts = reviews["text"].fill_null("").to_pylist()
        found = {"explanation": explanations(texts, logits, logits_of, self.model.breadth)}
        if self.model.attends:
            from raysenti.inference import loaded_network
            from raysenti.runs.attention import attention

            assert isinstance(self.tokenizer, Vocabulary)
            network = loaded_network(self.model, self.weights, self.tokenizer, len(self.labels))
            found["attention"] = attention(network, self.tokenizer, self.model.input_of(plain)["text"], texts, clean)
        return side_by_side(answers, pa.table({name: pa.array(words, WORDS) for name, words in found.items()}))

    def logits(self, reviews: pa.Table) -> np.ndarray:
        """Calibrated, from plain `text` and `summary`."""
        return self.logits_and_asked(reviews)[0]

    def logits_and_asked(self, reviews: pa.Table) -> tuple[np.ndarray, np.ndarray | None]:
        """A cascade also says which of them its encoder read."""
        texts = self.model.input_of(reviews)["text"]
        if not self.front:
            return self._logits(texts) / self.temperature, None
        quick, gate = self.front.run.logits(reviews), self.front.gate
        is_asked = gate.is_unsure(quick)
        logits = gate.joined(quick, is_asked, self._logits(texts.filter(is_asked))) if is_asked.any() else quick
        return logits / self.temperature, is_asked

    def raw_logits(self, tokens: Ragged) -> np.ndarray:
        with _BUILDING:  # each thread would otherwise build its own
            score = self._scorer
        return score(tokens).astype(np.float64)

    @property
    def explains_with(self) -> list[str]:
        return ["explanation", "attention"] if self.model.attends else ["explanation"]

    def schema(self, explain: bool) -> pa.Schema:
        """Of an `answer`."""
        spans = [(name, WORDS) for name in self.explains_with] if explain else []
        return pa.schema([*self.answers(np.zeros((0, len(self.labels)))).schema, *spans])

    def answers(self, probabilities: np.ndarray) -> pa.Table:
        best = {"prediction": pa.array(self.labels).take(probabilities.argmax(axis=1))}
        each = {f"p_{label}": column for label, column in zip(self.labels, probabilities.T, strict=True)}
        return pa.table(best | {"confidence": probabilities.max(axis=1)} | each)

    def __repr__(self) -> str:
        return f"<raysenti run: {self.name}, for {', '.join(self.labels)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker builds its own scorer, on its own device."""
        return Run, tuple(getattr(self, field.name) for field in fields(self))

    @classmethod
    def _of(cls, stored: Json, folder: Path, weights: Weights) -> Run:
        model = model_class(stored["model"]).from_recipe("default", stored["settings"])
        parts = model.load_tokenizer(folder), weights, stored["labels"], stored["temperature"]
        return cls(stored["model"], model, *parts)

    def _written(self, folder: Path, weights_file: str) -> Json:
        """Save the tokenizer and the weights, and return what belongs in the manifest."""
        self.tokenizer.save(folder)
        (folder / weights_file).write_bytes(save(self.weights))
        settings = self.model.model_dump()
        return {"model": self.name, "settings": settings, "labels": self.labels, "temperature": self.temperature}

    def _logits(self, texts: pa.ChunkedArray) -> np.ndarray:
        return self.raw_logits(self.tokenizer.encode(texts))

    @cached_property
    def _scorer(self) -> Scorer:
        if scorer := self.model.array_scorer(self.weights):
            return scorer
        from raysenti.inference import best_device, network_scorer

        if self.int8 and best_device().type == "cpu":
            return onnx_scorer(self.int8)
        return network_scorer(self.model, self.weights, self.tokenizer, len(self.labels))


def kind_at(folder: PathLike) -> Kind:
    return EXPORT if EXPORT.is_at(folder) else RUN


def _weights(folder: Path, kind: Kind) -> Weights:
    if kind == RUN:
        return load_file(folder / WEIGHTS_FILE)
    return {f"encoder.{name}": array for name, array in load_file(folder / EXPORTED_WEIGHTS_FILE).items()}
