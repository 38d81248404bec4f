"""Predictions to a file, a batch at a time."""

import codecs
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from raysenti.corpus.values import JSON_TEXT, as_text, to_json
from raysenti.errors import unknown

Writer = Callable[[Iterable[pa.Table], pa.Schema, Path], None]


def writer_for(file: Path) -> Writer:
    if file.suffix.lower() not in WRITERS:
        raise unknown("kind of output file", file.name, WRITERS)
    return WRITERS[file.suffix.lower()]


def write_csv(tables: Iterable[pa.Table], schema: pa.Schema, file: Path) -> None:
    with file.open("wb") as stream:
        stream.write(codecs.BOM_UTF8)  # without it, Excel garbles every accent
        with pa.csv.CSVWriter(stream, _for_spreadsheets(schema.empty_table()).schema) as writer:
            for table in tables:
                # For a batch without rows, Arrow 27 writes out whatever its buffer happens to hold.
                for batch in filter(len, _for_spreadsheets(table).to_batches()):
                    writer.write_batch(batch)


def write_parquet(tables: Iterable[pa.Table], schema: pa.Schema, file: Path) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for table in tables:
            writer.write_table(table)


def write_json_lines(tables: Iterable[pa.Table], schema: pa.Schema, file: Path) -> None:
    with file.open("w", encoding="utf-8") as stream:
        for table in tables:
            stream.writelines(to_json(row) + "\n" for row in json_rows(table))


def json_rows(table: pa.Table) -> list[dict[str, object]]:
    rows = pa.table(list(map(_finite, table.columns)), names=table.column_names).to_pylist()
    for name in (field.name for field in table.schema if field.type == JSON_TEXT):
        for row in rows:
            row[name] = row[name] and json.loads(row[name])
    return rows


def _finite(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """JSON has no NaN."""
    return pc.if_else(pc.is_finite(column), column, None) if pa.types.is_floating(column.type) else column


def _spelled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return as_text(column)
    except pa.ArrowException:  # bytes that are no text
        cells = [cell.hex() if isinstance(cell, bytes) else cell and str(cell) for cell in column.to_pylist()]
        return pa.chunked_array([cells], pa.large_string())


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = [column if pa.types.is_primitive(column.type) else _inert(_spelled(column)) for column in table.columns]
    return pa.table(columns, names=_inert(pa.array(table.column_names)).to_pylist())


def _inert(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """An apostrophe keeps a spreadsheet from running a cell as a formula. Plain numbers need none."""
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, r"^\s*[=+\-@]"),
        pc.match_substring_regex(cells, r"^[+-][0-9]*[.,]?[0-9]+$"),
    )
    if not pc.any(is_formula).as_py():
        return cells
    return pc.if_else(is_formula, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


WRITERS: dict[str, Writer] = {".csv": write_csv, ".parquet": write_parquet, ".jsonl": write_json_lines}
