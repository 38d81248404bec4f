"""A corpus that a model can be trained on: checked, tokenised, and afterwards used to calibrate and score."""

import time
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from raysenti.calibration import calibrated, fit_temperature
from raysenti.corpus.schemas import side_by_side
from raysenti.corpus.store import Corpus
from raysenti.corpus.values import SPLITS
from raysenti.errors import UserError
from raysenti.mapping import Mapper
from raysenti.models.base import Model
from raysenti.progress import counted
from raysenti.runs.run import METRICS_FILE, Run
from raysenti.runs.scores import class_numbers, scores
from raysenti.storage import Json, write_json
from raysenti.text.tokenizer import Tokenizer
from raysenti.training.examples import Examples, tokenise
from raysenti.training.job import Fitted

FEWEST_TRAINING_ROWS = 10


class Material:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.keys, self.classes = corpus, corpus.keys(), corpus.classes
        self.rows = {split: np.flatnonzero(pc.equal(self.keys["split"], split)) for split in SPLITS}
        self._require_trainable()

    def encode(self, model: Model, mapper: Mapper, cache: Path) -> Examples:
        """The tokenizer is fitted to the training rows alone."""
        training = map(model.input_of, self.corpus.batches(["text", "summary"], pc.field("split") == "train"))
        tokenizer = model.fit_tokenizer(counted(training, "Counting words"), mapper)
        everything = map(model.input_of, self.corpus.batches(["text", "summary"]))
        tokens = tokenise(counted(everything, "Tokenising"), tokenizer, mapper, cache)
        labels = class_numbers(self.keys, self.classes)
        return Examples(tokens, labels, self.rows, tokenizer, len(self.classes), model.pretrained())

    def save_run(
        self, folder: Path, request: Json, model: Model, tokenizer: Tokenizer, fitted: Fitted, started: float
    ) -> Json:
        dev, test = (self.keys.take(self.rows[split]) for split in ("dev", "test"))
        temperature = fit_temperature(fitted.logits["dev"], class_numbers(dev, self.classes))
        model = model.model_copy(update={"batch_size": fitted.batch_size})
        run = Run(request["model"], model, tokenizer, fitted.weights, self.classes, temperature)
        on_dev, on_test = (calibrated(fitted.logits[split], temperature) for split in ("dev", "test"))
        report = {
            "model": run.name,
            "recipe": request["recipe"],
            "dev": scores(on_dev, dev, run.labels),
            "test": scores(on_test, test, run.labels),
            "workers": fitted.workers,
            "device": fitted.device,
            **fitted.history,
            "data": self.corpus.audit,
            "seconds": round(time.time() - started, 2),
        }
        write_json(folder / METRICS_FILE, report)
        seen = self.keys.filter(pc.field("split") != "test")["fingerprint"].to_numpy()
        run.save(folder, request, np.sort(seen), side_by_side(test.drop_columns("split"), run.answers(on_test)))
        return report

    def _require_trainable(self) -> None:
        if len(self.classes) == 1:
            raise UserError(
                f"Every review is {self.classes[0]}, and a model needs two classes to tell apart. "
                "Add other reviews, or check --scale, --label-col and --rating-col."
            )
        sizes = {split: len(rows) for split, rows in self.rows.items()}
        if sizes["train"] < FEWEST_TRAINING_ROWS or not all(sizes.values()):
            raise UserError(
                f"There are too few rows: {', '.join(f'{count} in {split}' for split, count in sizes.items())}. "
                f"Training needs {FEWEST_TRAINING_ROWS} in train and some in dev and test, and learns little from "
                "under a few hundred. Add reviews, or try `raysenti predict starter FILE`."
            )
        trained_on = self.keys["label"].take(self.rows["train"]).unique().to_pylist()
        if missing := [label for label in self.classes if label not in trained_on]:
            raise UserError(
                f"No {missing[0]} review falls in the train split, so that class cannot be learnt. "
                "Add such reviews, or try --classes 2 or another --split or --seed."
            )
