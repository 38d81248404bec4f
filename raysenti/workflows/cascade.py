"""The steps that `cascade` adds around training its encoder."""

from dataclasses import dataclass, replace

import numpy as np

from raysenti.calibration import fit_temperature
from raysenti.location import Location
from raysenti.models.ngram import Ngram
from raysenti.progress import say
from raysenti.runs.front import Front
from raysenti.runs.gate import Gate, confidence_of, fit_gate
from raysenti.training.examples import Examples
from raysenti.training.job import Job
from raysenti.workflows.workers import fit_on

FEWEST_ROWS_FOR_THE_GATE = 30

Logits = dict[str, np.ndarray]


@dataclass(frozen=True)
class FirstStage:
    front: Front
    """Its gate is as wide as it may be."""
    quick: Logits
    dev_labels: np.ndarray

    @classmethod
    def fit(cls, job: Job[Ngram], examples: Examples, sure: float, work: Location) -> "FirstStage":
        say("Training the ngram in front")
        weights, labels = fit_on(None, job, examples, work).weights, examples.labels[examples.rows["dev"]]
        score = job.model.array_scorer(weights)
        logits = {split: score(examples.tokens.take(examples.rows[split])) for split in ("dev", "test")}
        temperature = fit_temperature(logits["dev"], labels)
        quick = {split: each / temperature for split, each in logits.items()}
        widest = max(sure, np.sort(confidence_of(quick["dev"]))[:FEWEST_ROWS_FOR_THE_GATE].max())
        return cls(Front(job.model, examples.tokenizer, weights, temperature, Gate(widest)), quick, labels)

    def narrowed(self, examples: Examples) -> Examples:
        """The encoder need not score what it will never be asked."""
        unsure = {split: examples.rows[split][self.front.gate.is_unsure(each)] for split, each in self.quick.items()}
        return replace(examples, rows=examples.rows | unsure)

    def joined(self, slow: Logits) -> tuple[Front, Logits]:
        """With the encoder's logits for those rows: the fitted front, and the cascade's logits for every row."""
        is_scored = {split: self.front.gate.is_unsure(each) for split, each in self.quick.items()}
        on_dev = is_scored["dev"]
        front = replace(self.front, gate=fit_gate(self.quick["dev"][on_dev], slow["dev"], self.dev_labels[on_dev]))

        def logits(split: str) -> np.ndarray:
            return front.joined(self.quick[split], lambda is_asked: slow[split][is_asked[is_scored[split]]])

        return front, {split: logits(split) for split in self.quick}
