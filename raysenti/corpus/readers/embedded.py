"""Reviews that a page carries as JSON: schema.org's JSON-LD, and the data behind IMDb's Next.js pages."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from selectolax.lexbor import LexborHTMLParser

from raysenti.corpus.readers.layouts import Fields
from raysenti.storage import Json
from raysenti.text.markup import plain_text


def schema_org_reviews(page: LexborHTMLParser) -> Fields:
    reviews = []
    for found, parent in _objects(page, 'script[type="application/ld+json"]'):
        text = found.get("reviewBody", found.get("description"))
        if "Review" in str(found.get("@type")) and (text is not None or "reviewRating" in found):
            rating, item = _object(found.get("reviewRating")), _object(found.get("itemReviewed") or parent)
            stars, best = rating.get("ratingValue"), rating.get("bestRating")
            reviews.append(
                {
                    "text": text,
                    "summary": found.get("headline", found.get("name")),
                    "rating": f"{stars}/{best}" if best and stars is not None else stars,
                    "date": found.get("datePublished", found.get("dateCreated")),
                    "film": item.get("name"),
                    "author": _object(found.get("author")).get("name"),
                }
            )
    return _fields(reviews)


def next_data_reviews(page: LexborHTMLParser) -> Fields:
    return _fields(
        [
            {
                "id": found["reviewId"],
                "text": found["reviewText"],
                "summary": found.get("reviewSummary"),
                "rating": found.get("authorRating") and f"{found['authorRating']}/10",
                "date": found.get("submissionDate"),
                "helpful": _object(found.get("helpfulnessVotes")).get("upVotes"),
                "unhelpful": _object(found.get("helpfulnessVotes")).get("downVotes"),
                "author": _object(found.get("author")).get("nickName"),
            }
            for found, _ in _objects(page, "script#__NEXT_DATA__")
            if {"reviewId", "reviewText"} <= found.keys()
        ]
    )


def next_data_counts_no_review(page: LexborHTMLParser) -> bool:
    return any(found.get("reviewCount") == 0 for found, _ in _objects(page, "script#__NEXT_DATA__"))


def _objects(page: LexborHTMLParser, scripts: str) -> Iterator[tuple[Json, Json]]:
    """Every object in these scripts, with the object around it."""

    def walk(value: Any, parent: Json) -> Iterator[tuple[Json, Json]]:
        if isinstance(value, dict):
            yield value, parent
            value, parent = list(value.values()), value
        if isinstance(value, list):
            for child in value:
                yield from walk(child, parent)

    for script in page.css(scripts):
        try:
            yield from walk(json.loads(script.text(), strict=False), {})
        except ValueError, RecursionError:
            continue  # pages carry unrelated scripts that are broken; one left without reviews is reported


def _object(value: Any) -> Json:
    """JSON-LD allows a list of one, or a bare name, wherever it allows an object."""
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, dict) else {"name": value}


def _fields(reviews: list[Json]) -> Fields:
    def column(name: str) -> list[str | None]:
        cells = [None if review[name] is None else str(review[name]) for review in reviews]
        whole = [cell and cell.encode(errors="replace").decode() for cell in cells]  # half an emoji is no UTF-8
        return [cell or None for cell in plain_text(pa.array(whole, pa.large_string())).to_pylist()]

    return {name: column(name) for name in reviews[0]} if reviews else {}
