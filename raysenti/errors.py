"""The error that a user can put right."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError


class UserError(Exception):
    """A mistake in the input or the request. Its message gives the cause, then the fix."""


def unknown(what: str, name: object, valid: Iterable[str]) -> UserError:
    return UserError(f"Unknown {what} {name!r}. Choose from: {', '.join(valid)}.")


def validated[Options: BaseModel](options: type[Options], values: dict[str, Any]) -> Options:
    try:
        return options.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0]
        if first["type"] == "extra_forbidden":
            raise unknown("setting", name, sorted(options.model_fields)) from None
        reason = first["msg"].removeprefix("Value error, ")
        raise UserError(f"{name} cannot be {first['input']!r}. {reason}.") from None
