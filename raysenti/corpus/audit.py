"""What became of every row, and what the kept ones are like."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.ledger import KEPT, REASONS, Ledger
from raysenti.corpus.sources import Pile
from raysenti.corpus.splits import NO_FILM
from raysenti.corpus.values import LABELS, SPLITS
from raysenti.errors import UserError
from raysenti.progress import tallied

FILES_NAMED = 20


def skipped_rows(ledger: Ledger, pile: Pile) -> pa.Table:
    """A file that could not be opened counts as one unreadable row."""
    rows = np.flatnonzero(ledger.reasons != KEPT)
    skipped = pa.table(
        {
            "file": ledger.keys["source"].take(rows),
            "line": ledger.keys["line"].take(rows),
            "reason": pa.array(REASONS).take(ledger.reasons[rows]),
            "detail": ledger.problems.take(rows),
        }
    )
    broken = [{"file": name, "reason": "unreadable", "detail": why} for name, why in pile.broken.items()]
    return pa.concat_tables([pa.Table.from_pylist(broken, skipped.schema), skipped])


def audit(ledger: Ledger, pile: Pile, skipped: pa.Table) -> dict[str, Any]:
    kept = ledger.kept
    unreadable = skipped.filter(pc.field("reason") == "unreadable")
    _require_enough_readable(ledger, pile, unreadable)
    counts = {found["values"]: found["counts"] for found in skipped["reason"].value_counts().to_pylist()}
    if not len(kept):
        raise _nothing_left(counts, ledger)

    films, splits, words = ledger.key("film", kept), ledger.splits[kept], ledger.key("words", kept)
    films_by_split = [np.unique(films[(splits == split) & (films != NO_FILM)]) for split in range(len(SPLITS))]
    return {
        "read": len(kept) + len(skipped),
        "rows": len(kept),
        "skipped": {reason: counts[reason] for reason in REASONS if reason in counts},
        "labels": _counts(ledger.labels[kept], LABELS),
        "splits": _counts(splits, SPLITS),
        "split_method": ledger.split_method,
        "films": dict(zip(SPLITS, map(len, films_by_split), strict=True)),
        "films_in_several_splits": int((np.unique_counts(np.concatenate(films_by_split)).counts > 1).sum()),
        "words": {
            "median": int(np.median(words)),
            "p95": int(np.percentile(words, 95)),
            "max": int(words.max()),
        },
        "states_score": float(ledger.key("states_score", kept).mean()),
        "sources": ledger.taken,
        "unreadable": unreadable.select(["file", "line", "detail"]).slice(0, FILES_NAMED).to_pylist(),
        "ignored_files": len(pile.ignored),
        "ignored": dict(list(pile.ignored.items())[:FILES_NAMED]),
    }


def _counts(codes: np.ndarray, names: Sequence[str]) -> dict[str, int]:
    counts = np.bincount(codes[codes >= 0], minlength=len(names)).tolist()
    return {name: count for name, count in zip(names, counts, strict=True) if count}


def _require_enough_readable(ledger: Ledger, pile: Pile, unreadable: pa.Table) -> None:
    """By files as well as by rows, since one broken page stands for all the reviews on it."""
    readable = ledger.keys["source"].filter(ledger.problems.is_null())
    files_lost = len(set(unreadable["file"].unique().to_pylist()) - set(readable.unique().to_pylist()))
    files = sum(len(source.files) for source in pile.sources) + len(pile.broken)
    if len(unreadable) > len(readable) or files_lost * 2 > files:
        first = unreadable.slice(0, 1).to_pylist()[0]
        lost = f"{files_lost:,} of {files:,} files" if files_lost * 2 > files else f"{len(unreadable):,} rows"
        raise UserError(f"Too little could be read: {lost} failed. The first is {first['file']}: {first['detail']}")


def _nothing_left(counts: dict[str, int], ledger: Ledger) -> UserError:
    if not counts:
        return UserError(f"{ledger.taken[0]['name']} holds no reviews. Check the export.")
    if max(counts, key=counts.__getitem__) == "unrated":
        return UserError(
            f"None of the {sum(counts.values()):,} reviews has a label or a rating. Name the column with --label-col "
            "or --rating-col. Without labels, `raysenti predict starter FILE` still gives an answer."
        )
    return UserError(f"No review is left: {tallied(counts)}. Check --text-col, --label-col and --classes.")
