"""What the reviews of each film add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from raysenti.corpus.by_film import FilmReviews
from raysenti.metrics import share
from raysenti.storage import Json

FEWEST_FOR_A_SUBJECT, MOST_SUBJECTS, MOST_SUBJECTS_OF_A_FILM = 3, 10, 5
MOST_PERIODS, FEWEST_REVIEWS_A_PERIOD = 36, 5
FEWEST_TO_CORRELATE = 5
VERDICTS = ("praised", "faulted")


@dataclass(frozen=True)
class Reading:
    """What was made of the reviews that there was time for."""

    reviews: FilmReviews
    labels: list[str]
    probabilities: np.ndarray
    """NaN for a review that was not scored."""
    is_parsed: np.ndarray
    mentions: list[Json]
    """Each has the `review` that it comes from."""

    @cached_property
    def common_subjects(self) -> set[str]:
        return _frequent(self.mentions, MOST_SUBJECTS)

    def overall(self) -> Json:
        return self._summary(np.arange(len(self.is_parsed)), self.mentions, self.common_subjects)

    def films(self) -> list[Json]:
        """The most reviewed first."""
        films, mentions, common = self.reviews.films, defaultdict(list), self.common_subjects
        for mention in self.mentions:
            mentions[films[mention["review"]]].append(mention)
        rows = np.split(np.argsort(films, kind="stable"), np.cumsum(np.bincount(films))[:-1])
        summaries = (
            names
            | self._summary(rows[film], mentions[film], common | _frequent(mentions[film], MOST_SUBJECTS_OF_A_FILM))
            for film, names in enumerate(self.reviews.names)
        )
        return sorted(summaries, key=lambda film: (-film["reviews"], film["name"]))

    def _summary(self, rows: np.ndarray, mentions: Sequence[Json], subjects: set[str]) -> Json:
        scored, stars = rows[~np.isnan(self.probabilities[rows, 0])], self.reviews.stars[rows]
        probabilities = self.probabilities[scored]
        predicted = np.array(self.labels)[probabilities.argmax(axis=1)]
        leanings = [{"positive": 1, "negative": -1}.get(label, 0) for label in self.labels]
        return {
            "reviews": len(rows),
            "scored": len(scored),
            "parsed": int(self.is_parsed[rows].sum()),
            "labels": {
                label: share(int((predicted == label).sum()), len(scored)) for label in self.labels if len(scored)
            },
            "sentiment": _mean(probabilities @ leanings),
            "stars": _mean(stars[~np.isnan(stars)]),
            "trend": _trend(self.reviews.dates[scored], predicted == "positive"),
            "aspects": _aspects(each for each in mentions if each["is_known"] or each["aspect"] in subjects),
        }


def rank_correlation(films: Sequence[Json]) -> Json | None:
    """Of the films' predicted sentiment with their mean stars."""
    from scipy.stats import spearmanr

    pairs = [(film["sentiment"], film["stars"]) for film in films if None not in (film["sentiment"], film["stars"])]
    if len(pairs) < FEWEST_TO_CORRELATE or not np.ptp(pairs, axis=0).all():
        return None
    return {"films": len(pairs), "spearman": float(spearmanr(pairs).statistic)}


def tables(films: Sequence[Json], labels: Sequence[str]) -> dict[str, pa.Table]:
    """The same numbers, for a spreadsheet. No column is named like a review's text, so none is read back as one."""
    shares = {label: [label, f"{label}_share", f"{label}_low", f"{label}_high"] for label in ("positive", *labels)}
    figures = ["scored", "parsed", "sentiment", "stars"]
    columns = {
        "films": ["review_count", *figures, *(name for label in labels for name in shares[label])],
        "aspects": ["aspect", "in_ontology", *VERDICTS],
        "trend": ["period", "review_count", *shares["positive"]],
        "mentions": ["aspect", "verdict", "review_id", "quote"],
    }
    rows: dict[str, list[list]] = {name: [] for name in columns}
    for film in films:
        names, flat = (
            [film["film"], film["name"]],
            [cell for label in labels for cell in _flat(film["labels"].get(label))],
        )
        rows["films"].append([*names, film["reviews"], *map(film.get, figures), *flat])
        rows["trend"] += [[*names, each["period"], each["reviews"], *_flat(each)] for each in film["trend"]]
        for aspect in film["aspects"]:
            rows["aspects"].append([*names, *map(aspect.get, columns["aspects"])])
            for verdict, mentions in aspect["mentions"].items():
                rows["mentions"] += [
                    [*names, aspect["aspect"], verdict, each["id"], each["quote"]] for each in mentions
                ]
    return {name: _table(["film", "name", *columns[name]], rows[name]) for name in columns}


def without_sentences(summary: Json) -> Json:
    return summary | {"aspects": [{key: each[key] for key in each if key != "mentions"} for each in summary["aspects"]]}


def _table(titles: list[str], rows: list[list]) -> pa.Table:
    return pa.table({title: [row[place] for row in rows] for place, title in enumerate(titles)})


def _flat(figures: Json | None) -> list[float | None]:
    return [figures["count"], figures["share"], *figures["interval"]] if figures else [None] * 4


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _frequent(mentions: Iterable[Json], most: int) -> set[str]:
    """Subjects that the ontology lacks."""
    counts = Counter(mention["aspect"] for mention in mentions if not mention["is_known"])
    return {subject for subject, count in counts.most_common(most) if count >= FEWEST_FOR_A_SUBJECT}


def _aspects(mentions: Iterable[Json]) -> list[Json]:
    found: dict[tuple[str, bool], Json] = defaultdict(lambda: {verdict: [] for verdict in VERDICTS})
    for mention in mentions:
        found[mention["aspect"], mention["is_known"]]["praised" if mention["is_praise"] else "faulted"].append(mention)
    aspects = (
        {"aspect": aspect, "in_ontology": is_known, **{key: len(said[key]) for key in VERDICTS}, "mentions": said}
        for (aspect, is_known), said in found.items()
    )
    return sorted(aspects, key=lambda each: (-each["praised"] - each["faulted"], each["aspect"]))


def _trend(dates: np.ndarray, is_positive: np.ndarray) -> list[Json]:
    """By year, or else by month or day where that leaves few periods, and either several reviews to each or no
    other way to show a change."""
    is_dated = ~np.isnat(dates)
    trend: list[Json] = []
    for unit in "YMD" if is_dated.any() else "":
        periods, places = np.unique(dates[is_dated].astype(f"datetime64[{unit}]"), return_inverse=True)
        steps, is_sparse = (periods - periods[0]).astype(int), len(places) < FEWEST_REVIEWS_A_PERIOD * len(periods)
        if trend and (steps[-1] >= MOST_PERIODS or (is_sparse and len(trend) > 1)):
            break
        counts = zip(periods, steps, np.bincount(places), np.bincount(places, is_positive[is_dated]), strict=True)
        trend = [
            {"period": str(period), "step": int(step), "reviews": int(rows), **share(int(positive), int(rows))}
            for period, step, rows, positive in counts
        ]
    return trend
