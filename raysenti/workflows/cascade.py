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

    @classmethod
    def of(cls, run: Run, logits: Logits, dev_labels: np.ndarray, sure: float) -> FirstStage:
        """From a quick model and the logits that came of its training."""
        run = replace(run, temperature=fit_temperature(logits["dev"], dev_labels))
        quick = {split: each.astype(np.float64) / run.temperature for split, each in logits.items()}
        widest = max(sure, np.sort(confidence_of(quick["dev"]))[:FEWEST_ROWS_FOR_THE_GATE].max())
        return cls(Front(run, Gate(widest)), quick)

    def narrowed(self, examples: Examples) -> Examples:
        """The encoder need not score what it will never be asked."""
        unsure = {split: examples.rows[split][self.front.gate.is_unsure(each)] for split, each in self.quick.items()}
        return replace(examples, rows=examples.rows | unsure)

    def joined(self, narrowed: Examples, slow: Logits, balance: float) -> tuple[Front, Logits]:
        """With the encoder's logits for those rows: the fitted front, and the cascade's logits for every row."""
        is_scored = {split: self.front.gate.is_unsure(each) for split, each in self.quick.items()}
        on_dev = self.quick["dev"][is_scored["dev"]], slow["dev"], narrowed.labels_of("dev")
        gate = fit_gate(*on_dev, narrowed.class_sizes, balance)

        def logits(split: str) -> np.ndarray:
            is_unsure = gate.is_unsure(self.quick[split])
            return gate.joined(self.quick[split], is_unsure, slow[split][is_unsure[is_scored[split]]])

        return Front(self.front.run, gate), {split: logits(split) for split in self.quick}
