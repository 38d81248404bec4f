"""From plain texts to a table of their triples."""

import json
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.graph.cache import Cache
from raysenti.graph.pipeline import Pipeline
from raysenti.graph.rules import Triple, triples_of
from raysenti.mapping import Mapper, rebatched
from raysenti.storage import cache_folder
from raysenti.text.stop_words import without_stop_words

RULES_VERSION = 1
"""Raise it with any change to `rules`, or the cache will answer for the old ones."""
LONGEST_TEXT = 20_000
TEXTS_A_TASK, TEXTS_PARSED_TOGETHER = 256, 16
PARTS = ["subject", "relation", "object"]
SCHEMA = pa.schema({"row": pa.int64(), **dict.fromkeys(["sentence", *PARTS], pa.large_string())})
_PARSING = threading.Lock()
"""spaCy does not promise that threads can share a pipeline."""

Kept = Literal["opinions", "svo"]
Cleaning = Literal["default", "paper", "after-parsing"]


@dataclass(frozen=True)
class Extractor:
    pipeline: Pipeline
    kept: Kept
    cleaning: Cleaning
    cache: Cache | None = None

    def cached(self) -> "Extractor":
        file = cache_folder() / "triples" / f"{self.pipeline.digest}-{RULES_VERSION}.sqlite"
        return replace(self, cache=Cache(file))

    def triples(self, texts: pa.Array | pa.ChunkedArray) -> pa.Table:
        """In the order of the texts, each with the `row` of its text."""
        readable = self._readable(texts)
        found: list[Any] = self.cache.get(readable) if self.cache else [None] * len(readable)
        fresh = iter(_parsed([text for text, each in zip(readable, found, strict=True) if each is None], self.pipeline))
        rows = [
            (row, text[triple.start : triple.end], triple.subject, self._relation(triple), triple.object)
            for row, (text, each) in enumerate(zip(readable, found, strict=True))
            for triple in map(Triple._make, json.loads(each or next(fresh)))
            if triple.is_svo or self.kept == "opinions"
        ]
        table = pa.table(list(zip(*rows, strict=True)), schema=SCHEMA) if rows else SCHEMA.empty_table()
        return _cleaned(table) if self.cleaning == "after-parsing" else table

    def unparsed(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        assert self.cache
        for batch in batches:
            texts = self._readable(batch["text"])
            missing = [text for text, found in zip(texts, self.cache.get(texts), strict=True) if found is None]
            yield pa.table({"text": pa.array(missing, pa.large_string())})

    def parse_into_cache(self, unparsed: Iterable[pa.Table], mapper: Mapper) -> Iterator[pa.Table]:
        """Yields each batch once it is stored."""
        assert self.cache
        for batch in mapper(partial(_with_triples, pipeline=self.pipeline), rebatched(unparsed, TEXTS_A_TASK)):
            self.cache.put(batch["text"].to_pylist(), batch["found"].to_pylist())
            yield batch

    def _readable(self, texts: pa.Array | pa.ChunkedArray) -> list[str]:
        cut = pc.utf8_slice_codeunits(texts.fill_null(""), 0, LONGEST_TEXT)
        cleaned = without_stop_words(cut) if self.cleaning == "paper" else cut
        return [" ".join(text.replace("’", "'").split()) for text in cleaned.to_pylist()]

    def _relation(self, triple: Triple) -> str:
        return f"not {triple.predicate}" if triple.negated and self.kept == "opinions" else triple.predicate


def _with_triples(batch: pa.Table, pipeline: Pipeline) -> pa.Table:
    return batch.append_column("found", pa.array(_parsed(batch["text"].to_pylist(), pipeline), pa.large_string()))


def _parsed(texts: list[str], pipeline: Pipeline) -> list[str]:
    """Each text's triples, as JSON."""
    if not texts:
        return []
    with _PARSING:
        lemma = partial(_lemma, lemmatizer=pipeline.nlp.get_pipe("lemmatizer"))
        docs = pipeline.nlp.pipe(texts, batch_size=TEXTS_PARSED_TOGETHER, disable=["lemmatizer"])
        return [json.dumps(triples_of(doc, lemma), separators=(",", ":")) for doc in docs]


def _lemma(token: Any, lemmatizer: Any) -> str:
    """For the few words that need one. spaCy's own pass over every word would take as long as the parsing."""
    if token.norm_ in ("'s", "am", "are"):
        return "be"
    if token.tag_ not in ("NNS", "VBD", "VBG", "VBN", "VBZ"):
        return token.norm_
    token.pos_ = "NOUN" if token.tag_ == "NNS" else "VERB"
    return lemmatizer.rule_lemmatize(token)[0]


def _cleaned(triples: pa.Table) -> pa.Table:
    """A relation may be left empty, but a triple needs both its ends."""
    for part in PARTS:
        triples = triples.set_column(SCHEMA.get_field_index(part), part, without_stop_words(triples[part]))
    return triples.filter((pc.field("subject") != "") & (pc.field("object") != ""))
