"""From fitted weights to a saved run: calibrated on dev, and scored on test."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from raysenti.calibration import calibrated, fit_temperature
from raysenti.models.base import Model
from raysenti.runs.marking import KEYS, TEXTS, Marked
from raysenti.runs.run import METRICS_FILE, Run
from raysenti.runs.scores import class_numbers, scores
from raysenti.storage import Json, write_json
from raysenti.training.job import Fitted
from raysenti.workflows.encoding import Encoded
from raysenti.workflows.fast_path import checked_fast_path
from raysenti.workflows.material import Material


class Finished:
    """A calibrated run, whose `report` has its figures on dev."""

    def __init__(self, name: str, model: Model, encoded: Encoded, fitted: Fitted) -> None:
        self.encoded, self.fitted = encoded, fitted
        material, first = encoded.material, encoded.first_stage
        front, self.logits = (
            first.joined(encoded.examples, fitted.logits, model.balance) if first else (None, fitted.logits)
        )
        dev = material.keys.take(material.rows["dev"])
        temperature = fit_temperature(self.logits["dev"], class_numbers(dev, material.classes))
        model = model.model_copy(update={"batch_size": fitted.batch_size})
        self.run = Run(name, model, encoded.examples.tokenizer, fitted.weights, material.classes, temperature, front)
        self.report: Json = {"model": name, "dev": self._scores(material, "dev", *self.answers("dev"))}
        self.report |= {"workers": fitted.workers, "device": fitted.device, **fitted.history}
        if front:
            self.report["front"] = front.run.name

    def answers(self, split: str) -> tuple[np.ndarray, np.ndarray | None]:
        """The probabilities that came of training and, for a cascade, where the encoder was asked."""
        first, front = self.encoded.first_stage, self.run.front
        is_asked = front.gate.is_unsure(first.quick[split]) if first and front else None
        return calibrated(self.logits[split], self.run.temperature), is_asked

    def make_int8(self) -> None:
        if getattr(self.run.model, "int8", False):
            logits = self.fitted.logits["dev"]
            share = len(logits) / len(self.logits["dev"])
            copy, self.report["int8"] = checked_fast_path(self.run, self.encoded.examples, logits, share)
            self.run = replace(self.run, int8=copy)

    def save(
        self,
        folder: Path,
        request: Json,
        material: Material,
        on_test: tuple[np.ndarray, np.ndarray | None],
        started: float,
    ) -> Json:
        report = self.report | {"recipe": request["recipe"], "test": self._scores(material, "test", *on_test)}
        report |= {"data": material.corpus.audit, "seconds": round(time.time() - started, 2)}
        write_json(folder / METRICS_FILE, report)
        seen = np.sort(material.keys.filter(pc.field("split") != "test")["fingerprint"].to_numpy())
        test = material.corpus.batches(KEYS + TEXTS, pc.field("split") == "test")
        truth = material.keys["label"].take(material.rows["test"])
        self.run.save(folder, request, seen, Marked.of(self.run.answers(on_test[0]), truth, test))
        return report

    def _scores(self, material: Material, split: str, probabilities: np.ndarray, is_asked: np.ndarray | None) -> Json:
        return scores(probabilities, material.keys.take(material.rows[split]), self.run.labels, is_asked)


def save_run(folder: Path, request: Json, model: Model, encoded: Encoded, fitted: Fitted, started: float) -> Json:
    finished = Finished(request["model"], model, encoded, fitted)
    finished.make_int8()
    return finished.save(folder, request, encoded.material, finished.answers("test"), started)
