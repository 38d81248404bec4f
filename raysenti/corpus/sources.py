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
from raysenti.corpus.file_names import are_films, splits_by_name
from raysenti.corpus.files import File
from raysenti.corpus.options import ReadOptions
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
                shapes[_shape(table, options)][file] = table
            except UserError as error:
                if file.named:
                    raise UserError(f"{file.name}: {error}") from None
                is_other = isinstance(error, NoTextColumn) or file.suffix == ".txt"
                (pile.ignored if is_other else pile.broken)[file.name] = str(error)
                loose_texts += [file] * (file.suffix == ".txt")

    pile.sources = [_table_source(members, options) for members in shapes.values()]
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


def _shape(table: TableFile, options: ReadOptions) -> frozenset[str]:
    roles = cols.choose_columns(table.schema.empty_table(), options).taken()
    names = (
        table.schema.names
        if table.fixed_columns
        else [roles.get(role, "") for role in ("text", "label", "rating", "group")]
    )
    return frozenset(map(cols.simplified, names))


def _table_source(members: dict[File, TableFile], options: ReadOptions) -> Source:
    files = list(members)
    schema = merged_schema(table.schema for table in members.values())
    named = cols.choose_columns(schema.empty_table(), options)
    from_names: dict[str, dict[str, str]] = {}
    if not named.group and are_films(files):
        from_names["group"] = {file.uri: file.stem for file in files}
    if not named.split and (splits := splits_by_name(files)):
        from_names["split"] = splits
    schema = merged_schema([schema, pa.schema([(name, pa.large_string()) for name in from_names])])
    full_schema = pa.schema([*schema, *ORIGIN])

    def tables(some: Sequence[File]) -> Iterator[pa.Table]:
        for file in some:
            constants = {FILE: file.name} | {name: values.get(file.uri) for name, values in from_names.items()}
            try:
                with _explained():
                    yield from (conformed(batch, full_schema, constants) for batch in members[file].batches())
            except UserError as error:
                if file.named:
                    raise UserError(f"{file.name}: {error}") from None
                yield conformed(
                    pa.table({LINE: [0], PROBLEM: [f"The rest of the file is lost. {error}"]}),
                    full_schema,
                    constants,
                )

    sample = next(rebatched(tables(files)), full_schema.empty_table())
    columns = cols.choose_columns(sample, options)
    return Source(files, schema, columns, lambda some: rebatched(tables(some)), scale=cols.export_scale(schema.names))


def _page_source(files: list[File], options: ReadOptions) -> Source:
    pages.check_selectors(options.select)
    schema = pages.page_schema(options)
    return Source(
        files,
        schema,
        cols.choose_columns(schema.empty_table(), ReadOptions()),
        partial(pages.page_batches, names_are_films=are_films(files)),
        parse=partial(pages.read_pages, options=options),
        scale=None if options.select else SCHEMA_ORG_SCALE,  # IMDb's stars all say "/10"
    )


def _text_source(files: list[File], options: ReadOptions) -> Source:
    columns = cols.choose_columns(text_files.SCHEMA.empty_table(), ReadOptions())
    return Source(files, text_files.SCHEMA, columns, partial(text_files.read_text_files, options=options))


def _both(first: Step, second: Step, batch: pa.Table) -> pa.Table:
    return second(first(batch))
