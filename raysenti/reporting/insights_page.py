"""The page of `insights`."""

import re
from collections.abc import Sequence

from raysenti.progress import tallied
from raysenti.reporting.html import rendered
from raysenti.storage import Json

MOST_FILMS = 2000
FILMS_FOR_THREE_QUOTES = 100
EASIEST_LENGTH, AROUND_AN_OPINION = 80, 130


def notes(report: Json, overall: Json) -> list[str]:
    """What a reader must know of the numbers."""
    rows, skipped, stars = report["rows"], report["skipped"], report["against_stars"]
    found = [f"Left out: {tallied(skipped)}."] if skipped else []
    found += report["notes"]
    if overall["scored"] < rows:
        found.append(f"The budget allowed a sample: the shares come from {overall['scored']:,} of {rows:,} reviews.")
    if overall["parsed"] < rows:
        found.append(
            f"The budget allowed a sample: praise and faults are counted in {overall['parsed']:,} of {rows:,} "
            "reviews, drawn evenly from the films. A larger --budget reads more."
        )
    if "neutral" not in overall["labels"]:
        found.append("This model has no neutral class, so a mixed review counts on one side.")
    if stars:
        found.append(
            "The rank correlation of {films:,} titles' sentiment with their stars is {spearman:.2f}.".format(**stars)
        )
    return found


def most(summary: Json, verdict: str) -> list[str]:
    """The aspects that get this verdict most, net of the other."""
    other = "faulted" if verdict == "praised" else "praised"
    ranked = sorted(summary["aspects"], key=lambda aspect: aspect[other] - aspect[verdict])
    return [aspect["aspect"] for aspect in ranked[:3] if aspect[verdict] > aspect[other]]


def html(report: Json, overall: Json, films: Sequence[Json], tables: Sequence[str]) -> bytes:
    shown = {"films": films[:MOST_FILMS], "all_films": len(films), "overall": overall, "files": tables}
    helpers = {"most": most, "quotes": _quotes, "quotes_each": 3 if len(films) <= FILMS_FOR_THREE_QUOTES else 1}
    return rendered("insights.html", script="films.js", **report | shown | helpers)


def _quotes(mentions: Sequence[Json], count: int) -> list[tuple[str, str, str]]:
    """Each as what comes before the opinion, that word, and what follows."""
    quotes = []
    distinct = {mention["quote"]: mention["opinion"] for mention in mentions}
    for quote in sorted(distinct, key=lambda quote: abs(len(quote) - EASIEST_LENGTH))[:count]:
        word = re.search(rf"\b{re.escape(distinct[quote])}\b", quote, re.IGNORECASE)
        start, end = word.span() if word else (0, 0)
        before, after = quote[:start], quote[end:]
        before = before if len(before) <= AROUND_AN_OPINION else f"…{before[-AROUND_AN_OPINION:].partition(' ')[2]}"
        after = after if len(after) <= AROUND_AN_OPINION else f"{after[:AROUND_AN_OPINION].rpartition(' ')[0]}…"
        quotes.append((before, quote[start:end], after))
    return quotes
