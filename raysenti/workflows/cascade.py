"""The steps that `cascade` adds around training its encoder."""

from dataclasses import dataclass, replace

import numpy as np

from raysenti.calibration import fit_temperature
from raysenti.runs.gate import Gate, confidence_of, fit_gate
from raysenti.runs.run import Front, Run
from raysenti.training.examples import Examples

FEWEST_ROWS_FOR_THE_GATE = 30

Logits = dict[str, np.ndarray]


@dataclass(frozen=True)
class FirstStage:
    front: Front
    """Its gate is as wide as it may be."""
    quick: Logits
    dev_labels: np.ndarray

    @classmethod
    def of(cls, run: Run, examples: Examples, sure: float) -> "FirstStage":
        """From a quick model and what it was trained on."""
        logits = {split: run.raw_logits(examples.tokens.take(examples.rows[split])) for split in ("dev", "test")}
        labels = examples.labels[examples.rows["dev"]]
        run = replace(run, temperature=fit_temperature(logits["dev"], labels))
        quick = {split: each / run.temperature for split, each in logits.items()}
        widest = max(sure, np.sort(confidence_of(quick["dev"]))[:FEWEST_ROWS_FOR_THE_GATE].max())
        return cls(Front(run, Gate(widest)), quick, labels)

    def narrowed(self, examples: Examples) -> Examples:
        """The encoder need not score what it will never be asked."""
        unsure = {split: examples.rows[split][self.front.gate.is_unsure(each)] for split, each in self.quick.items()}
        return replace(examples, rows=examples.rows | unsure)

    def joined(self, slow: Logits) -> tuple[Front, Logits]:
        """With the encoder's logits for those rows: the fitted front, and the cascade's logits for every row."""
        is_scored = {split: self.front.gate.is_unsure(each) for split, each in self.quick.items()}
        on_dev = is_scored["dev"]
        gate = fit_gate(self.quick["dev"][on_dev], slow["dev"], self.dev_labels[on_dev])

        def logits(split: str) -> np.ndarray:
            return gate.joined(self.quick[split], lambda is_asked: slow[split][is_asked[is_scored[split]]])

        return Front(self.front.run, gate), {split: logits(split) for split in self.quick}
