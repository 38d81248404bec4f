"""Single-file pages. Every value is escaped, and the browser is told to load nothing and to run only our script."""

import hashlib
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from raysenti.progress import printable
from raysenti.version import __version__

TEMPLATES = Path(__file__).with_name("templates")


def _percent(share: float, places: int = 1) -> str:
    return f"{share:.{places}%}"


def _range(interval: list[float], places: int = 1) -> str:
    return "–".join(_percent(end, places) for end in interval).replace("%–", "–")


_environment = Environment(
    loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_environment.filters |= {
    "count": "{:,}".format,
    "rough": lambda figure: f"{float(f'{figure:.2g}'):,.10g}",
    "percent": _percent,
    "range": _range,
    "points": lambda share: f"{100 * share:+.1f}",
}


def rendered(template: str, script: str | None = None, **values: Any) -> bytes:
    code = (TEMPLATES / script).read_text("utf-8") if script else ""
    digest = b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = _environment.get_template(template).render(values, script=Markup(code), digest=digest, version=__version__)
    return printable(page).encode(errors="replace")
