"""What people think of each film, and what they praise and fault in it."""

import hashlib
import math
import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.calibration import calibrated
from raysenti.corpus.by_film import FilmReviews, by_film
from raysenti.corpus.files import Sources, identity
from raysenti.corpus.options import DatedOptions
from raysenti.errors import validated
from raysenti.graph.extractor import Extractor
from raysenti.graph.mentions import mentions_in
from raysenti.graph.ontology import Ontology
from raysenti.graph.pipeline import find_pipeline
from raysenti.location import Location, PathLike
from raysenti.mapping import Mapper, Step, map_here, rebatched
from raysenti.progress import counted, say
from raysenti.reporting import films, insights_page
from raysenti.runs.run import Run
from raysenti.runs.writers import write_csv
from raysenti.storage import Json
from raysenti.workflows.budget import seconds_in
from raysenti.workflows.data import input_files, read
from raysenti.workflows.loading import run_folder, run_identity
from raysenti.workflows.output_file import OutputFile, page_at
from raysenti.workflows.parsing import REVIEWS_WORTH_RAY
from raysenti.workflows.placement import placed
from raysenti.workflows.scoring import BYTES_A_ROW, scoring_mapper
from raysenti.workspace import replacing

TABLES = ("films", "aspects", "trend", "mentions")
SHARE_FOR_SCORING, SHARE_FOR_WRITING = 0.5, 0.05
SECONDS_WORTH_RAY = 90
REVIEWS_PARSED_TOGETHER = 64


def insights(
    model: PathLike,
    sources: Sources,
    out: PathLike = "insights.html",
    *,
    ontology: PathLike | None = None,
    budget: str | float | None = "5m",
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Write a page to `out`, and its numbers to CSV files beside it. The options are those of `DatedOptions`."""
    started, seconds = time.time(), seconds_in(budget)
    page, chosen, aspects = page_at(out), validated(DatedOptions, options), Ontology.read(ontology)
    tables = {name: page.parent / f"{page.name.rpartition('.')[0]}-{name}.csv" for name in TABLES}
    files, folder = input_files(sources, page, *tables.values()), run_folder(model)
    request: Json = {"run": run_identity(folder), "input": identity(files), "budget": seconds} | chosen.model_dump()
    request["ontology"] = ontology and hashlib.sha256(Location.of(ontology).read()).hexdigest()[:8]
    outputs = {place: OutputFile(place, request) for place in (*tables.values(), page)}
    if all(earlier := [output.done_already(overwrite) for output in outputs.values()]):
        say(f"{page} already shows these reviews.")
        return earlier[-1] or {}
    run, extractor = Run.load(folder), Extractor(find_pipeline(None), "opinions", "default")

    with placed(ray, address) as placement:
        reviews = by_film(*read(files, chosen, placement), chosen)
        rows, end = len(reviews.rows), started + (seconds or math.inf) * (1 - SHARE_FOR_WRITING)
        has_time = end - time.time() > SECONDS_WORTH_RAY

        size = rows * BYTES_A_ROW if has_time else 0
        mapper = scoring_mapper(run, size, False, placement) if run.model.is_heavy else map_here
        probabilities = _probabilities(reviews, run, mapper, time.time() + (end - time.time()) * SHARE_FOR_SCORING)
        # Threads would parse in turn anyway, and at the deadline all that they had read ahead would be waited for.
        is_on_ray = has_time and placement.use_ray(gains=rows > REVIEWS_WORTH_RAY)
        mapper = placement.mapper(actors=True) if is_on_ray else map
        is_parsed, mentions = _mentions(
            reviews, partial(_mentioned, extractor=extractor, ontology=aspects), mapper, end
        )

    reading = films.Reading(reviews, run.labels, probabilities, is_parsed, mentions)
    overall, each = reading.overall(), reading.films()
    report = {"model": run.name, **reviews.audit, "sampled": min(overall["scored"], overall["parsed"]) < rows}
    report |= {"against_stars": films.rank_correlation(each), "tables": {name: str(tables[name]) for name in TABLES}}
    for name, table in films.tables(each, run.labels).items():
        with replacing(tables[name]) as file:
            write_csv([table], table.schema, file)
        outputs[tables[name]].record({"out": str(tables[name])})
    report |= {"notes": insights_page.notes(report, overall), "out": str(page)}
    shown = insights_page.html(report, overall, each, [table.name for table in tables.values()])
    report |= {"overall": films.without_sentences(overall), "films": list(map(films.without_sentences, each))}
    return outputs[page].write(shown, report)


def _probabilities(reviews: FilmReviews, run: Run, mapper: Mapper, deadline: float) -> np.ndarray:
    found = np.full((len(reviews.rows), len(run.labels)), np.nan)
    batches = rebatched(reviews.texts(reviews.shuffled(evenly=False)), run.model.breadth)
    for batch in _until(deadline, counted(mapper(partial(_scored, run=run), batches), "Scoring")):
        found[batch["review"]] = np.column_stack([batch[label] for label in run.labels])
    return found


def _mentions(reviews: FilmReviews, step: Step, mapper: Mapper, deadline: float) -> tuple[np.ndarray, list[Json]]:
    is_parsed, mentions = np.zeros(len(reviews.rows), bool), []
    batches = rebatched(reviews.texts(reviews.shuffled(evenly=True)), REVIEWS_PARSED_TOGETHER)
    for batch in _until(deadline, counted(mapper(step, batches), "Parsing")):
        is_parsed[batch["review"]] = True
        for review in batch.filter(pc.list_value_length(pc.field("mentions")) > 0).to_pylist():
            mentions += [each | {"review": review["review"], "id": review["id"]} for each in review["mentions"]]
    return is_parsed, mentions


def _until(deadline: float, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for batch in batches:
        yield batch
        if time.time() > deadline:
            return


def _scored(batch: pa.Table, run: Run) -> pa.Table:
    probabilities = calibrated(run.logits(batch), 1)
    return pa.table({"review": batch["review"], **dict(zip(run.labels, probabilities.T, strict=True))})


def _mentioned(batch: pa.Table, extractor: Extractor, ontology: Ontology) -> pa.Table:
    found = mentions_in(batch["text"].to_pylist(), extractor.triples(batch["text"]), ontology)
    offsets = np.searchsorted(found["row"], np.arange(len(batch) + 1))
    each = pa.LargeListArray.from_arrays(offsets, found.drop_columns("row").to_struct_array().combine_chunks())
    return batch.select(["review", "id"]).append_column("mentions", each)
