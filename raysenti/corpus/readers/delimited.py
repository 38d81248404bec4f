"""CSV and TSV, with whichever separator and quoting they were saved."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from raysenti.corpus.columns import header_likeness, no_text_column
from raysenti.corpus.files import File
from raysenti.corpus.limits import LONGEST_LINE
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers.decoding import encoding_of, lines_of
from raysenti.corpus.readers.table_file import HEADER_WITHIN_ROWS, Row, TableFile, find_header, grid_file
from raysenti.errors import UserError

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"
SAMPLE_LINES = 10_000

Dialect = dict[str, Any]
STANDARD: Dialect = {}
BACKSLASHES: Dialect = {"escapechar": "\\", "doublequote": False}
UNQUOTED: Dialect = {"quoting": csv.QUOTE_NONE}


def read_delimited(file: File, options: ReadOptions) -> TableFile:
    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    encoding = encoding_of(file.uri, options.encoding)
    sample = list(islice(lines_of(file.uri, encoding), SAMPLE_LINES))
    separator, (header_line, titles) = _find_separator(sample, options)
    if file.suffix == ".txt" and separator != "\t" and _is_prose(sample, separator, (header_line, titles), options):
        raise no_text_column([sample[0].strip()], options)
    dialect = {
        "delimiter": separator if len(titles) > 1 else NO_SEPARATOR,
        "skipinitialspace": sample[header_line - 1].count(f"{separator} ") == len(titles) - 1 > 0,
    }
    dialect |= _find_quoting(sample[header_line:], dialect, len(titles), whole=len(sample) < SAMPLE_LINES)

    def rows() -> Iterator[Row]:
        return _rows(islice(lines_of(file.uri, encoding), header_line, None), dialect, header_line)

    return grid_file(rows, (header_line, titles))


def _find_separator(lines: list[str], options: ReadOptions) -> tuple[str, Row]:
    headers, errors = {}, []
    for separator in SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, cells) for cells in islice(reader, HEADER_WITHIN_ROWS)]
        try:
            headers[separator] = find_header(rows, options)
        except UserError as error:
            errors.append((len(rows[0][1]) if rows else 0, error))
    if not headers:
        raise max(errors, key=lambda found: found[0])[1]
    return max(headers.items(), key=lambda found: (header_likeness(found[1][1], options), len(found[1][1])))


def _is_prose(lines: list[str], separator: str, header: Row, options: ReadOptions) -> bool:
    """A sentence with commas may hold a word such as "message", but rows of its width do not follow it."""
    line, titles = header
    if any(map(str.strip, lines[: line - 1])):
        return True
    if f"{separator} " not in lines[line - 1] or header_likeness(titles, options) == len(titles):
        return False
    below = filter(None, csv.reader(lines[line:], delimiter=separator, skipinitialspace=True))
    return set(map(len, islice(below, HEADER_WITHIN_ROWS))) != {len(titles)}


def _find_quoting(lines: list[str], dialect: Dialect, width: int, whole: bool) -> Dialect:
    """Standard quoting unless it fails, or would merge lines that are each a full row of a TSV file."""

    def rows_under(quoting: Dialect) -> list[list[str]] | None:
        reader = csv.reader(lines, strict=True, **dialect, **quoting)
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(filter(None, reader))
            return rows
        return rows if not whole and reader.line_num == len(lines) else None  # the sample may end inside quotes

    def fits(rows: list[list[str]] | None) -> bool:
        return rows is not None and all(len(row) == width or not "".join(row).strip() for row in rows)

    standard = rows_under(STANDARD)
    if dialect["delimiter"] == "\t" and fits(bare := rows_under(UNQUOTED)):
        if standard is not None and len(standard) < len(bare or []):
            return UNQUOTED
        if standard is not None and not any(cell.startswith('"') for row in bare or [] for cell in row):
            # No cell is quoted, but some hold quotes: whatever wrote this does not quote.
            return UNQUOTED if any('"' in line for line in lines) else STANDARD
    if standard is not None:
        return STANDARD
    escapes = any('\\"' in line for line in lines)
    others = [BACKSLASHES, UNQUOTED] if escapes else [UNQUOTED]
    return next((quoting for quoting in others if fits(rows_under(quoting))), STANDARD)


def _rows(lines: Iterable[str], dialect: Dialect, lines_before: int) -> Iterator[Row]:
    if "escapechar" in dialect:  # these files escape quotes alone, and a backslash in the text is to stay
        lines = (line.replace("\\", "\\\\").replace('\\\\"', '\\"') for line in lines)
    reader = csv.reader(lines, strict=True, **dialect)
    line = lines_before + 1
    try:
        for cells in reader:
            yield line, cells
            line = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"The row at line {line} has a stray or unclosed quote ({error}). "
            'Put the cell in quotes, and write each quote inside it twice ("").'
        ) from None
