"""Saved web pages. This reader runs on the workers, which are sent the pages' addresses if they can reach those."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from raysenti.corpus.columns import FILE, LINE, ORIGIN, PROBLEM
from raysenti.corpus.files import File, read_whole
from raysenti.corpus.limits import LARGEST_PAGE
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers import embedded
from raysenti.corpus.readers.decoding import text_of
from raysenti.corpus.readers.layouts import IMDB_LAYOUTS, NEXT_JS, Fields, Layout, split_attribute, value_of
from raysenti.corpus.values import for_each_distinct
from raysenti.errors import UserError

BYTES_A_BATCH = 16 << 20
PERSONAL = ("author", "location")
_FIELDS = ("id", "text", "summary", "rating", "date", "film", "helpfulness", "helpful", "unhelpful")
_TEXT_COLUMNS = ("id", "group", "group_name", "summary", "text", "rating", "date")

_LINE_BREAK = re.compile(rb"<[bB][rR](?:\s[^<>]*|/)?>")
_BLOCK_EDGE = re.compile(rb"(?=</?(?:p|div|li|blockquote|h[1-6]|tr|td)[\s>])", re.IGNORECASE)
_IMDB_ID = re.compile(rb"/title/(tt\d+)/(?:reviews?|usercomments)\b")
_TITLE_TAIL = re.compile(r"( - User [Rr]eviews| +Reviews & Ratings)?( - IMDb)?$")


def page_schema(options: ReadOptions) -> pa.Schema:
    texts = [(name, pa.large_string()) for name in _TEXT_COLUMNS + PERSONAL * options.with_authors]
    return pa.schema([*texts, ("helpful", pa.int64()), ("votes", pa.int64())])


def page_batches(files: Sequence[File], names_are_films: bool) -> list[pa.Table]:
    batches: defaultdict[int, list[dict[str, str | None]]] = defaultdict(list)
    size = 0
    for file in files:
        film = file.stem if names_are_films else None
        batches[size // BYTES_A_BATCH].append({"uri": file.uri, "name": file.name, "film": film})
        size += file.size * (5 if file.name.endswith(".gz") else 1)
    schema = pa.schema([(name, pa.string()) for name in ("uri", "name", "film")])
    return [pa.Table.from_pylist(batch, schema) for batch in batches.values()]


def with_contents(batch: pa.Table) -> pa.Table:
    """For workers that cannot see the files."""

    def contents(uri: str) -> dict[str, bytes | str]:
        try:
            return {"bytes": read_whole(uri, LARGEST_PAGE, "a page")}
        except (UserError, OSError) as error:
            return {"problem": str(error)}

    kind = pa.struct({"bytes": pa.large_binary(), "problem": pa.string()})
    return batch.append_column("contents", pa.array(map(contents, batch["uri"].to_pylist()), kind))


def check_selectors(selectors: dict[str, str]) -> None:
    page = LexborHTMLParser("<p>")
    for name, field in selectors.items():
        try:
            page.css(f"p {split_attribute(field)[0]}")
        except SelectolaxError:
            raise UserError(f"--select {name}={field!r} is not a valid CSS selector. Check its spelling.") from None


def read_pages(batch: pa.Table, options: ReadOptions) -> pa.Table:
    """A row for each review, and one with the problem for each page that cannot be read."""
    wanted = _FIELDS + PERSONAL * options.with_authors
    cells: dict[str, list[Any]] = {name: [] for name in (*wanted, "group", "group_name", *ORIGIN.names)}
    for file in batch.to_pylist():
        try:
            fields = _read_page(_bytes_of(file), file["film"], wanted, options)
        except FileNotFoundError:
            raise UserError(f"{file['name']} is gone, or a node cannot see it. Put the pages on S3.") from None
        except (UserError, OSError) as error:
            fields = {"text": [None], PROBLEM: [str(error)]}
        count = len(fields["text"])
        found = fields | {FILE: [file["name"]] * count, LINE: range(1, count + 1)}
        for name, values in cells.items():
            values.extend(found.get(name) or [None] * count)

    columns = {
        name: pa.array(values, pa.int64() if name == LINE else pa.large_string()) for name, values in cells.items()
    }
    columns["id"] = pc.replace_substring_regex(columns["id"], r"^.*/(rw\d+).*$", r"\1")
    if options.with_authors:
        columns["location"] = pc.replace_substring_regex(columns["location"], "^from ", "")
    schema = pa.schema([*page_schema(options), *ORIGIN])
    return pa.table(columns | _votes(columns)).select(schema.names)


def _bytes_of(file: dict[str, Any]) -> bytes:
    if "contents" not in file:
        return read_whole(file["uri"], LARGEST_PAGE, "a page")
    if file["contents"]["problem"]:
        raise UserError(file["contents"]["problem"])
    return file["contents"]["bytes"]


def _read_page(saved: bytes, film_by_name: str | None, wanted: Sequence[str], options: ReadOptions) -> Fields:
    markup = text_of(saved, options.encoding, is_html=True).encode()
    # As a browser shows it: a line end in the source is a space, and <br> is a line end.
    markup = (re.sub(b"\r\n?", b" ", markup) if b"\r" in markup else markup).replace(b"\n", b" ")
    markup = _LINE_BREAK.sub(b"\n", _BLOCK_EDGE.sub(b"\n", markup) if options.select else markup)
    page = LexborHTMLParser(markup)

    fields = _selected(page, options.select, wanted) if options.select else {}
    fields = fields or _imdb_reviews(page, markup, wanted) or embedded.schema_org_reviews(page)
    if not fields:
        if _says_it_has_no_reviews(page):
            return {"text": []}
        raise UserError("No layout of reviews was recognised. For a site other than IMDb, give --select.")

    count = len(fields["text"])
    imdb_id = _imdb_id(page, markup)
    films = fields.get("film") or [None] * count
    fields["group"] = [imdb_id or film or film_by_name for film in films]
    title = _title(page) if imdb_id else film_by_name
    fields["group_name"] = [film or title for film in films]
    if imdb_id and b"<body" in markup and markup.rfind(b"</body>") < 0 and b"</html>" not in markup:
        fields[PROBLEM] = [*[None] * (count - 1), "The page is cut short here. Download it again."]
    return fields


def _selected(page: LexborHTMLParser, selectors: dict[str, str], wanted: Sequence[str]) -> Fields:
    fields = Layout(selectors["review"], selectors).read(page, wanted)
    if not any(fields.get("text", [])):
        return {}
    if "film" in selectors and not any(fields["film"]):  # it is named once, above the reviews
        selector, attribute = split_attribute(selectors["film"])
        if node := page.css_first(selector):
            fields["film"] = [value_of(node, attribute)] * len(fields["text"])
    return fields


def _imdb_reviews(page: LexborHTMLParser, markup: bytes, wanted: Sequence[str]) -> Fields:
    for layout in IMDB_LAYOUTS:
        if layout.mark.encode() in markup and (fields := layout.read(page, wanted)):
            if layout is NEXT_JS:
                _fill_in_spoilers(fields, embedded.next_data_reviews(page))
            return fields if any(fields["text"]) else {}
    return embedded.next_data_reviews(page)


def _fill_in_spoilers(shown: Fields, data: Fields) -> None:
    """A spoiler's text is not on the page until it is clicked."""
    texts = dict(zip(data.get("id", []), data.get("text", []), strict=True))
    for number, link in enumerate(shown["id"]):
        if not shown["text"][number] and (found := re.search(r"rw\d+", link or "")):
            shown["text"][number] = texts.get(found[0])


