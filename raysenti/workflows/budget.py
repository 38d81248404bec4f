"""Lengths of time as people type them."""

import re

from raysenti.errors import UserError

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?) ?(?:(h)(?:ours?|rs?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?) ?"


def seconds_in(budget: str | float | None) -> float | None:
    if budget is None:
        return None
    text = str(budget).strip().lower()
    text += "s" * text.replace(".", "").isdigit()
    seconds = sum(float(amount) * _SECONDS["".join(unit)] for amount, *unit in re.findall(_PART, text))
    if not seconds or not re.fullmatch(f"(?:{_PART})+", text):
        raise UserError(f"{budget!r} is not a length of time. Write it as 90s, 10m or 1h30m.")
    return seconds
