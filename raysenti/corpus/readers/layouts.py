"""Where a page keeps each part of a review, as CSS selectors: IMDb's three layouts, or a user's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from selectolax.lexbor import LexborHTMLParser, LexborNode

Fields = dict[str, list[str | None]]
"""For each field, its text in every review of a page."""


@dataclass(frozen=True)
class Layout:
    review: str
    fields: dict[str, str]
    """Selectors within a review, or after it with "+". A closing "@name" reads that attribute."""
    mark: str = ""
    """Markup that every such page has, to spare the other pages a query."""

    def read(self, page: LexborHTMLParser, wanted: Iterable[str]) -> Fields:
        reviews = dict(zip(dict.fromkeys(node.mem_id for node in page.css(self.review)), count()))
        if not reviews:
            return {}
        return {name: self._field(page, self.fields[name], reviews) for name in wanted if name in self.fields}

    def _field(self, page: LexborHTMLParser, field: str, reviews: dict[int, int]) -> list[str | None]:
        """One query a page is far quicker than one a review. Each find then looks for its own review."""
        selector, attribute = split_attribute(field)
        follows = selector.startswith("+")
        values: list[str | None] = [None] * len(reviews)
        for node in page.css(f"{self.review} {selector}" if selector[:1] in ">+" else selector):
            owner: LexborNode | None = node
            while owner is not None and (number := reviews.get(owner.mem_id)) is None:
                owner = owner.prev if follows else owner.parent
            if owner is None or number is None:
                continue
            if values[number] is None:
                values[number] = value_of(node, attribute)
            elif field == self.fields["text"]:  # a review in several paragraphs
                values[number] = f"{values[number]}\n{value_of(node, attribute)}"
        return values


def split_attribute(field: str) -> tuple[str, str | None]:
    selector, at, attribute = field.rpartition("@")
    return (selector.strip(), attribute) if at and "]" not in attribute else (field.strip(), None)


def value_of(node: LexborNode, attribute: str | None) -> str | None:
    return node.attributes.get(attribute) if attribute else node.text().strip()


CLASSIC = Layout(
    mark="tn15content",
    review="#tn15content > div:has(> h2)",
    fields={
        "text": "+ p",
        "summary": "> h2",
        "rating": '> img[alt$="/10"] @alt',
        "date": "> small:last-of-type",
        "helpfulness": "> small:first-child",
        "author": "> b + a",
        "location": "> a + small",
    },
)
LISTER = Layout(
    mark="imdb-user-review",
    review="div.imdb-user-review",
    fields={
        "id": "@data-review-id",
        "text": "div.text",
        "summary": ".title",
        "rating": "span.rating-other-user-rating",
        "date": "span.review-date",
        "helpfulness": "div.actions",
        "author": "span.display-name-link",
    },
)
NEXT_JS = Layout(
    mark="user-review-item",
    review="article.user-review-item",
    fields={
        "id": 'a[href*="/review/rw"] @href',
        "text": ".ipc-html-content-inner-div",
        "summary": '[data-testid="review-summary"]',
        "rating": ".review-rating",
        "date": ".review-date",
        "helpful": ".ipc-voting__label__count--up",
        "unhelpful": ".ipc-voting__label__count--down",
        "author": '[data-testid="author-link"]',
    },
)
IMDB_LAYOUTS = [CLASSIC, LISTER, NEXT_JS]
