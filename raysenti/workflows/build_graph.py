"""Parse the training rows, name the entities, embed them with TransE, and draw them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from safetensors.numpy import save

from raysenti.corpus.files import Sources
from raysenti.corpus.options import CorpusOptions
from raysenti.corpus.store import Corpus
from raysenti.errors import UserError, validated
from raysenti.graph.extractor import PARTS, SCHEMA, Extractor
from raysenti.graph.links import distinct_links, split_links
from raysenti.graph.names import Names
from raysenti.graph.pipeline import find_pipeline
from raysenti.graph.store import EMBEDDING_PICTURE, GRAPH, GRAPH_PICTURE, TRIPLES_FILE, VECTORS_FILE, digest_of_rows
from raysenti.inference import best_device
from raysenti.location import Location, PathLike
from raysenti.mapping import map_here
from raysenti.models.base import input_of
from raysenti.models.transe import TransE
from raysenti.models.transe_network import TransENetwork
from raysenti.progress import counted, say
from raysenti.storage import Json
from raysenti.training.examples import Links
from raysenti.training.job import CHECKPOINT_SUFFIX, Job
from raysenti.workflows.data import Data
from raysenti.workflows.making import making
from raysenti.workflows.parsing import parse
from raysenti.workflows.placement import Placement
from raysenti.workflows.workers import fit_on, plan_workers

TRAIN = pc.field("split") == "train"
FEWEST_LINKS = 10
TRIPLES_A_BATCH = 1 << 20


def build_graph(
    data: Sources,
    out: PathLike,
    *,
    recipe: str = "default",
    settings: dict[str, Any] | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Make a graph at `out`, and return its size and scores. The options are those of `CorpusOptions`."""
    out, chosen = Location.of(out), validated(CorpusOptions, options)
    config, found = TransE.from_recipe(recipe, settings or {}), Data.find(data, chosen, but=out)
    request = {"recipe": recipe, "input": found.identity} | config.requested() | chosen.model_dump()
    if GRAPH.is_done(out, request, overwrite):
        say(f"{out} is already built from this input and these settings.")
        return {"graph": str(out), **GRAPH.finished_manifest(out)["report"]}

    find_pipeline(config.spacy_model)
    with making(GRAPH, out, request, overwrite, workers, ray, address) as (folder, work, checkpoints, placement):
        job = Job(config, chosen.seed, checkpoint=checkpoints / f"graph{CHECKPOINT_SUFFIX}")
        contents = write_graph(found.prepared(chosen, placement), job, workers, placement, folder, work, draws=True)
        GRAPH.seal(folder, request, contents)
    return {"graph": str(out), **contents["report"]}


def write_graph(
    corpus: Corpus,
    job: Job[TransE],
    workers: int | None,
    placement: Placement,
    folder: Path,
    work: Location,
    draws: bool,
) -> Json:
    """Fill the folder, and return the contents of its manifest."""
    config = job.model
    extractor = Extractor(find_pipeline(config.spacy_model), config.extractor, config.cleaning).cached()
    parse(corpus, extractor, config.summary, placement, TRAIN)
    report = _write_triples(corpus, extractor, config.summary, folder / TRIPLES_FILE)

    if not report["triples"]:
        raise UserError("The training reviews give no triple. A graph needs whole sentences, in English.")
    names = Names.commonest(_read_triples(folder), config.entities, config.min_count)
    distinct = distinct_links(_read_triples(folder), names)
    if len(distinct) < FEWEST_LINKS:
        raise UserError(
            f"The training reviews give {report['triples']:,} triples, and only {len(distinct)} whose parts each "
            "have a vector. Add reviews, or keep rarer parts with `raysenti graph --set min_count=1`, and give a model "
            "that graph with --set graph=FOLDER."
        )
    links = Links(*split_links(distinct, job.seed, config.shuffled), len(names.entities), len(names.relations))
    config = config.sized_for(len(links.train))
    plan = plan_workers(workers, config, len(links.train), None, placement)
    say(f"Training TransE on {len(links.train):,} triples of {links.entities:,} entities, {plan or 'in this process'}")
    fitted = fit_on(plan, replace(job, model=config), links, work)

    network = TransENetwork(config, links.entities, links.relations).load(fitted.weights).to(best_device())
    vectors = network.vectors()
    (folder / VECTORS_FILE).write_bytes(save(vectors))
    names.save(folder)
    extractor.pipeline.save(folder)
    report |= {"entities": links.entities, "relations": links.relations, "links": len(distinct)}
    if draws:
        from raysenti.reporting.graph_plots import embedding_plot, graph_plot

        report |= {"held_out": len(links.test), **network.ranks(links.test, distinct)}
        (folder / GRAPH_PICTURE).write_bytes(graph_plot(_read_triples(folder), names))
        (folder / EMBEDDING_PICTURE).write_bytes(embedding_plot(vectors["entities"], names))
    report |= {"workers": fitted.workers, **fitted.history}
    return {"settings": config.model_dump(), "training_rows": training_rows(corpus), "report": report}


def training_rows(corpus: Corpus) -> str:
    return digest_of_rows(corpus.keys().filter(TRAIN)["fingerprint"].to_numpy())


def _write_triples(corpus: Corpus, extractor: Extractor, summary: bool, file: Path) -> Json:
    def with_review(batch: pa.Table) -> tuple[pa.Table, int, int]:
        triples = extractor.triples(input_of(batch, summary)["text"])
        without = len(batch) - len(triples["row"].unique())
        return triples.set_column(0, "review", batch["id"].take(triples["row"])), len(batch), without

    counts = dict.fromkeys(["reviews", "reviews_without_triples", "triples"], 0)
    batches = counted(corpus.batches(["id", "text", "summary"], TRAIN), "Writing triples")
    with pq.ParquetWriter(file, SCHEMA.set(0, pa.field("review", pa.large_string())), compression="zstd") as writer:
        for triples, reviews, without in map_here(with_review, batches):
            writer.write_table(triples)
            for name, count in zip(counts, (reviews, without, len(triples)), strict=True):
                counts[name] += count
    return counts


def _read_triples(folder: Path) -> Iterator[pa.Table]:
    with pq.ParquetFile(folder / TRIPLES_FILE) as file:
        yield from map(pa.table, file.iter_batches(TRIPLES_A_BATCH, columns=PARTS))
