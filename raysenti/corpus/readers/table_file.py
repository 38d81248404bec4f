"""What every reader of tables returns, and the shapes that several of them share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa

from raysenti.corpus.columns import LINE, PROBLEM, header_likeness, no_text_column
from raysenti.corpus.options import ReadOptions
from raysenti.errors import UserError
from raysenti.mapping import BATCH_ROWS

HEADER_WITHIN_ROWS = 30

Record = tuple[int, Sequence[Any], str | None]
"""The line where a row begins, a value for each column, and what is wrong with it if anything."""
Row = tuple[int, list[str]]
"""A line number and the cells of a grid, which may be a title, the header or a review."""


@dataclass(frozen=True)
class TableFile:
    schema: pa.Schema
    batches: Callable[[], Iterator[pa.Table]]
    """The schema's columns, then the line and the problem."""
    fixed_columns: bool = True
    """False where each row names its own, so that files of one source may differ in the rarer ones."""


def tables_of(records: Iterable[Record], schema: pa.Schema) -> Iterator[pa.Table]:
    """If reading fails, the rows before that point are still given."""

    def table(batch: list[Record]) -> pa.Table:
        lines, rows, problems = zip(*batch, strict=True)
        columns = [pa.array(cells, kind) for cells, kind in zip(zip(*rows, strict=True), schema.types, strict=True)]
        origin = [pa.array(lines, pa.int64()), pa.array(problems, pa.large_string())]
        return pa.table(columns + origin, names=[*schema.names, LINE, PROBLEM])

    batch: list[Record] = []
    try:
        for record in records:
            batch.append(record)
            if len(batch) == BATCH_ROWS:
                yield table(batch)
                batch = []
    except UserError, OSError:
        yield from [table(batch)] if batch else []
        raise
    yield from [table(batch)] if batch else []


def find_header(rows: Iterable[Row], options: ReadOptions) -> Row:
    """The row that looks most like one. Titles and export details above it are passed over."""
    top = [row for row in islice(rows, HEADER_WITHIN_ROWS) if any(map(str.strip, row[1]))]
    if not top:
        raise UserError("It is empty. Export it again.")
    candidates = [top[0], *(row for place, row in enumerate(top) if _starts_a_table(top, place))]
    header = max(candidates, key=lambda row: header_likeness(row[1], options))
    if not header_likeness(header[1], options):
        raise no_text_column(max(top, key=lambda row: sum(map(bool, row[1])))[1], options)
    return header


def _starts_a_table(top: list[Row], place: int) -> bool:
    """So that a review with a word such as "comment" in it is not taken for a header, losing those above it."""
    line, cells = top[place]
    below = [len(row) >= len(cells) for _, row in top[place + 1 :]]
    is_set_apart = len(cells) > 1 or top[place - 1][0] < line - 1
    return is_set_apart and sum(below) * 2 > len(below)


def grid_file(rows: Callable[[], Iterator[Row]], header: Row) -> TableFile:
    """A table of text from the rows below a header."""
    header_line, titles = header
    while not titles[-1].strip():
        titles = titles[:-1]
    schema = pa.schema([(name, pa.large_string()) for name in _distinct(titles)])
    width = len(titles)

    def records() -> Iterator[Record]:
        blank_lines: list[int] = []
        for line, cells in rows():
            if line <= header_line or (width > 1 and cells[:width] == titles):
                continue
            if not any(map(str.strip, cells)) and (width > 1 or cells != [""]):
                # With one column, a blank line between reviews is an empty review. Otherwise it is spacing.
                blank_lines += [line] * (width == 1)
                continue
            yield from ((blank, [""], None) for blank in blank_lines)
            blank_lines.clear()
            too_wide = len(cells) > width and any(map(str.strip, cells[width:]))
            problem = f"{len(cells)} cells under {width} column names: a separator may lack its quotes"
            yield line, (cells + [None] * (width - len(cells)))[:width], problem if too_wide else None

    return TableFile(schema, lambda: tables_of(records(), schema))


def _distinct(titles: list[str]) -> list[str]:
    names: list[str] = []
    for number, title in enumerate(titles, 1):
        name = title.strip() or f"column_{number}"
        names.append(f"{name}_{number}" if name in names else name)
    return names
