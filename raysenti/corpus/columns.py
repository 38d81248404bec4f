"""Which column holds what."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.options import ReadOptions
from raysenti.corpus.values import as_text
from raysenti.errors import UserError

FILE, LINE, PROBLEM = "_raysenti_file", "_raysenti_line", "_raysenti_problem"
ORIGIN = pa.schema({FILE: pa.large_string(), LINE: pa.int64(), PROBLEM: pa.large_string()})
"""Readers add these to the input's own columns. A problem says why the row could not be read."""

NAMES = {
    "text": "text review_text review review_body review_content reviews content body comment comments sentence "
    "phrase feedback message tweet",
    "label": "label sentiment polarity sentiment_label class target",
    "rating": "rating stars star_rating overall user_rating review_rating score review_score ratings",
    "group": "group movie_id film_id imdb_id tconst title_id parent_asin asin product_id item_id business_id "
    "book_id app_id movie film movie_title film_title movie_name film_name product product_name product_title "
    "book_title book",
    "group_name": "group_name movie_title film_title movie_name film_name movie film product_name product_title "
    "product book_title book",
    "summary": "summary review_summary review_title headline review_headline title",
    "split": "split data_split partition subset",
    "date": "date review_date unix_review_time review_time timestamp created_at time",
    "id": "id review_id",
}
"""For each role, the first of these that the file has is taken."""

EXPORTS = [
    ("letterboxd_uri name", 5),
    ("asin", 5),
    ("product_id star_rating", 5),
    ("product_id profile_name score", 5),
    ("business_id stars", 5),
    ("username rating helpful total date title review", 10),
    ("source group group_name fingerprint", 10),
]
"""The columns that mark an export (Letterboxd, three of Amazon, Yelp, IMDb, a corpus), and its star scale."""


class NoTextColumn(UserError):
    """In a folder, the mark of a file that is there for another purpose."""


@dataclass(frozen=True)
class Columns:
    text: str
    label: str | None = None
    rating: str | None = None
    group: str | None = None
    group_name: str | None = None
    summary: str | None = None
    split: str | None = None
    date: str | None = None
    id: str | None = None

    def taken(self) -> dict[str, str]:
        return {role: name for role, name in vars(self).items() if name}


def simplified(name: str) -> str:
    """Case, spaces and punctuation do not tell column names apart."""
    return re.sub(r"[\W_]+", "", name).casefold()


_SIMPLE_NAMES = {role: [simplified(name) for name in names.split()] for role, names in NAMES.items()}
_KNOWN = {name for names in _SIMPLE_NAMES.values() for name in names}


def header_likeness(cells: Iterable[str], options: ReadOptions) -> int:
    """0 for a row that names no text column, or else the number of column names in it that are known."""
    names = {simplified(cell) for cell in cells if len(cell) < 200}
    texts = [simplified(options.text_col)] if options.text_col else _SIMPLE_NAMES["text"]
    return 0 if names.isdisjoint(texts) else len(names & _KNOWN.union(texts))


def no_text_column(names: Sequence[str], options: ReadOptions) -> NoTextColumn:
    cause = f"There is no column {options.text_col!r}" if options.text_col else "No column is named like review text"
    return NoTextColumn(
        f"{cause}; the columns are {_listed(names)}. Name one with --text-col, or add a header row if there is none."
    )


def choose_columns(names: Sequence[str], options: ReadOptions) -> Columns:
    if not header_likeness(names, options):
        raise no_text_column(names, options)
    by_simple_name = {simplified(name): name for name in reversed(names)}

    chosen: dict[str, str] = {}
    for role in NAMES:
        if flag := getattr(options, f"{role}_col", None):
            if simplified(flag) not in by_simple_name:
                raise UserError(f"There is no column {flag!r} for --{role}-col; the columns are {_listed(names)}.")
            chosen[role] = flag if flag in names else by_simple_name[simplified(flag)]
    flagged = set(chosen.values())
    # Asking for stars means that they, and no label column, are to give the labels.
    unwanted = {"label"} if "rating" in chosen else set()
    for role, candidates in _SIMPLE_NAMES.items():
        found = [by_simple_name[name] for name in candidates if name in by_simple_name]
        if role not in chosen and role not in unwanted and (free := [name for name in found if name not in flagged]):
            chosen[role] = free[0]

    if "letterboxduri" in by_simple_name and "name" in by_simple_name:
        chosen.setdefault("group", by_simple_name["name"])
    return Columns(**chosen)


def with_title_as_film(columns: Columns, batches: Iterable[pa.Table]) -> Columns:
    """Headlines differ from review to review, and films do not. The batches are read only if that decides."""
    if columns.group or simplified(columns.summary or "") != "title":
        return columns
    chunks = [chunk for batch in batches for chunk in as_text(batch[columns.summary]).chunks]
    titles = pa.chunked_array(chunks, pa.large_string())
    titles = titles.filter(pc.not_equal(titles, ""))
    repeat = 0 < len(titles.unique()) <= len(titles) / 2
    return replace(columns, group=columns.summary, summary=None) if repeat else columns


def export_scale(names: Iterable[str]) -> int | None:
    present = set(map(simplified, names))
    return next((scale for marks, scale in EXPORTS if present.issuperset(map(simplified, marks.split()))), None)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name if len(name) < 40 else f"{name[:37]}...") for name in names[:20])
