"""Label reviews: a row out for each row in, in the same order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.columns import FILE, LINE, ORIGIN, PROBLEM, Columns, simplified
from raysenti.corpus.files import Sources, identity
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.reviews import cleaner, texts_of
from raysenti.corpus.schemas import conformed, merged_schema, side_by_side
from raysenti.corpus.sources import Pile, sort_files
from raysenti.errors import UserError, validated
from raysenti.location import Location, PathLike
from raysenti.mapping import Mapper, Step
from raysenti.progress import counted, say
from raysenti.runs.run import Run
from raysenti.runs.writers import json_rows, writer_for
from raysenti.storage import Json
from raysenti.workflows.data import input_files
from raysenti.workflows.loading import run_folder, run_identity
from raysenti.workflows.output_file import OutputFile
from raysenti.workflows.placement import has_many_pages, placed, within_reach
from raysenti.workflows.scoring import scoring_mapper
from raysenti.workspace import replacing


def predict(
    model: PathLike,
    sources: Sources,
    out: PathLike | None = None,
    *,
    explain: bool = False,
    exact: bool = False,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Write predictions to `out`, or without it return them. The options are those of `ReadOptions`."""
    chosen, path = validated(ReadOptions, options), Location.of(out) if out else None
    write = writer_for(Path(path.name)) if path else None
    files, folder = input_files(sources, path), run_folder(model)
    run = Run.load(folder, exact)
    if path:
        request: Json = {"run": run_identity(folder), "input": identity(files), "exact": exact}
        request |= {"explain": explain} | chosen.model_dump()
        output = OutputFile(path, request)
        if report := output.done_already(overwrite):
            say(f"{path} already holds these predictions.")
            return report

    with placed(ray, address) as placement:
        pile = sort_files(files, chosen, placement.scratch)
        size = sum(file.size for file in files) * (run.model.breadth if explain else 1)
        mapper = scoring_mapper(run, size, has_many_pages(pile), placement)
        pile = within_reach(pile, placement)
        tally = Tally(pile, run.labels)
        schema = _output_schema(pile, run.schema(explain))
        tables = tally.checked(counted(_answered(pile, run, explain, schema, mapper), "Predicting"))
        if write is None:
            rows = [row for table in tables for row in json_rows(table)]
            read = {simplified(source.columns.text) for source in pile.sources}
            texts = [name for name in schema.names if simplified(name) in read]
            return {"model": run.name, **tally.report(), "text_columns": texts, "predictions": rows}
        with replacing(output.path) as partial_file:
            write(tables, schema, partial_file)
    return output.record({"model": run.name, **tally.report(), "out": str(path)})


class Tally:
    """Counts what passes, and stops at a row that cannot be given its answer."""

    def __init__(self, pile: Pile, labels: Sequence[str]) -> None:
        self.pages = {file.name for source in pile.sources if source.parse for file in source.files}
        self.counts = Counter(dict.fromkeys(labels, 0))
        self.unreadable = dict(pile.broken)
        self.ignored = pile.ignored

    def checked(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for table in tables:
            for row in table.filter(pc.field(PROBLEM).is_valid()).select(ORIGIN.names).to_pylist():
                if row[FILE] not in self.pages:
                    raise UserError(f"{row[FILE]}, line {row[LINE]}: {row[PROBLEM]}. Mend that row.")
                self.unreadable[row[FILE]] = row[PROBLEM]
            readable = table.filter(pc.field(PROBLEM).is_null()) if self.unreadable else table
            self.counts.update(readable["prediction"].to_pylist())
            yield readable.drop_columns(ORIGIN.names)
        if self.unreadable and not self.counts.total():
            raise UserError("No review could be read. {}: {}".format(*next(iter(self.unreadable.items()))))

    def report(self) -> Json:
        return {
            "rows": self.counts.total(),
            "labels": dict(self.counts),
            "unreadable": self.unreadable,
            "ignored_files": len(self.ignored),
        }


def _output_schema(pile: Pile, answers: pa.Schema) -> pa.Schema:
    """An input column with the name of one of ours, from an earlier prediction say, is kept under another."""
    inputs = merged_schema(source.schema for source in pile.sources)
    taken = set(answers.names)
    fields = []
    for field in inputs:
        name = field.name
        while name in taken or (name != field.name and name in inputs.names):
            name = f"input_{name}"
        taken.add(name)
        fields.append(field.with_name(name))
    return pa.schema([*fields, *answers])


def _answered(pile: Pile, run: Run, explain: bool, schema: pa.Schema, mapper: Mapper) -> Iterator[pa.Table]:
    inputs = merged_schema(source.schema for source in pile.sources)
    for source in pile.sources:
        say(f"{source.name}: text from {source.columns.text!r}")
    for source in pile.in_order():
        answer = partial(run.answer, clean=cleaner(source.is_plain), explain=explain)
        step = partial(_answer, answer=answer, columns=source.columns, inputs=inputs, names=schema.names)
        yield from source.map(step, mapper)


def _answer(batch: pa.Table, answer: Step, columns: Columns, inputs: pa.Schema, names: list[str]) -> pa.Table:
    answers = answer(texts_of(batch, columns))
    own = conformed(batch.drop_columns(ORIGIN.names), inputs)
    return side_by_side(side_by_side(own, answers).rename_columns(names), batch.select(ORIGIN.names))
