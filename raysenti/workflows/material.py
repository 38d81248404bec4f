"""A corpus that a model can be trained on: checked, and tokenised."""

from copy import copy
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from raysenti.corpus.store import Corpus
from raysenti.corpus.values import SPLITS
from raysenti.errors import UserError
from raysenti.mapping import Mapper
from raysenti.models.base import Model
from raysenti.progress import counted
from raysenti.runs.scores import class_numbers
from raysenti.training.examples import Examples, tokenise

FEWEST_TRAINING_ROWS = 10


class Material:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.keys, self.classes = corpus, corpus.keys(), corpus.classes
        self.rows = {split: np.flatnonzero(pc.equal(self.keys["split"], split)) for split in SPLITS}
        self._require_trainable()

    def for_choosing(self, most_dev_rows: int | None) -> Material:
        """Without the test rows, and with a fixed sample of dev."""
        hidden, dev = copy(self), np.random.default_rng(0).permutation(self.rows["dev"])[:most_dev_rows]
        hidden.rows = self.rows | {"dev": np.sort(dev), "test": self.rows["test"][:0]}
        return hidden

    def encode(self, model: Model, mapper: Mapper, cache: Path) -> Examples:
        """The tokenizer is fitted to the training rows alone."""
        training = map(model.input_of, self.corpus.batches(["text", "summary"], pc.field("split") == "train"))
        tokenizer = model.fit_tokenizer(counted(training, "Counting words"), mapper)
        everything = map(model.input_of, self.corpus.batches(["text", "summary"]))
        tokens = tokenise(counted(everything, "Tokenising"), tokenizer, mapper, cache)
        labels = class_numbers(self.keys, self.classes)
        return Examples(tokens, labels, self.rows, tokenizer, len(self.classes), model.pretrained())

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
