"""From a source's labels or stars, as written, to classes."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.options import LabelOptions
from raysenti.corpus.values import (
    LABEL_WORDS,
    LABELS,
    MISSING,
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    for_each_distinct,
    keyword,
    number,
    parse_rating,
)
from raysenti.errors import UserError

NEUTRAL_FROM, POSITIVE_FROM = 5, 7
RATINGS_TO_TELL_FIVE = 50
MOST_OFF_SCALE = 0.05
RAREST_CLASS = 0.02
_RATING = pa.struct({"stars": pa.float64(), "out_of": pa.float64(), "is_odd": pa.bool_()})


@dataclass(frozen=True)
class Labelled:
    labels: np.ndarray
    ratings: np.ndarray
    """Out of ten, or NaN."""
    odd: np.ndarray
    """Rows whose label or stars are filled in but mean nothing."""
    by: str
    """Which column gave the labels: `label` or `rating`."""
    scale: int | None
    numbers: dict[str, str] = field(default_factory=dict)
    """The class that each numeric label was taken for."""


def label_source(rows: pa.Table, options: LabelOptions, usual_scale: int | None) -> Labelled:
    """`usual_scale` is what the kind of file suggests."""
    scale: int | None = options.scale
    if any(map(keyword, rows["label"].unique().to_pylist())):
        labels, odd, numbers = _from_label_column(rows["label"])
        if len(numbers) == 3 and options.classes != 3:
            _require_three_classes(labels, rows["source"], numbers)
        try:
            ratings, _, scale = out_of_ten(rows, scale, usual_scale)
        except UserError:  # stars that give no label are not worth stopping for
            ratings, scale = np.full(len(rows), np.nan), None
        return Labelled(labels, ratings, odd, "label", scale, numbers)
    ratings, odd, scale = out_of_ten(rows, scale, usual_scale)
    labels = np.where(np.isnan(ratings), MISSING, np.digitize(ratings, [NEUTRAL_FROM, POSITIVE_FROM]))
    return Labelled(labels.astype(np.int8), ratings, odd, "rating", scale)


def _from_label_column(cells: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray, dict[str, str]]:
    words = for_each_distinct(cells, keyword, pa.string())
    counts = {found["values"]: found["counts"] for found in words.drop_null().value_counts().to_pylist()}
    numbers = {word: value for word in counts if (value := number(word)) is not None}
    meanings, order = LABEL_WORDS, {}
    if sum(counts[word] for word in numbers) * 2 > sum(counts.values()):
        order = _classes_of_numbers(sorted(set(numbers.values())))
        meanings = LABEL_WORDS | {word: order[value] for word, value in numbers.items()}

    # A stray word is one bad row. A word that recurs is a class, which must not be dropped unnoticed.
    strange = [word for word in counts if word not in meanings]
    if sum(counts[word] for word in strange) > max(1, sum(counts.values()) // 100):
        raise UserError(
            f"The labels include {', '.join(repr(word[:30]) for word in strange[:5])}. Write them as negative, "
            "neutral and positive, name another column with --label-col, or use stars with --rating-col."
        )
    labels = for_each_distinct(pa.chunked_array([words]), lambda word: meanings.get(word, MISSING), pa.int8())
    odd = np.asarray(pc.is_in(words, pa.array(strange, pa.string())))
    return labels.to_numpy(), odd, {f"{value:g}": LABELS[label] for value, label in order.items()}


def _require_three_classes(labels: np.ndarray, files: pa.ChunkedArray, numbers: dict[str, str]) -> None:
    """A typo, or a file that counts from another number, would turn a whole class into neutral."""
    by_file = pa.table({"file": files, "label": labels}).filter(labels != MISSING).group_by("file")
    ranges = by_file.aggregate([("label", "min"), ("label", "max"), ("label", "count")])
    two_sided = (pc.field("label_max") - pc.field("label_min") == 1) & (pc.field("label_count") >= 20)
    sizes = np.bincount(labels[labels != MISSING], minlength=3)
    if len(ranges.filter(two_sided)) or min(sizes[NEGATIVE], sizes[POSITIVE]) < sizes.sum() * RAREST_CLASS:
        found = ", ".join(f"{size:,} of {value}" for value, size in zip(numbers, sizes, strict=True))
        raise UserError(
            f"The labels are {found}, but one is rare or missing from a file, so they may be two classes. "
            "Give --classes 3 if they mean negative, neutral and positive. If not, mend them or write them as words."
        )


def _classes_of_numbers(values: list[float]) -> dict[float, int]:
    if len(values) == 3:
        return dict(zip(values, [NEGATIVE, NEUTRAL, POSITIVE], strict=True))
    if len(values) == 2 and values != [-1, 0]:
        return dict(zip(values, [NEGATIVE, POSITIVE], strict=True))
    listed = ", ".join(f"{value:g}" for value in values[:10])
    if len(values) > 3:
        raise UserError(f"The labels are {listed}, more than three classes. If they are stars, give --rating-col.")
    raise UserError(
        f"The only labels are {listed}, which do not show both a negative and a positive class. "
        "Add reviews of the other class, or write the labels as negative, neutral and positive."
    )


def out_of_ten(rows: pa.Table, scale: int | None, usual: int | None) -> tuple[np.ndarray, np.ndarray, int | None]:
    """The ratings, which of them mean nothing, and the scale that was taken."""
    parsed = for_each_distinct(rows["rating"], _rating, _RATING)
    stars, out_of, odd = (part.to_numpy(zero_copy_only=False, writable=True) for part in parsed.flatten())
    bare = ~np.isnan(stars) & np.isnan(out_of)
    off_scale = (stars < 0) | (stars > np.where(bare, scale or 10, out_of))
    if off_scale.sum() > max(1, MOST_OFF_SCALE * np.isfinite(stars).sum()) or (scale == 5 and off_scale.any()):
        row = rows.slice(off_scale.argmax(), 1).to_pylist()[0]
        raise UserError(
            f"Line {row['line']} has the rating {row['rating']!r}, outside 0 to {scale or 10}. "
            "Check --scale and --rating-col, or convert the ratings to ten stars."
        )
    stars[off_scale] = np.nan
    bare &= ~off_scale

    if bare.any():
        scale = scale or _infer_scale(stars[bare], rows["source"].filter(bare), out_of, usual)
        out_of[bare] = scale
        if scale == 5:  # where there is no zero-star button, exports write 0 for "not rated"
            stars[bare & (stars == 0)] = np.nan
    elif len(stated := np.unique(out_of[np.isfinite(out_of)])) == 1:
        scale = int(stated[0])
    return stars * 10 / out_of, odd | off_scale, scale


def _infer_scale(stars: np.ndarray, files: pa.ChunkedArray, stated: np.ndarray, usual: int | None) -> int:
    if stars.max() > 5:
        _require_one_scale(stars, files)
        return 10
    if usual:
        return usual
    if len(stars) >= RATINGS_TO_TELL_FIVE and stars.max() > 4 and not (stated == 10).any():
        return 5
    raise UserError(
        f"The {len(stars):,} ratings go no higher than {stars.max():g}, so they may be out of five or out of ten. "
        "Give --scale 5 or --scale 10."
    )


def _require_one_scale(stars: np.ndarray, files: pa.ChunkedArray) -> None:
    """Not even the worst film gets fifty ratings out of ten that often reach five and never pass it."""
    if len(stars) >= RATINGS_TO_TELL_FIVE and (stars > 5).mean() < RAREST_CLASS and stars.mean() > 2.5:
        raise UserError(
            f"Only {(stars > 5).sum()} of {len(stars):,} ratings lie above five. Give --scale 10 if they are out "
            "of ten, or --scale 5 to be shown the odd ones."
        )
    by_file = pa.table({"file": files, "stars": stars}).group_by("file")
    summary = by_file.aggregate([("stars", "max"), ("stars", "mean"), ("stars", "count")])
    out_of_five = summary.filter(
        (pc.field("stars_max") == 5)
        & (pc.field("stars_mean") > 2.5)
        & (pc.field("stars_count") >= RATINGS_TO_TELL_FIVE)
    )
    if len(out_of_five):
        raise UserError(
            f"The ratings in {out_of_five['file'][0]} look out of five, and others out of ten. "
            "Give --scale 10 if all are out of ten. If not, prepare each kind alone and then both corpora together."
        )


def _rating(cell: str | None) -> tuple[float | None, float | None, bool]:
    try:
        return (*parse_rating(cell), False)
    except ValueError:
        return None, None, True
