"""Flags that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from raysenti.errors import UserError
from raysenti.models import REGISTRY

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else, on stdout.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier command wrote at --out.")]
UseRay = Annotated[
    bool | None,
    typer.Option("--ray/--no-ray", help="By default, Ray starts when the job gains.", rich_help_panel="Ray"),
]
Address = Annotated[str | None, typer.Option(help="The cluster to use; or set RAY_ADDRESS.", rich_help_panel="Ray")]
ModelName = Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(REGISTRY)}.")]
Recipe = Annotated[str, typer.Option(metavar="default|paper", help="`paper` follows the paper.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in lr=0.002.")
]
Workers = Annotated[int | None, typer.Option(help="DDP workers for each model.", rich_help_panel="Ray")]
Budget = Annotated[str | None, typer.Option(help="End within this time, such as 10m.")]
Exact = Annotated[bool, typer.Option("--exact", help="Run an encoder in float32, and not as its faster int8 copy.")]
Page = Annotated[str, typer.Option(help="The .html file to write.")]
Results = Annotated[str | None, typer.Option(help="The folder for the page; by default inside --out.")]
Model = Annotated[str, typer.Argument(help="A run, a sweep, an export, or `starter` for a model of film reviews.")]
Data = Annotated[list[str], typer.Argument(help="A prepared corpus, sources to prepare on the way, or `demo`.")]

# Pydantic checks the values, so the command line only has to hand them over as the right kind.
_KINDS: dict[str, tuple[Any, str]] = {
    "select": (list[str], "FIELD=CSS"),
    "scale": (int, "5|10"),
    "classes": (int, "2|3"),
    "seed": (int, "N"),
    "split": (str, "given|group|random|time"),
    "date_order": (str, "dmy|mdy"),
    "fractions": (str, "A,B,C"),
}


def with_flags(options: type[BaseModel]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each field of `options`. They arrive in its `**flags`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(command).parameters.values())[:-1]
        for name, field in options.model_fields.items():
            kind, metavar = (bool, None) if field.annotation is bool else _KINDS.get(name, (str, "NAME"))
            flag = f"--{name.replace('_', '-')}"
            option = typer.Option(flag, help=field.description, metavar=metavar, rich_help_panel="Reading the input")
            annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
            own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
        command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return command

    return decorate


def given(flags: dict[str, Any]) -> dict[str, Any]:
    values = {name: value for name, value in flags.items() if value is not None}
    return values | ({"select": pairs(values["select"], "--select")} if "select" in values else {})


def pairs(assignments: Iterable[str], flag: str) -> dict[str, str]:
    found = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"{flag} {assignment} has no value. Write it as {flag} {name}=VALUE.")
        found[name.strip().replace("-", "_")] = value.strip()
    return found
