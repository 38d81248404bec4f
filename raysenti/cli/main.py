"""The commands. Each parses its arguments, calls the Python API and prints the result."""

import signal
import sys
from typing import Annotated, Any

import typer

import raysenti
from raysenti.cli import show
from raysenti.cli.flags import Address, AsJson, Data, Model, Overwrite, UseRay, given, pairs, with_flags
from raysenti.corpus.options import CorpusOptions, LabelOptions, ReadOptions
from raysenti.errors import UserError
from raysenti.models import DEFAULT_MODEL, REGISTRY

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
    model: Annotated[str, typer.Option(metavar="|".join(REGISTRY))] = DEFAULT_MODEL,
    recipe: Annotated[str, typer.Option(metavar="default|paper", help="`paper` follows the paper.")] = "default",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in lr=0.002."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="DDP workers.", rich_help_panel="Ray")] = None,
    budget: Annotated[str | None, typer.Option(help="End within this time, such as 10m.")] = None,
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
        overwrite=overwrite,
        ray=ray,
        address=address,
        **given(flags),
    )
    show.result(report, show.training, as_json)


@app.command()
@with_flags(LabelOptions)
def evaluate(
    model: Model,
    data: Data,
    ray: UseRay = None,
    address: Address = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Score a model on labelled reviews that it has not seen."""
    show.result(raysenti.evaluate(model, data, ray=ray, address=address, **given(flags)), show.evaluation, as_json)


@app.command()
@with_flags(ReadOptions)
def predict(
    model: Model,
    sources: Annotated[list[str] | None, typer.Argument(help=SOURCES_HELP)] = None,
    out: Annotated[str | None, typer.Option(help="A .csv, .parquet or .jsonl file.")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A review to label, in place of sources.")] = None,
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
        rows = [{"text": each, **row} for each, row in zip(text, raysenti.load(model).predict(text), strict=True)]
        report = {"rows": len(rows), **(rows[0] if len(rows) == 1 else {}), "predictions": rows}
    else:
        report = raysenti.predict(
            model, sources or [], out, overwrite=overwrite, ray=ray, address=address, **given(flags)
        )
    show.result(report, show.predictions, as_json)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="imdb")],
    out: Annotated[str, typer.Option(help="The folder for the archive.")] = ".",
    url: Annotated[str | None, typer.Option(help="A mirror to download from.")] = None,
    as_json: AsJson = False,
) -> None:
    """Download a public data set and check its checksum."""
    show.result(raysenti.fetch(name, out, url=url), show.download, as_json)


def main(arguments: list[str] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Ray and scratch files are cleared away
    try:
        app(arguments, prog_name="raysenti")
    except UserError as error:
        show.error(str(error))
        sys.exit(USERS_MISTAKE)
    except OSError as error:
        show.error(f"{error}. Nothing half-written is left. Check the disk's space and permissions.")
        sys.exit(USERS_MISTAKE)
