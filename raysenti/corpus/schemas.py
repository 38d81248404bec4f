"""Putting tables with different columns under one schema."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from raysenti.corpus.columns import simplified
from raysenti.corpus.values import as_text


def merged_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column once, under its first spelling. One that comes in several types becomes text."""
    types: dict[str, pa.DataType] = {}
    for schema in schemas:
        for name, kind in zip(_respelled(schema.names, list(types)), schema.types, strict=True):
            kind = kind.value_type if pa.types.is_dictionary(kind) else kind
            types[name] = kind if types.get(name, kind) == kind else pa.large_string()
    return pa.schema(types)


def conformed(table: pa.Table, schema: pa.Schema, constants: Mapping[str, str | None] | None = None) -> pa.Table:
    """Columns that the table lacks take their constant, or else are null."""
    own = dict(zip(_respelled(table.column_names, schema.names), table.columns, strict=True))

    def column(name: str, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
        if name not in own:
            constant = (constants or {}).get(name)
            return pa.nulls(len(table), kind) if constant is None else pa.repeat(pa.scalar(constant, kind), len(table))
        if own[name].type == kind:
            return own[name]
        return as_text(own[name]) if kind == pa.large_string() else own[name].cast(kind)

    return pa.table([column(field.name, field.type) for field in schema], schema=schema)


def side_by_side(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table(left.columns + right.columns, names=left.column_names + right.column_names)


def _respelled(names: list[str], known: list[str]) -> list[str]:
    if set(known).issuperset(names):
        return names
    free = {simplified(name): name for name in known if name not in names and not name.startswith("_")}
    return [name if name in known else free.pop(simplified(name), name) for name in names]
