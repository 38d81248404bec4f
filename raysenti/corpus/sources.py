"""Sorting files into sources: the files that share a shape, and so share columns, a star scale and a split."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name

import pyarrow as pa

from raysenti.corpus import columns as cols
from raysenti.corpus.archives import unpacked
from raysenti.corpus.columns import FILE, LINE, ORIGIN, PROBLEM, Columns, NoTextColumn
from raysenti.corpus.file_names import are_films, partition_values, splits_by_name
from raysenti.corpus.files import File
from raysenti.corpus.options import FilmOptions, ReadOptions
from raysenti.corpus.readers import pages, text_files
from raysenti.corpus.readers.table_file import TableFile
from raysenti.corpus.schemas import conformed, merged_schema
from raysenti.corpus.store import SCHEMA as CORPUS_SCHEMA
from raysenti.errors import UserError
from raysenti.mapping import Mapper, Step, rebatched

READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited:read_delimited"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json_records:read_json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet:read_parquet"),
    ".xlsx": "spreadsheet:read_spreadsheet",
}
PAGE_SUFFIXES = (".html", ".htm")
SCHEMA_ORG_SCALE = 5
LOSABLE_SHARE = 0.05
"""A table that breaks off part-way stops the command if it is more of its source than this."""


@dataclass(frozen=True)
class Source:
    files: Sequence[File]
    schema: pa.Schema
    """The input's own columns. Batches have these, then those of `ORIGIN`."""
    columns: Columns
    read: Callable[[Sequence[File]], Iterable[pa.Table]]
    parse: Step | None = None
    """For pages, whose batches hold addresses, the step that turns those into reviews."""
    scale: int | None = None
    """What the kind of file says about its stars."""

    @property
    def name(self) -> str:
        return self.files[0].name + (f" and {len(self.files) - 1:,} like it" if self.files[1:] else "")

    @property
    def is_plain(self) -> bool:
        """Whether tags and entities are text already, so that "<b>" in a review is what its author typed."""
        return self.parse is not None or set(CORPUS_SCHEMA) <= set(self.schema)

    def carried(self) -> Source:
        """The same source, with its pages read here and sent to the workers whole."""
        return replace(self, read=lambda some: map(pages.with_contents, self.read(some))) if self.parse else self

    def map(self, step: Step, mapper: Mapper) -> Iterator[pa.Table]:
        return mapper(partial(_both, self.parse, step) if self.parse else step, self.read(self.files))


@dataclass
class Pile:
    files: list[File]
    sources: list[Source] = field(default_factory=list)
    ignored: dict[str, str] = field(default_factory=dict)
    """Files that lie among the reviews but hold none, and how that shows."""
    broken: dict[str, str] = field(default_factory=dict)

    def in_order(self) -> Iterator[Source]:
        """The sources cut into stretches that follow the order in which the files were given."""
        source_of = {file.uri: number for number, source in enumerate(self.sources) for file in source.files}
        readable = (file for file in self.files if file.uri in source_of)
        for number, files in groupby(readable, lambda file: source_of[file.uri]):
            yield replace(self.sources[number], files=list(files))


def sort_files(files: Sequence[File], options: ReadOptions, scratch: Path) -> Pile:
    pile, page_files, texts, loose_texts = Pile(unpacked(files, scratch)), [], [], []
    shapes: defaultdict[frozenset[str], dict[File, TableFile]] = defaultdict(dict)
    for file in pile.files:
        if file.suffix in PAGE_SUFFIXES:
            page_files.append(file)
        elif file.suffix == ".txt" and not file.named and text_files.in_class_folder(file):
            texts.append(file)
        elif file.named or not text_files.lists_films(file):
            try:
                table = _open(file, options)
                shapes[_shape(table, file, options)][file] = table
            except UserError as error:
                if file.named:
                    raise UserError(f"{file.name}: {error}") from None
                is_other = isinstance(error, NoTextColumn) or file.suffix == ".txt"
                (pile.ignored if is_other else pile.broken)[file.name] = str(error)
                loose_texts += [file] * (file.suffix == ".txt")

    splits = splits_by_name([file for members in shapes.values() for file in members])
    pile.sources = [_table_source(members, splits, options) for members in shapes.values()]
    if page_files:
        pile.sources.append(_page_source(page_files, options))
    if texts := texts or (loose_texts if not pile.sources else []):
        pile.sources.append(_text_source(texts, options))
        for file in texts:
            pile.ignored.pop(file.name, None)
    if not pile.sources:
        reasons = [f"{name}: {reason}" for name, reason in (pile.broken | pile.ignored).items()]
        raise UserError(f"No file could be read. {reasons[0] if reasons else 'The archive is empty.'}")
    return pile


