"""Tokenising a corpus for a model, after whatever that model needs first: a graph, or an `ngram`."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from raysenti.errors import UserError
from raysenti.graph.store import GRAPH, Graph
from raysenti.location import Location
from raysenti.mapping import map_here
from raysenti.models.base import Model
from raysenti.models.bert import Cascade
from raysenti.models.ngram import Ngram
from raysenti.models.transe import TransE
from raysenti.models.with_graph import OF_THE_GRAPH, KgFusion
from raysenti.progress import say
from raysenti.runs.run import Run
from raysenti.training.examples import Examples
from raysenti.training.job import Job
from raysenti.workflows.cascade import FirstStage, Logits
from raysenti.workflows.material import Material
from raysenti.workflows.parsing import parse
from raysenti.workflows.placement import Placement
from raysenti.workflows.workers import fit_on


@dataclass(frozen=True)
class Encoded:
    material: Material
    examples: Examples
    first_stage: FirstStage | None = None


def encoded(
    material: Material,
    model: Model,
    seed: int,
    placement: Placement,
    work: Location,
    front: tuple[Run, Logits] | None = None,
) -> Encoded:
    """A cascade is given the `front` and its logits, or else trains an `ngram` for it."""
    tokens = Path(tempfile.mkdtemp(dir=placement.scratch), "tokens")
    if isinstance(model, KgFusion):
        with_graph = _with_graph(material, model, seed, placement, work)
        return Encoded(material, material.encode(with_graph, map_here, tokens))  # where the cache is
    examples = material.encode(model, placement.mapper(), tokens)
    if not isinstance(model, Cascade):
        return Encoded(material, examples)
    run, logits = front or _ngram(material, model.summary, seed, placement, work)
    first = FirstStage.of(run, logits, examples.labels_of("dev"), model.sure)
    return Encoded(material, first.narrowed(examples), first)


def _ngram(material: Material, summary: bool, seed: int, placement: Placement, work: Location) -> tuple[Run, Logits]:
    say("Training the ngram in front")
    model = Ngram(summary=summary).sized_for(len(material.rows["train"]))
    examples = encoded(material, model, seed, placement, work).examples
    fitted = fit_on(None, Job(model, seed), examples, work)
    return Run("ngram", model, examples.tokenizer, fitted.weights, material.classes, temperature=1), fitted.logits


def _with_graph(material: Material, model: KgFusion, seed: int, placement: Placement, work: Location) -> KgFusion:
    """With a graph that fits the corpus, and the triples of every row in the cache."""
    from raysenti.workflows.build_graph import training_rows, write_graph

    if model.graph:
        _require_fitting(model.open_graph(), model, training_rows(material.corpus))
    else:
        folder = Path(tempfile.mkdtemp(dir=placement.scratch))
        job = Job(TransE(**model.model_dump(include=OF_THE_GRAPH | {"spacy_model"})), seed)
        GRAPH.seal(folder, {}, write_graph(material.corpus, job, None, placement, folder, work, draws=False))
        model = model.model_copy(update={"graph": str(folder)})
    parse(material.corpus, model.fit_tokenizer([], map_here).extractor, model.summary, placement)
    return model


def _require_fitting(graph: Graph, model: KgFusion, training_rows: str) -> None:
    if graph.manifest["training_rows"] != training_rows:
        raise UserError(
            f"The graph at {model.graph} was built on other training rows, from other data or another split, so it may "
            "have seen these test reviews. Build it from this corpus, or drop --set graph."
        )
    for name in sorted(OF_THE_GRAPH):
        if (its := graph.manifest["settings"][name]) != getattr(model, name):
            raise UserError(
                f"The graph at {model.graph} was built with {name}={its}, and this model has {getattr(model, name)}. "
                f"Give --set {name}={its}, or build the graph with the model's recipe."
            )
