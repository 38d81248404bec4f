"""The commands. Each parses its arguments, calls the Python API and prints the result."""

import signal
import sys
import time
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import Annotated, Any

import typer

import raysenti
from raysenti.cli import show
from raysenti.cli.flags import (
    Address,
    AsJson,
    Budget,
    Data,
    Exact,
    Model,
    ModelName,
    Overwrite,
    Page,
    Recipe,
    Results,
    Settings,
    UseRay,
    Workers,
    given,
    pairs,
    with_flags,
)
from raysenti.corpus.options import CorpusOptions, DatedOptions, LabelOptions, ReadOptions
from raysenti.errors import UserError
from raysenti.models import DEFAULT_MODEL

SOURCES_HELP = "Files, folders, globs, archives or s3:// URIs."
USERS_MISTAKE = 2

app = typer.Typer(help=raysenti.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def demo(
    out: Annotated[str, typer.Option(help="The folder for the corpus and the runs.")] = "raysenti-demo",
    overwrite: Overwrite = False,
    address: Address = None,
    as_json: AsJson = False,
) -> None:
    """Train two models on 25,000 real IMDb reviews, on a local Ray."""
    show.result(raysenti.demo(out, overwrite=overwrite, address=address), show.demo, as_json)


@app.command()
@with_flags(CorpusOptions)
def prepare(
    sources: Annotated[list[str], typer.Argument(help=SOURCES_HELP)],
    out: Annotated[str, typer.Option(help="The folder for the corpus.")],
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Read reviews, label them, remove duplicates and split them by film."""
    report = raysenti.prepare(sources, out, overwrite=overwrite, ray=ray, address=address, **given(flags))
    show.result(report, show.corpus, as_json)


@app.command()
@with_flags(CorpusOptions)
def train(
    data: Data,
    out: Annotated[str, typer.Option(help="The folder for the run.")],
    model: ModelName = DEFAULT_MODEL,
    recipe: Recipe = "default",
    settings: Settings = None,
    workers: Workers = None,
    budget: Budget = None,
    checkpoint_every: Annotated[str | None, typer.Option(help="The time between checkpoints; 30s by default.")] = None,
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Train a model, calibrate it on dev and score it on test."""
    report = raysenti.train(
        data,
        out,
        model,
        recipe=recipe,
        settings=pairs(settings or [], "--set"),
        workers=workers,
        budget=budget,
        checkpoint_every=checkpoint_every,
        overwrite=overwrite,
        ray=ray,
        address=address,
        **given(flags),
    )
    show.result(report, show.training, as_json)


@app.command()
@with_flags(CorpusOptions)
def auto(
    data: Data,
    out: Annotated[str, typer.Option(help="The folder for the run.")],
    budget: Annotated[str, typer.Option(help="The time to train in. Scoring test comes on top.")] = "1h",
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Train the models that the time allows, and keep the best on dev."""
    report = raysenti.auto(data, out, budget=budget, overwrite=overwrite, ray=ray, address=address, **given(flags))
    show.result(report, show.candidates, as_json)


@app.command()
@with_flags(CorpusOptions)
def tune(
    data: Data,
    out: Annotated[str, typer.Option(help="The folder for the sweep.")],
    model: ModelName = DEFAULT_MODEL,
    recipe: Recipe = "default",
    settings: Settings = None,
    space: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help="What to search, as in lr=0.001..0.01 or hidden=32,64,128."),
    ] = None,
    trials: Annotated[int | None, typer.Option(help="By default 20, or as many as --budget allows.")] = None,
    budget: Budget = None,
    search: Annotated[str | None, typer.Option(metavar="optuna|random", help="How settings are drawn.")] = None,
    early_stop: Annotated[bool, typer.Option(help="Stop the trials that fall behind (ASHA).")] = True,
    workers: Workers = None,
    overwrite: Overwrite = False,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Search a model's settings with Ray Tune, and score the best on test."""
    report = raysenti.tune(
        data,
        out,
        model,
        recipe=recipe,
        settings=pairs(settings or [], "--set"),
        space=pairs(space or [], "--space"),
        trials=trials,
        budget=budget,
        search=search,
        early_stop=early_stop,
        workers=workers,
        overwrite=overwrite,
        address=address,
        **given(flags),
    )
    show.result(report, show.sweep, as_json)


@app.command()
@with_flags(CorpusOptions)
def graph(
    data: Data,
    out: Annotated[str, typer.Option(help="The folder for the graph.")],
    recipe: Recipe = "default",
    settings: Settings = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Extract triples from the training reviews, embed them with TransE, and draw them."""
    how: dict[str, Any] = {"workers": workers, "overwrite": overwrite, "ray": ray, "address": address}
    report = raysenti.build_graph(
        data, out, recipe=recipe, settings=pairs(settings or [], "--set"), **how, **given(flags)
    )
    show.result(report, show.graph, as_json)


@app.command()
def dashboard(
    sweep: Annotated[str, typer.Argument(help="A sweep, finished or under way.")],
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default the first free one from 6006.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a sweep's curves and settings in TensorBoard, on this machine only."""
    show.result(raysenti.dashboard(sweep, port=port), show.dashboard, as_json)
    _wait_for_ctrl_c()


@app.command()
@with_flags(LabelOptions)
def evaluate(
    model: Model,
    data: Data,
    exact: Exact = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Score a model on labelled reviews that it has not seen."""
    report = raysenti.evaluate(model, data, exact=exact, ray=ray, address=address, **given(flags))
    show.result(report, show.evaluation, as_json)


@app.command()
@with_flags(ReadOptions)
def predict(
    model: Model,
    sources: Annotated[list[str] | None, typer.Argument(help=SOURCES_HELP)] = None,
    out: Annotated[str | None, typer.Option(help="A .csv, .parquet or .jsonl file.")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A review to label, in place of sources.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Also say which words mattered.")] = False,
    exact: Exact = False,
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Label reviews, keeping every row and column of the input."""
    if bool(text) == bool(sources) or (text and out):
        raise UserError('Give either sources, with or without --out FILE, or --text "a review".')
    if text:
        answers = raysenti.load(model, exact=exact).predict(text, explain=explain)
        rows = [{"text": each, **row} for each, row in zip(text, answers, strict=True)]
        report = {"rows": len(rows), **(rows[0] if len(rows) == 1 else {}), "predictions": rows}
    else:
        how: dict[str, Any] = {"explain": explain, "exact": exact, "overwrite": overwrite, "ray": ray}
        report = raysenti.predict(model, sources or [], out, address=address, **how, **given(flags))
    show.result(report, show.predictions, as_json)


@app.command()
@with_flags(LabelOptions)
def report(
    runs: Annotated[list[str], typer.Argument(help="Runs or sweeps.")],
    out: Page = "report.html",
    on: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Score them all on these reviews. Repeat it for several."),
    ] = None,
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Write a page that says which model to use, and how sure that is."""
    found = raysenti.report(runs, out, on=on, overwrite=overwrite, ray=ray, address=address, **given(flags))
    show.result(found, show.comparison, as_json)


@app.command()
@with_flags(DatedOptions)
def insights(
    model: Model,
    sources: Annotated[list[str], typer.Argument(help=SOURCES_HELP)],
    out: Page = "insights.html",
    ontology: Annotated[str | None, typer.Option(help="A TOML file of aspects, in place of those of films.")] = None,
    budget: Annotated[str, typer.Option(help="Read a sample if all would take longer than this.")] = "5m",
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Write a page on what people praise and fault in each film or product."""
    how: dict[str, Any] = {"budget": budget, "overwrite": overwrite, "ray": ray, "address": address}
    show.result(raysenti.insights(model, sources, out, ontology=ontology, **how, **given(flags)), show.films, as_json)


@app.command()
def export(
    model: Model,
    out: Annotated[str, typer.Option(help="The folder for the export.")],
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a `bert` model as a Hugging Face folder and as ONNX, with its card."""
    show.result(raysenti.export(model, out, overwrite=overwrite), show.export, as_json)


@app.command()
def serve(
    model: Model,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in, with no login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes any that is free.")] = 8000,
    replicas: Annotated[int, typer.Option(help="Copies of the model.", rich_help_panel="Ray")] = 1,
    exact: Exact = False,
    address: Address = None,
    as_json: AsJson = False,
) -> None:
    """Answer POST /predict with Ray Serve, until Ctrl-C."""
    out = sys.stdout  # while Ray runs, that name leads to stderr
    with raysenti.serve(model, host=host, port=port, replicas=replicas, exact=exact, address=address) as server:
        with redirect_stdout(out):
            show.result(server, show.server, as_json)
        with suppress(KeyboardInterrupt):
            _wait_for_ctrl_c()


@app.command()
@with_flags(CorpusOptions)
def reproduce_attention(
    data: Data,
    out: Annotated[str, typer.Option(help="The folder for the runs and the sweep.")],
    results: Results = None,
    workers: Workers = None,
    sweep_budget: Annotated[str, typer.Option(help="The time for the paper's search.")] = "5m",
    overwrite: Overwrite = False,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Train Li and Kwong's models and ours, and test whether attention helps."""
    report = raysenti.reproduce_attention(
        data,
        out,
        results=results,
        workers=workers,
        sweep_budget=sweep_budget,
        overwrite=overwrite,
        address=address,
        **given(flags),
    )
    show.result(report, partial(show.reproduction, groups=("paper", "default")), as_json)


@app.command()
@with_flags(CorpusOptions)
def reproduce_kge_bert(
    data: Data,
    out: Annotated[str, typer.Option(help="The folder for the corpora, graphs and runs.")],
    results: Results = None,
    full_size: Annotated[
        bool, typer.Option("--full-size", help="BERT-large and the paper's epochs, for GPUs.")
    ] = False,
    settings: Settings = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Train Hussain and Ihsan's models, and find what holds their graph model back."""
    what: dict[str, Any] = {"results": results, "full_size": full_size, "settings": pairs(settings or [], "--set")}
    how: dict[str, Any] = {"workers": workers, "overwrite": overwrite, "ray": ray, "address": address}
    report = raysenti.reproduce_kge_bert(data, out, **what | how | given(flags))
    show.result(report, partial(show.reproduction, groups=("random", "own", "ablations", "default")), as_json)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="imdb")],
    out: Annotated[str, typer.Option(help="The folder for the archive.")] = ".",
    url: Annotated[str | None, typer.Option(help="A mirror to download from.")] = None,
    as_json: AsJson = False,
) -> None:
    """Download a public data set and check its checksum."""
    show.result(raysenti.fetch(name, out, url=url), show.download, as_json)


def _wait_for_ctrl_c() -> None:
    while True:  # on Windows, it would not end a wait on an event
        time.sleep(60)


def main(arguments: list[str] | None = None, defaults: dict[str, Any] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Ray and scratch files are cleared away
    try:
        app(arguments, prog_name="raysenti", default_map=defaults)
    except UserError as error:
        show.error(str(error))
        sys.exit(USERS_MISTAKE)
    except OSError as error:
        show.error(f"{error}. Nothing half-written is left. Check the disk's space and permissions.")
        sys.exit(USERS_MISTAKE)