def _open(file: File, options: ReadOptions) -> TableFile:
    if file.suffix not in READERS:
        known = ", ".join([*READERS, *PAGE_SUFFIXES])
        raise NoTextColumn(f"This kind of file is not read. Save it as one of {known}.")
    try:
        with _explained():
            return resolve_name(f"raysenti.corpus.readers.{READERS[file.suffix]}")(file, options)
    except NoTextColumn as error:
        if file.suffix == ".txt" and file.named and not options.text_col and not text_files.has_tabs(file, options):
            return text_files.read_lines(file, options)
        raise error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"It cannot be read ({error}). Check that it is whole and what its name says.") from None


def _shape(table: TableFile, file: File, options: ReadOptions) -> frozenset[str]:
    names = [*table.schema.names, *partition_values(file)]
    if not file.named and {"prediction", "confidence"} <= set(names) and any(name[:2] == "p_" for name in names):
        raise NoTextColumn("It holds earlier predictions. To read it, name it.")
    columns = cols.choose_columns(names, options)
    deciding = filter(None, [columns.text, columns.label, columns.rating, columns.group])
    return frozenset(map(cols.simplified, names if table.fixed_columns else deciding))


def _table_source(members: dict[File, TableFile], splits: dict[str, str], options: ReadOptions) -> Source:
    files = list(members)
    own = merged_schema(table.schema for table in members.values())
    from_paths = _values_from_paths(files, own, splits, options)
    schema = merged_schema([own, _text_schema(name for values in from_paths.values() for name in values)])
    full_schema, most_to_lose = pa.schema([*schema, *ORIGIN]), LOSABLE_SHARE * sum(file.size for file in files)

    def tables(some: Sequence[File]) -> Iterator[pa.Table]:
        for file in some:
            constants = {FILE: file.name, **from_paths[file]}
            try:
                with _explained():
                    yield from (conformed(batch, full_schema, constants) for batch in members[file].batches())
            except UserError as error:
                if file.named or file.size > most_to_lose:
                    raise UserError(f"{file.name}: {error}") from None
                lost = pa.table({LINE: [0], PROBLEM: [f"The rest of the file is lost. {error}"]})
                yield conformed(lost, full_schema, constants)

    columns = cols.choose_columns(schema.names, options)
    if isinstance(options, FilmOptions):
        columns = cols.with_title_as_film(columns, tables(files))
    return Source(files, schema, columns, lambda some: rebatched(tables(some)), scale=cols.export_scale(schema.names))


def _values_from_paths(
    files: list[File], own: pa.Schema, splits: dict[str, str], options: ReadOptions
) -> dict[File, dict[str, str | None]]:
    """Columns that the files lack, but that their names or folders supply."""
    values = {file: partition_values(file) for file in files}
    named = cols.choose_columns([*own.names, *values[files[0]]], ReadOptions(text_col=options.text_col))
    names_are_films = not (named.group or getattr(options, "group_col", None)) and are_films(files)
    for file in files:
        if names_are_films:
            values[file]["group"] = file.stem
        if not named.split and file.uri in splits:
            values[file]["split"] = splits[file.uri]
    return values


def _text_schema(names: Iterable[str]) -> pa.Schema:
    return pa.schema(dict.fromkeys(names, pa.large_string()))


def _page_source(files: list[File], options: ReadOptions) -> Source:
    pages.check_selectors(options.select)
    schema = pages.page_schema(options)
    return Source(
        files,
        schema,
        cols.choose_columns(schema.names, ReadOptions()),
        partial(pages.page_batches, names_are_films=are_films(files)),
        parse=partial(pages.read_pages, options=options),
        scale=None if options.select else SCHEMA_ORG_SCALE,  # IMDb's stars all say "/10"
    )


def _text_source(files: list[File], options: ReadOptions) -> Source:
    columns = cols.choose_columns(text_files.SCHEMA.names, ReadOptions())
    return Source(files, text_files.SCHEMA, columns, partial(text_files.read_text_files, options=options))


def _both(first: Step, second: Step, batch: pa.Table) -> pa.Table:
    return second(first(batch))
