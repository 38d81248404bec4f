"""The page that a reproduction writes."""

import shlex

from raysenti.errors import UserError
from raysenti.location import Location, PathLike
from raysenti.storage import Json


def own_page(out: Location, results: PathLike | None, name: str, title: str) -> Location:
    page = (Location.of(results) if results else out / "results") / name
    if page.exists() and not page.read().startswith(title.encode()):
        raise UserError(f"{page} was not written by this command, and is left alone. Choose another --results.")
    return page


def write_beside(page: Location, files: dict[str, bytes]) -> None:
    for name, contents in files.items():
        (page.parent / name).write(contents)


def as_flags(keywords: Json) -> list[str]:
    flags = []
    for name, value in keywords.items():
        if name == "settings":
            flags += [f"--set {shlex.quote(f'{key}={each}')}" for key, each in (value or {}).items()]
        elif value:
            flags.append(f"--{name.replace('_', '-')} {value}".removesuffix(" True"))
    return flags
