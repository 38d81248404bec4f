"""From a batch in the input's own columns to reviews in ours. These steps run on the workers."""

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.columns import FILE, LINE, PROBLEM, Columns
from raysenti.corpus.limits import LONGEST_REVIEW
from raysenti.corpus.values import as_text
from raysenti.errors import UserError
from raysenti.text.hashing import fingerprints, fingerprints_and_lengths
from raysenti.text.markup import Cleaner, normalised, plain_text

PAGE_EXTRAS = {
    "helpful": pa.int64(),
    "votes": pa.int64(),
    "author": pa.large_string(),
    "location": pa.large_string(),
}

_AMOUNT = r"(?:(?:10|[0-9])(?:[.,][0-9]{1,2})?|zero|one|two|three|four|five|six|seven|eight|nine|ten)"
STATED_SCORE = (
    rf"(?i)\b{_AMOUNT}(?: ?(?:stars? )?(?:/|out of) ?(?:10|5|4|ten|five|four)(?: stars)?(?P<after>[^\w/]|$)"
    r"|[ -]stars\b)|\*+(?: ?1/2)? (?:out )?of \*+"
)


def cleaner(is_plain: bool) -> Cleaner:
    return normalised if is_plain else plain_text


def texts_of(batch: pa.Table, columns: Columns) -> pa.Table:
    """The `text` and `summary`, as they stand."""
    try:
        text, summary = _column(batch, columns.text), _column(batch, columns.summary)
    except pa.ArrowInvalid:
        raise UserError(f"{batch[FILE][0]}: the text is stored as bytes that are not UTF-8. Save it as text.") from None
    too_long = batch.filter(pc.greater(pc.binary_length(text), LONGEST_REVIEW))
    if len(too_long):
        raise UserError(
            f"{too_long[FILE][0]}, line {too_long[LINE][0]}: the review is longer than the limit of "
            f"{LONGEST_REVIEW:,} bytes. Look for an unclosed quote there, or shorten it."
        )
    return pa.table({"text": text, "summary": summary})


def reviews_of(batch: pa.Table, columns: Columns, is_plain: bool, mask_scores: bool) -> pa.Table:
    """Ratings, labels, splits and dates stay as written, since reading them takes the whole source."""
    text, summary = map(cleaner(is_plain), texts_of(batch, columns).columns)
    prints, words = fingerprints_and_lengths(text)
    group = normalised(_column(batch, columns.group))
    has_group = pc.not_equal(group, "")
    place = pc.binary_join_element_wise(batch[FILE], as_text(batch[LINE]), pa.scalar(":", pa.large_string()))
    reviews = {
        "id": pc.coalesce(_column(batch, columns.id), place),
        "source": batch[FILE],
        "group": pc.if_else(has_group, group, None),
        "group_name": pc.coalesce(_column(batch, columns.group_name), pc.if_else(has_group, group, None)),
        "text": _masked(text) if mask_scores else text,
        "summary": _masked(summary) if mask_scores else summary,
        # A corpus that is read again keeps the fingerprints that its texts had before any masking.
        "fingerprint": batch["fingerprint"] if is_plain and "fingerprint" in batch.column_names else prints,
        "film": pc.if_else(has_group, fingerprints(group), pa.scalar(0, pa.uint64())),
        "words": words,
        "is_empty": pc.equal(pc.binary_length(text), 0),
        "states_score": pc.match_substring_regex(text, STATED_SCORE),
        "line": batch[LINE],
        "problem": batch[PROBLEM],
    }
    as_written = {role: _column(batch, getattr(columns, role)) for role in ("rating", "label", "split", "date")}
    from_pages = {name: batch[name] for name in PAGE_EXTRAS if is_plain and name in batch.column_names}
    return pa.table(reviews | as_written | from_pages)


def _masked(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(texts, STATED_SCORE, r"[score]\1")


def _column(batch: pa.Table, name: str | None) -> pa.ChunkedArray:
    return as_text(batch[name]) if name else pa.chunked_array([pa.nulls(len(batch), pa.large_string())])
