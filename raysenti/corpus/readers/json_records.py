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
from raysenti.corpus.values import to_json
from raysenti.errors import UserError

_LINES_OF_OBJECTS = re.compile(rb"\}[ \t]*[\r\n]\s*\{")
_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")
_TYPES: list[tuple[set[type], pa.DataType]] = [({bool}, pa.bool_()), ({int}, pa.int64()), ({int, float}, pa.float64())]

Objects = Iterator[tuple[int, Any]]
"""Values with their line, or with their place in a list. A line that is not JSON gives its error."""


def read_json(file: File, options: ReadOptions) -> TableFile:
    objects = _objects_of(file, options)
    schema = _schema(objects())
    if not schema:
        raise NoTextColumn("It holds no reviews. Write one object a line, or a list of objects.")
    as_text = {field.name: field.type == pa.large_string() for field in schema}

    def records() -> Iterator[Record]:
        for line, found in objects():
            if isinstance(found, dict):
                yield (
                    line,
                    [_text(found.get(key)) if text else found.get(key) for key, text in as_text.items()],
                    None,
                )
            else:
                yield line, [None] * len(schema), f"not a JSON object ({str(found)[:60]})"

    return TableFile(schema, lambda: tables_of(records(), schema), fixed_columns=False)


def _objects_of(file: File, options: ReadOptions) -> Callable[[], Objects]:
    with open_bytes(file.uri) as stream:
        start = stream.read(4 << 20).replace(b"\0", b"")
    if _LINES_OF_OBJECTS.search(start):  # in one document, a comma would stand between them
        encoding = encoding_of(file.uri, options.encoding)
        return lambda: _each_line(file, encoding)
    return lambda: enumerate(_listed(file, options), 1)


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
    for key, value in document.items():  # {"film": ..., "reviews": [{...}, ...]}
        if isinstance(value, list) and value and isinstance(value[0], dict) and header_likeness(value[0], options):
            shared = {name: document[name] for name in document if name != key and _is_about_the_film(name)}
            return [shared | review if isinstance(review, dict) else review for review in value]
    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):  # pandas: {"text": {"0": ...}, ...}
        return [{key: column.get(row) for key, column in document.items()} for row in values[0]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    texts = [key for key, value in document.items() if isinstance(value, str)]
    return [document] if header_likeness(texts, options) else []


def _is_about_the_film(key: str) -> bool:
    return simplified(key) in map(simplified, NAMES["group"].split())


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
