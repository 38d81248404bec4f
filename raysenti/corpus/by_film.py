"""Reviews by film, each once, whether or not they have labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.dates import parse_dates
from raysenti.corpus.findings import columns_taken
from raysenti.corpus.labels import out_of_ten
from raysenti.corpus.options import DatedOptions
from raysenti.corpus.sources import Pile, Source
from raysenti.corpus.spool import Spool
from raysenti.errors import UserError
from raysenti.progress import say
from raysenti.text.hashing import hash_strings, uniform
from raysenti.text.ragged import Ragged

NO_FILM = "Reviews that name no film"
EARLIEST, LATEST = np.datetime64("1971"), np.datetime64("2100")
"""Dates beyond these stand for none."""
ROWS_FETCHED_TOGETHER, PROBLEMS_NAMED = 50_000, 20


@dataclass(frozen=True)
class FilmReviews:
    """The texts wait in the spool. The arrays have an entry for each review that is kept."""

    spool: Spool
    rows: np.ndarray
    films: np.ndarray
    """An index into `names`."""
    prints: np.ndarray
    stars: np.ndarray
    dates: np.ndarray
    names: list[dict[str, str]]
    audit: dict[str, Any]

    def shuffled(self, evenly: bool) -> np.ndarray:
        """Every beginning of this order is a fair sample: as many of each film, or else as large a share."""
        drawn, sizes = np.argsort(uniform(self.prints, 0), kind="stable"), np.bincount(self.films)
        by_film = drawn[np.argsort(self.films[drawn], kind="stable")]
        turns = np.empty(len(drawn))
        turns[by_film] = Ragged.counting(sizes).values
        return drawn[np.argsort((turns if evenly else turns / sizes[self.films])[drawn], kind="stable")]

    def texts(self, order: np.ndarray) -> Iterator[pa.Table]:
        for start in range(0, len(order), ROWS_FETCHED_TOGETHER):
            some = order[start : start + ROWS_FETCHED_TOGETHER]
            yield self.spool.at(self.rows[some], ["id", "text", "summary"]).append_column("review", [some])


def by_film(pile: Pile, spool: Spool, options: DatedOptions) -> FilmReviews:
    keys = pa.concat_tables(spool.keys)
    readable, is_empty = np.array(keys["problem"].is_null()), np.array(keys["is_empty"])
    problems = keys.filter(~readable).select(["source", "line", "problem"])[:PROBLEMS_NAMED].to_pylist()
    unreadable = pile.broken | {"{source}, line {line}".format(**row): row["problem"] for row in problems}
    if not len(usable := np.flatnonzero(readable & ~is_empty)):
        cause = next((f"{name}: {why}" for name, why in unreadable.items()), "The texts are empty. Check --text-col.")
        raise UserError(f"There is no review to read. {cause}")

    notes: list[str] = []
    of_sources = (_facts(*each, options, notes) for each in zip(pile.sources, spool.keys, strict=True))
    facts = pa.concat_tables(of_sources).take(usable)
    films, names = _films(spool.at(usable, ["group", "group_name"]), facts["file"])
    prints = keys["fingerprint"].to_numpy()[usable]
    _, once = np.unique(np.column_stack([films.astype(np.uint64), prints]), axis=0, return_index=True)
    stars, dates = (facts[name].to_numpy()[once] for name in ("stars", "date"))
    dates[(dates < EARLIEST) | (dates > LATEST)] = np.datetime64("NaT")
    if 0 < (undated := np.isnat(dates).sum()) < len(dates):
        notes.append(f"The trends leave out {undated:,} of the reviews, for want of a date.")

    skipped = {
        "unreadable": int((~readable).sum()) + len(pile.broken),
        "empty": int((readable & is_empty).sum()),
        "duplicate": len(usable) - len(once),
    }
    audit = {
        "read": len(once) + sum(skipped.values()),
        "rows": len(once),
        "skipped": {reason: count for reason, count in skipped.items() if count},
        "unreadable": unreadable,
        "notes": notes,
    }
    return FilmReviews(spool, usable[once], films[once], prints[once], stars, dates, names, audit)


def _films(named: pa.Table, files: pa.ChunkedArray) -> tuple[np.ndarray, list[dict[str, str]]]:
    """A number for each review's film, and each film's id and name. Case does not tell films apart."""
    titles = pc.if_else(pc.equal(named["group_name"], ""), None, named["group_name"])
    ids = pc.coalesce(named["group"], titles, files)
    _, firsts, films = np.unique(hash_strings(pc.utf8_lower(ids)), return_index=True, return_inverse=True)
    titled = pa.table({"film": films, "name": titles}).filter(pc.not_equal(titles, ids))
    title_of = {
        row["film"]: row["name_min"] for row in titled.group_by("film").aggregate([("name", "min")]).to_pylist()
    }
    pairs = [(film, title_of.get(number, film)) for number, film in enumerate(ids.take(firsts).to_pylist())]
    uses = Counter(name for _, name in pairs)
    return films, [{"film": film, "name": name if uses[name] == 1 else f"{name} ({film})"} for film, name in pairs]


def _facts(source: Source, keys: pa.Table, options: DatedOptions, notes: list[str]) -> pa.Table:
    """A file that names no film is taken to be about one."""
    say(f"{source.name}: {columns_taken(source.columns.taken())}")
    try:
        stars = out_of_ten(keys, options.scale, source.scale)[0]
    except UserError as error:
        notes.append(f"The stars of {source.name} are left out. {error}")
        stars = np.full(len(keys), np.nan)
    file = source.files[0].stem if len(source.files) == 1 and not source.columns.group else NO_FILM
    files = pa.repeat(pa.scalar(file, pa.large_string()), len(keys))
    return pa.table({"stars": stars, "date": parse_dates(keys["date"], options.date_order), "file": files})
