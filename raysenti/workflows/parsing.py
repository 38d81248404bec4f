"""Parsing those reviews that the cache of triples lacks."""

import time
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.store import Corpus
from raysenti.graph.extractor import Extractor
from raysenti.models.base import input_of
from raysenti.progress import LONG_SECONDS, counted, duration, say
from raysenti.workflows.placement import Placement

REVIEWS_WORTH_RAY = 3000
SECONDS_TO_JUDGE = 20


def parse(
    corpus: Corpus, extractor: Extractor, summary: bool, placement: Placement, only: pc.Expression | None = None
) -> None:
    def unparsed() -> Iterator[pa.Table]:
        return extractor.unparsed(input_of(batch, summary) for batch in corpus.batches(["text", "summary"], only))

    if not (left := sum(map(len, unparsed()))):
        return
    say(f"Parsing {left:,} reviews with spaCy")
    mapper = placement.mapper(gains=left > REVIEWS_WORTH_RAY, actors=True)
    batches = counted(extractor.parse_into_cache(unparsed(), mapper), "Parsing")
    left -= len(next(batches, []))  # it includes the time to start
    started, done = time.monotonic(), 0
    for batch in batches:
        done += len(batch)
        if started and (spent := time.monotonic() - started) > SECONDS_TO_JUDGE:
            started, seconds = 0, (left - done) * spent / done
            advice = (
                " For less, stop it and use a cluster (--address) or a model without a graph. What is parsed is kept."
            )
            say(f"At this speed, parsing will take about {duration(seconds)} more." + advice * (seconds > LONG_SECONDS))