def _says_it_has_no_reviews(page: LexborHTMLParser) -> bool:
    count = page.css_first("div.lister > .header span")
    return (
        (count is not None and count.text().strip() == "0 Reviews")
        or (page.css_first("#tn15content") is not None and not page.css("#tn15content .yn, #tn15content h2"))
        or embedded.next_data_counts_no_review(page)
    )


def _imdb_id(page: LexborHTMLParser, markup: bytes) -> str | None:
    own_address = page.head and page.head.css_first('link[rel="canonical"]')
    found = _IMDB_ID.search((own_address.attributes.get("href") or "").encode() if own_address else markup)
    return found[1].decode() if found else None


def _title(page: LexborHTMLParser) -> str | None:
    node = page.head and page.head.css_first("title")
    if not node:
        return None
    title = _TITLE_TAIL.sub("", node.text().strip(), count=1)
    half = title[: len(title) // 2 - 1]
    return half if title == f"{half} - {half}" else title


def _votes(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    def count(field: str, pattern: str) -> pa.Array:
        digits = pc.struct_field(pc.extract_regex(pc.replace_substring(columns[field], ",", ""), pattern), 0)
        return digits.cast(pa.int64())

    def abbreviated(field: str) -> pa.Array:
        return for_each_distinct(pa.chunked_array([columns[field]]), _thousands, pa.int64())

    helpful = abbreviated("helpful")
    return {
        "helpful": pc.coalesce(count("helpfulness", r"(?P<n>\d{1,9}) (?:out )?of \d"), helpful),
        "votes": pc.coalesce(
            count("helpfulness", r"\d (?:out )?of (?P<n>\d{1,9})"), pc.add(helpful, abbreviated("unhelpful"))
        ),
    }


def _thousands(cell: str | None) -> int | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d)?)(K?)", (cell or "").replace(",", ""))
    return round(float(found[1]) * (1000 if found[2] else 1)) if found else None
