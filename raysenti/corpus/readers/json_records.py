"""JSON Lines, or one JSON document that holds a list of reviews, whatever the file's suffix says."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from raysenti.corpus.columns import NAMES, NoTextColumn, header_likeness, simplified
from raysenti.corpus.files import File, open_bytes, read_whole
from raysenti.corpus.limits import LARGEST_DOCUMENT
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers.decoding import encoding_of, lines_of, text_of
from raysenti.corpus.readers.table_file import Record, TableFile, tables_of
from raysenti.corpus.values import JSON_TEXT, LABEL_WORDS, SPLIT_WORDS, to_json
from raysenti.errors import UserError

_LINES_OF_OBJECTS = re.compile(rb"\}[ \t]*[\r\n]\s*\{")
_FILM_KEYS = {simplified(name): name for name in NAMES["group"].split()} | dict.fromkeys(["title", "name"], "film")
_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")
_TYPES: list[tuple[set[type], pa.DataType]] = [
    ({bool}, pa.bool_()),
    ({int}, pa.int64()),
    ({int, float}, pa.float64()),
    ({list, dict}, JSON_TEXT),
]

Objects = Iterator[tuple[int, Any]]
"""Values with their line, or with their place in a list. A line that is not JSON gives its error."""


def read_json(file: File, options: ReadOptions) -> TableFile:
    objects = _objects_of(file, options)
    schema = _schema(objects())
    if not schema:
        raise NoTextColumn("It holds no reviews. Write one object a line, or a list of objects.")
    as_text = {field.name: field.type in (pa.large_string(), JSON_TEXT) for field in schema}

    def records() -> Iterator[Record]:
        for line, found in objects():
            if isinstance(found, dict):
                yield (
                    line,
                    [_text(found.get(key)) if text else found.get(key) for key, text in as_text.items()],
                    None,
                )
            else:
                yield line, [None] * len(schema), f"not a JSON object ({str(found)[:100]})"

    return TableFile(schema, lambda: tables_of(records(), schema), fixed_columns=False)


def _objects_of(file: File, options: ReadOptions) -> Callable[[], Objects]:
    with open_bytes(file.uri) as stream:
        start = stream.read(4 << 20).replace(b"\0", b"")
    if _LINES_OF_OBJECTS.search(start):  # in one document, a comma would stand between them
        encoding = encoding_of(file.uri, options.encoding)
        return lambda: _unnested(_each_line(file, encoding), options)
    return lambda: _unnested(enumerate(_listed(file, options), 1), options)


def _each_line(file: File, encoding: str) -> Objects:
    for number, line in enumerate(lines_of(file.uri, encoding), 1):
        if not line.isspace():
            try:
                yield number, json.loads(line.rstrip().removesuffix(","), strict=False)
            except (ValueError, RecursionError) as error:
                yield number, error


def _listed(file: File, options: ReadOptions) -> list[Any]:
    data = read_whole(file.uri, LARGEST_DOCUMENT, "one JSON document, unlike JSON Lines,")
    try:
        document = json.loads(text_of(data, options.encoding), strict=False)
    except (ValueError, RecursionError) as error:
        raise UserError(f"It is not valid JSON: {error}. Mend it there, or export it again.") from None
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    if any(map(_holds_objects, document.values())):
        return [document]
    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):  # pandas: {"text": {"0": ...}, ...}
        return [{key: column.get(row) for key, column in document.items()} for row in values[0]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document] if _has_text(document, options) else []


def _unnested(objects: Objects, options: ReadOptions) -> Objects:
    for line, found in objects:
        yield from ((line, review) for review in _reviews_in(found, {}, options))


def _reviews_in(found: Any, shared: dict[str, Any], options: ReadOptions) -> Iterator[Any]:
    """An object is a review, unless it has no text of its own and holds reviews: a film's, or a split's."""
    nests = {key: value for key, value in found.items() if _holds_objects(value)} if isinstance(found, dict) else {}
    nests = {key: value for key, value in nests.items() if _holds_reviews(value, options)}
    if not nests or _has_text(found, options):
        yield shared | found if shared and isinstance(found, dict) else found
        return
    shared = shared | {_FILM_KEYS[simplified(key)]: found[key] for key in found if simplified(key) in _FILM_KEYS}
    for key, value in nests.items():
        role = "split" if key.lower() in SPLIT_WORDS else "label" if key.lower() in LABEL_WORDS else "group"
        for inner in value if isinstance(value, list) else [value]:
            yield from _reviews_in(inner, ({role: key} if len(nests) > 1 else {}) | shared, options)


def _holds_objects(value: Any) -> bool:
    if type(value) is dict:
        return any(map(_holds_objects, value.values()))
    return type(value) is list and bool(value) and type(value[0]) is dict


def _holds_reviews(value: Any, options: ReadOptions) -> bool:
    first = value[0] if isinstance(value, list) else value
    inner = filter(_holds_objects, first.values())
    return bool(header_likeness(first, options)) or any(_holds_reviews(each, options) for each in inner)


def _has_text(found: dict[str, Any], options: ReadOptions) -> bool:
    return bool(header_likeness([key for key, value in found.items() if isinstance(value, str)], options))


def _schema(objects: Objects) -> pa.Schema:
    """Numbers and truth values keep their type where a key has no other. All else is text."""
    seen: defaultdict[str, set[type]] = defaultdict(set)
    for _, found in objects:
        if isinstance(found, dict):
            for key, value in found.items():
                seen[key].add(str if type(value) is int and abs(value) > 2**53 else type(value))
    return pa.schema({key: _arrow_type(types - {type(None)}) for key, types in seen.items()})


def _arrow_type(types: set[type]) -> pa.DataType:
    return next((kind for allowed, kind in _TYPES if types and types <= allowed), pa.large_string())


def _text(value: Any) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else to_json(value)
    return text if text.isascii() else _HALF_AN_EMOJI.sub("\ufffd", text)
