"""What the reviews of each film add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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

    def overall(self) -> Json:
        return self._summary(np.arange(len(self.is_parsed)), self.mentions, _frequent(self.mentions, MOST_SUBJECTS))

    def films(self) -> list[Json]:
        """The most reviewed first."""
        films, mentions, common = self.reviews.films, defaultdict(list), _frequent(self.mentions, MOST_SUBJECTS)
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
    """The same numbers, for a spreadsheet."""
    rows: dict[str, list[Json]] = {"films": [], "aspects": [], "trend": [], "mentions": []}
    for film in films:
        names = {"film": film["film"], "name": film["name"]}
        shares = {key: value for label in labels for key, value in _flat(label, film["labels"].get(label)).items()}
        figures = {key: film[key] for key in ("reviews", "scored", "parsed", "sentiment", "stars")}
        rows["films"].append(names | figures | shares)
        for period in film["trend"]:
            rows["trend"].append(
                names | {key: period[key] for key in ("period", "reviews")} | _flat("positive", period)
            )
        for aspect in film["aspects"]:
            rows["aspects"].append(names | {key: aspect[key] for key in ("aspect", "in_ontology", *VERDICTS)})
            rows["mentions"] += [
                names
                | {"aspect": aspect["aspect"], "verdict": verdict, "review_id": each["id"], "quote": each["quote"]}
                for verdict in VERDICTS
                for each in aspect["mentions"][verdict]
            ]
    none = pa.table({"film": pa.array([], pa.string()), "name": pa.array([], pa.string())})
    return {name: pa.Table.from_pylist(each) if each else none for name, each in rows.items()}


def without_sentences(summary: Json) -> Json:
    return summary | {"aspects": [{key: each[key] for key in each if key != "mentions"} for each in summary["aspects"]]}


def _flat(label: str, figures: Json | None) -> Json:
    values = [figures["count"], figures["share"], *figures["interval"]] if figures else [None] * 4
    return dict(zip([label, f"{label}_share", f"{label}_low", f"{label}_high"], values, strict=True))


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
    """By day, month or year: the shortest that leaves few periods, and several reviews to each."""
    is_dated = ~np.isnat(dates)
    for unit in "DMY" if is_dated.any() else "":
        periods, places = np.unique(dates[is_dated].astype(f"datetime64[{unit}]"), return_inverse=True)
        steps = (periods - periods[0]).astype(int)
        if unit == "Y" or (steps[-1] < MOST_PERIODS and len(places) >= FEWEST_REVIEWS_A_PERIOD * len(periods)):
            counts = zip(periods, steps, np.bincount(places), np.bincount(places, is_positive[is_dated]), strict=True)
            return [
                {"period": str(period), "step": int(step), "reviews": int(rows), **share(int(positive), int(rows))}
                for period, step, rows, positive in counts
            ]
    return []
