"""How fast a run predicts on this machine."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from raysenti.corpus.demo_reviews import demo_file
from raysenti.runs.run import Run

ENOUGH_SECONDS = 0.25
SIZES = (8, 32, 128, 512, 2048)
REVIEWS_TO_CUT_FROM, LONGEST = 2000, 5000


def reviews_a_second(run: Run, lengths: np.ndarray, encoder_share: float) -> float:
    """On film reviews cut to these lengths. A cascade's encoder counts for the share of the reviews that it reads."""
    quick = _seconds_each(run.front.run, lengths) if run.front else 0
    return 1 / (quick + encoder_share * _seconds_each(replace(run, front=None), lengths))


def _seconds_each(run: Run, lengths: np.ndarray) -> float:
    run.logits(_reviews(lengths, 1))  # loading is not timed
    for size in SIZES:
        reviews, started = _reviews(lengths, size), time.perf_counter()
        run.logits(reviews)
        if (seconds := time.perf_counter() - started) > ENOUGH_SECONDS:
            break
    return seconds / size


def _reviews(lengths: np.ndarray, count: int) -> pa.Table:
    sizes = np.quantile(lengths, (np.arange(count) + 0.5) / count).clip(1, LONGEST).astype(int)
    starts = np.cumsum(sizes) % (len(_words()) - LONGEST)
    texts = [" ".join(_words()[start : start + size]) for start, size in zip(starts, sizes, strict=True)]
    return pa.table(
        {"text": texts, "summary": [""] * count}, pa.schema(dict.fromkeys(["text", "summary"], pa.large_string()))
    )


@cache
def _words() -> list[str]:
    texts = next(pq.ParquetFile(demo_file()).iter_batches(REVIEWS_TO_CUT_FROM, columns=["text"]))["text"]
    return " ".join(texts.to_pylist()).replace("<br />", " ").split()
