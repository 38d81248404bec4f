"""Train, dev and test. A film's split follows from its name and the seed, whatever else is in the corpus."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from raysenti.corpus.options import CorpusOptions
from raysenti.corpus.values import DEV, MISSING, SPLIT_WORDS, TEST, TRAIN, for_each_distinct, keyword
from raysenti.errors import UserError
from raysenti.text.hashing import uniform

FEWEST_FILMS = 10
NO_FILM = 0


@dataclass(frozen=True)
class Rows:
    films: np.ndarray
    prints: np.ndarray
    given: np.ndarray
    """The input's own split, or MISSING."""
    sources: np.ndarray
    days: np.ndarray
    """Since 1970, or NaN."""


def given_splits(cells: pa.ChunkedArray) -> np.ndarray:
    """A column in which no value names a split is about something else."""
    names_splits = any(keyword(cell) in SPLIT_WORDS for cell in cells.unique().to_pylist())

    def split(cell: str | None) -> int:
        word = keyword(cell)
        if names_splits and word is not None and word not in SPLIT_WORDS:
            raise UserError(f"The split column holds {cell!r}. Write train, dev or test there, or rename the column.")
        return SPLIT_WORDS.get(word or "", MISSING)

    return for_each_distinct(cells, split, pa.int8()).to_numpy()


def assign_splits(rows: Rows, options: CorpusOptions, earlier: dict[int, int]) -> tuple[np.ndarray, str]:
    """Each row's split, and how that was decided. Films in `earlier` keep the split that they had."""
    if options.split == "time":
        return _by_time(rows.days, options), "by time, with the newest reviews in test and undated ones in train"
    if options.split == "given" and (rows.given == MISSING).all():
        raise UserError("--split given needs a split column with train and test, and there is none. Drop the flag.")

    may_enter = {split: _may_enter(rows, split) for split in (DEV, TEST)}
    free = may_enter[DEV] | may_enter[TEST]
    if not free.any() and "fractions" in options.model_fields_set:
        raise UserError("The input brings its own split, so --fractions would change nothing. Add --split group.")
    if not free.any():
        return rows.given.copy(), "as given"
    by_film, method = _method(rows.films[free], options)
    units = np.where(by_film & (rows.films != NO_FILM), rows.films, rows.prints)

    places = uniform(units, options.seed)
    drawn = np.digitize(places, np.cumsum(options.fractions[:2])).astype(np.int8)
    known = np.isin(units, np.fromiter(earlier, np.uint64))
    drawn[known] = [earlier[unit] for unit in units[known].tolist()]
    splits = np.where(rows.given == MISSING, TRAIN, rows.given).astype(np.int8)
    for split in (TEST, DEV):
        splits[may_enter[split] & (drawn == split)] = split
    for split in (TEST, DEV):
        candidates = np.flatnonzero(may_enter[split] & (splits == TRAIN))
        if len(candidates) and not (splits == split).any():  # few films can all fall to one side
            nearest = units[candidates[places[candidates].argmax()]]
            splits[may_enter[split] & (units == nearest)] = split
    return splits, method if (rows.given == MISSING).all() else f"as given, and what that leaves open {method}"


def _may_enter(rows: Rows, split: int) -> np.ndarray:
    """Rows without a split, and the train rows of a source that brings no such split."""
    brings_it = np.isin(rows.sources, np.unique(rows.sources[rows.given == split]))
    if brings_it.any():  # a source of train rows alone, such as train.csv, goes with the one that holds the rest
        brings_it |= ~np.isin(rows.sources, np.unique(rows.sources[rows.given > TRAIN]))
    return (rows.given == MISSING) | ((rows.given == TRAIN) & ~brings_it)


def _method(films: np.ndarray, options: CorpusOptions) -> tuple[bool, str]:
    count = len(np.unique(films[films != NO_FILM]))
    if options.split == "random":
        return False, "by review"
    if options.split == "group" and count < 3 and count:
        raise UserError(f"--split group needs three films, and there are {count}. Use --split random.")
    if count >= (3 if options.split == "group" else FEWEST_FILMS):
        return True, "by film" if (films != NO_FILM).all() else "by film, and by review where no film is named"
    if count:
        return False, f"by review, since {count} are too few films to split: the scores may flatter the model"
    return False, "by review, since no column names the film or product (see --group-col)"


def _by_time(days: np.ndarray, options: CorpusOptions) -> np.ndarray:
    if np.isnan(days).all():
        raise UserError("--split time needs a date column, and there is none. Use --split group.")
    last_days = np.nanquantile(days, np.cumsum(options.fractions[:2]), method="lower")
    return (days[:, None] > last_days).sum(axis=1).astype(np.int8)
