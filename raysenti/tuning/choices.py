"""Which models `auto` trains in the time that it has, from the size of the corpus and the measured speed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from raysenti.progress import duration
from raysenti.storage import Json

ROWS_WORTH_BILSTM, BILSTM_SHARE = 10_000, 0.2
BILSTM_COST = 3.5
"""Its whole step, in passes of a bare LSTM."""
SHARE_OF_PEAK = {"cpu": 0.75, "gpu": 0.2}
OVERHEAD_SECONDS = 30
"""Loading an encoder, tokenising and saving."""
ROWS_A_GPU, FEWEST_STEPS = 16, 500
"""Workers share a batch, so it grows with the GPUs for as long as an epoch keeps this many steps."""


class Rung(NamedTuple):
    encoder: str
    layers: int
    width: int
    freeze: int
    max_length: int
    fewest_rows: float
    """What it must get through to be the better choice. Infinity stands for every row, twice."""


LADDER = [
    Rung("FacebookAI/roberta-large", 24, 1024, 0, 512, float("inf")),
    Rung("FacebookAI/roberta-base", 12, 768, 0, 512, float("inf")),
    Rung("FacebookAI/roberta-base", 12, 768, 6, 256, 2000),
    Rung("sentence-transformers/all-MiniLM-L6-v2", 6, 384, 0, 256, 1200),
]
"""The strongest first. A strong encoder learns more from a few thousand rows than a small one does from many."""


@dataclass(frozen=True)
class Means:
    flops: float
    lstm_tokens: float
    """Both are a second, over all workers."""
    gpus: int
    seconds: float


@dataclass(frozen=True)
class Choice:
    model: str
    settings: Json
    seconds: float | None
    """None stands for all the time that is left."""
    why: str


NGRAM = Choice("ngram", {}, None, "It takes seconds, and the rest must beat it.")


def choices(rows: int, tokens: float, means: Means) -> list[Choice]:
    """`tokens` is the mean of a review. There is always `ngram`, and then whatever else the time allows.
    Each encoder after the first is a reserve, in case those before it cannot be had."""
    chosen, left = [NGRAM], means.seconds
    needed = OVERHEAD_SECONDS + 2 * rows * min(tokens, 500) * BILSTM_COST / means.lstm_tokens
    encoders = list(_encoders(rows, tokens, means, left))
    if rows >= ROWS_WORTH_BILSTM and not means.gpus and needed < left * (BILSTM_SHARE if encoders else 1):
        why = f"It can read all {rows:,} reviews twice in about {duration(needed)}."
        chosen.append(Choice("bilstm", {}, min(left, 1.5 * needed) if encoders else None, why))
        encoders = list(_encoders(rows, tokens, means, left - needed))
    return chosen + encoders


def _encoders(rows: int, tokens: float, means: Means, seconds: float) -> Iterator[Choice]:
    flops = means.flops * SHARE_OF_PEAK["gpu" if means.gpus else "cpu"] * (seconds - OVERHEAD_SECONDS)
    for rung in LADDER if means.gpus else LADDER[1:]:  # the largest is too slow to predict with on CPUs
        passes = rung.layers + 2 * (rung.layers - rung.freeze)
        affordable = int(flops / (24 * rung.width**2 * passes * min(tokens, rung.max_length)))
        if affordable >= min(rung.fewest_rows, 2 * rows):
            settings = {"encoder": rung.encoder, "freeze": rung.freeze, "max_length": rung.max_length}
            settings |= {"epochs": 1} if affordable < rows else {}
            if means.gpus > 1:
                settings["batch_size"] = ROWS_A_GPU * max(1, min(means.gpus, rows // (ROWS_A_GPU * FEWEST_STEPS)))
            reach = f"about {affordable:,} of the" if affordable < rows else "all"
            why = f"It is the strongest encoder that can learn enough in the time, from {reach} {rows:,} reviews."
            yield Choice("bert" if means.gpus else "cascade", settings, None, why)
