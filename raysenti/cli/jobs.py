"""What the scripts in jobs/ share: a command's own arguments, with defaults that let it run with none."""

import os
from pathlib import Path
from typing import Any

from raysenti.cli.main import main
from raysenti.location import Location


def lasting_storage() -> Location:
    """A job's working folder is Ray's temporary copy, so results go elsewhere."""
    return Location.of(os.environ.get("RAYSENTI_STORAGE") or Path.home() / "raysenti-results").resolved()


def run_job(command: str, arguments: list[str], out: str, **defaults: Any) -> None:
    main([command, *arguments], defaults={command: {"out": str(lasting_storage() / out), **defaults}})
