"""Getting a user's mistake back out of the wrappers that Ray puts around a worker's error."""

from collections.abc import Iterator
from contextlib import contextmanager

from raysenti.errors import UserError


@contextmanager
def user_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if mistake := _mistake_within(error):
            raise mistake from None
        raise


def _mistake_within(error: BaseException) -> UserError | None:
    if type(error) is UserError:
        return error
    inner = [getattr(error, "cause", None), error.__cause__, *getattr(error, "worker_failures", {}).values()]
    return next(filter(None, (_mistake_within(each) for each in inner if isinstance(each, BaseException))), None)
