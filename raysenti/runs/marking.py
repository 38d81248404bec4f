"""A model's answers on held-out reviews, with what a report needs to know of those reviews."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysenti.corpus.reviews import STATED_SCORE
from raysenti.corpus.schemas import side_by_side
from raysenti.mapping import map_here
from raysenti.text.hashing import fingerprints_and_lengths

PREDICTIONS_FILE, MISTAKES_FILE = "test_predictions.parquet", "mistakes.parquet"
KEYS, TEXTS = ["id", "group", "label", "rating", "fingerprint"], ["group_name", "summary", "text"]
MOST_MISTAKES = 10


@dataclass(frozen=True)
class Marked:
    predictions: pa.Table
    mistakes: pa.Table
    """The most confident, with their texts."""

    @classmethod
    def of(cls, answers: pa.Table, truth: pa.ChunkedArray, batches: Iterable[pa.Table]) -> Marked:
        """`batches` hold the KEYS and TEXTS of the same rows."""
        wrong = np.flatnonzero(pc.not_equal(answers["prediction"], truth))
        worst = wrong[np.argsort(-answers["confidence"].to_numpy()[wrong], kind="stable")[:MOST_MISTAKES]]
        facts, texts, start = [], [], 0
        for batch in map_here(_with_facts, batches):
            texts.append(batch.select(TEXTS).filter(np.isin(np.arange(start, start + len(batch)), worst)))
            facts.append(batch.drop_columns(TEXTS))
            start += len(batch)
        predictions = side_by_side(pa.concat_tables(facts), answers)
        mistakes = side_by_side(predictions.take(np.sort(worst)), pa.concat_tables(texts))
        return cls(predictions, mistakes.sort_by([("confidence", "descending")]))

    @classmethod
    def load(cls, folder: Path) -> Marked:
        return cls(pq.read_table(folder / PREDICTIONS_FILE), pq.read_table(folder / MISTAKES_FILE))

    def save(self, folder: Path) -> None:
        pq.write_table(self.predictions, folder / PREDICTIONS_FILE)
        pq.write_table(self.mistakes, folder / MISTAKES_FILE)


def _with_facts(batch: pa.Table) -> pa.Table:
    words = fingerprints_and_lengths(batch["text"])[1]
    facts = pa.table({"words": words, "states_score": pc.match_substring_regex(batch["text"], STATED_SCORE)})
    return side_by_side(batch.select(KEYS + TEXTS), facts)
