"""The decisions about every row read: its label, its split, or why it is skipped.

They are taken on a few small keys a row, while the texts wait on disk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus import duplicates
from raysenti.corpus.dates import parse_dates
from raysenti.corpus.labels import label_source
from raysenti.corpus.options import CorpusOptions, LabelOptions
from raysenti.corpus.sources import Source
from raysenti.corpus.splits import Rows, assign_splits, given_splits
from raysenti.corpus.values import MISSING, NEGATIVE, NEUTRAL, POSITIVE, TEST
from raysenti.errors import UserError

KEYS = ["source", "line", "problem", "fingerprint", "film", "words", "is_empty", "states_score"]
KEYS += ["rating", "label", "split", "date"]
REASONS = ("unreadable", "empty", "unrated", "neutral", "conflicting", "duplicate")
KEPT = -1
ROWS_THAT_WOULD_SHOW_NEUTRAL = 200


@dataclass
class Ledger:
    keys: pa.Table
    sources: np.ndarray
    labels: np.ndarray
    ratings: np.ndarray
    splits: np.ndarray
    problems: pa.ChunkedArray
    dates: pa.ChunkedArray
    reasons: np.ndarray
    """An index into REASONS, or KEPT."""
    taken: list[dict[str, Any]]
    """For each source, the columns and the scale that were taken."""
    split_method: str = "as given"

    @property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.reasons == KEPT)

    def key(self, name: str, rows: np.ndarray) -> np.ndarray:
        return self.keys[name].to_numpy()[rows]

    def skip(self, rows: np.ndarray, reason: str) -> None:
        """A row keeps the first reason that it is given."""
        self.reasons[rows] = np.where(self.reasons[rows] == KEPT, REASONS.index(reason), self.reasons[rows])


def open_ledger(sources: Sequence[Source], keys: Sequence[pa.Table], options: LabelOptions, dated: bool) -> Ledger:
    """Label each source, and skip the rows that cannot be used."""
    parts = []
    for source, rows in zip(sources, keys, strict=True):
        try:
            parts.append(_settle(source, rows, options, dated))
        except UserError as error:
            raise UserError(f"{source.name}: {error}") from None
    columns = pa.concat_tables(table for table, _ in parts)
    ledger = Ledger(
        keys=pa.concat_tables(keys),
        sources=np.repeat(np.arange(len(keys)), [len(rows) for rows in keys]),
        labels=columns["label"].to_numpy().copy(),
        ratings=columns["rating"].to_numpy().copy(),
        splits=columns["split"].to_numpy().copy(),
        problems=columns["problem"],
        dates=columns["date"],
        reasons=np.full(len(columns), KEPT, np.int8),
        taken=[taken for _, taken in parts],
    )
    ledger.skip(np.array(ledger.problems.is_valid()), "unreadable")
    ledger.skip(np.array(ledger.keys["is_empty"]), "empty")
    ledger.skip(ledger.labels == MISSING, "unrated")
    if options.classes == 2:
        ledger.skip(ledger.labels == NEUTRAL, "neutral")
    return ledger


def require_like_classes(ledger: Ledger) -> None:
    """Mixing a source that has no neutral class with one that has would teach the model the source."""
    with_neutral, without = [], []
    for number, taken in enumerate(ledger.taken):
        labels = ledger.labels[(ledger.sources == number) & (ledger.reasons == KEPT)]
        could_show = taken["labelled_by"] == "label" or len(labels) >= ROWS_THAT_WOULD_SHOW_NEUTRAL
        if NEUTRAL in labels:
            with_neutral.append(taken["name"])
        elif could_show and NEGATIVE in labels and POSITIVE in labels:
            without.append(taken["name"])
    if with_neutral and without:
        raise UserError(
            f"{with_neutral[0]} has neutral reviews and {without[0]} has none. "
            "Give --classes 2 to leave neutral reviews out, or --classes 3 to keep them."
        )


def deduplicate_and_split(ledger: Ledger, options: CorpusOptions, earlier: dict[int, int]) -> None:
    if not options.keep_duplicates:
        rows = ledger.kept
        conflicting = duplicates.conflicting(ledger.key("fingerprint", rows), ledger.labels[rows])
        ledger.skip(rows[conflicting & (ledger.splits[rows] != TEST)], "conflicting")
        rows = ledger.kept
        tie_breaks = [~np.isin(ledger.key("film", rows), np.fromiter(earlier, np.uint64))]
        tie_breaks += [~ledger.key("film", rows), _days(ledger, rows), ledger.ratings[rows]]
        again = duplicates.repeated(ledger.key("fingerprint", rows), ledger.splits[rows], tie_breaks)
        ledger.skip(rows[again], "duplicate")

    rows = ledger.kept
    films, prints = ledger.key("film", rows), ledger.key("fingerprint", rows)
    if len(rows):
        to_split = Rows(films, prints, ledger.splits[rows], ledger.sources[rows], _days(ledger, rows))
        ledger.splits[rows], ledger.split_method = assign_splits(to_split, options, earlier)
    if options.keep_duplicates:
        ledger.skip(rows[duplicates.straddling(prints, ledger.splits[rows])], "duplicate")


def _settle(source: Source, rows: pa.Table, options: LabelOptions, dated: bool) -> tuple[pa.Table, dict[str, Any]]:
    # The cells of a broken or textless row, such as a row of totals, must not sway the scale or the classes.
    usable = pc.and_not(rows["problem"].is_null(), rows["is_empty"])
    for name in ("label", "rating", "split", "date"):
        rows = rows.set_column(rows.column_names.index(name), name, pc.if_else(usable, rows[name], None))

    labelled = label_source(rows, options, source.scale)
    meaningless = pc.binary_join_element_wise(
        rows[labelled.by],
        pa.scalar(f"is not a {labelled.by}", pa.large_string()),
        pa.scalar(" ", pa.large_string()),
    )
    keeps_split = getattr(options, "split", None) in (None, "given")
    order = getattr(options, "date_order", None)
    settled = {
        "label": labelled.labels,
        "rating": labelled.ratings,
        "split": given_splits(rows["split"]) if keeps_split else np.full(len(rows), MISSING, np.int8),
        "date": parse_dates(rows["date"], order) if dated else pa.nulls(len(rows), pa.date32()),
        "problem": pc.if_else(labelled.odd, meaningless, rows["problem"]),
    }
    taken = {
        "name": source.name,
        "files": len(source.files),
        "read": len(rows),
        "columns": source.columns.taken(),
        "labelled_by": labelled.by,
        "scale": labelled.scale,
        "label_numbers": labelled.numbers,
    }
    return pa.table(settled), taken


def _days(ledger: Ledger, rows: np.ndarray) -> np.ndarray:
    return ledger.dates.cast(pa.int32()).cast(pa.float64()).to_numpy()[rows]
