"""The HTTP interface of a served model."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Self

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, model_validator
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from raysenti.corpus.limits import LONGEST_REVIEW
from raysenti.storage import Json
from raysenti.version import __version__

MOST_TEXTS, LARGEST_BODY = 1000, 8 << 20
MOST_TEXTS_WAITING = 4 * MOST_TEXTS
LIMITS = f"A request may hold {MOST_TEXTS:,} reviews and {LARGEST_BODY >> 20} MB."

Text = Annotated[str, Field(max_length=LONGEST_REVIEW)]


class Reviews(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"texts": ["Superb.", "Dull."]}]})

    text: Text | None = None
    texts: list[Text] | None = Field(None, max_length=MOST_TEXTS, fail_fast=True)

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('Give either "text" or "texts"')
        return self


def web_app(about: Json, predict: Callable[[list[str]], Awaitable[list[Json]]]) -> FastAPI:
    app, waiting = FastAPI(title="raysenti", version=__version__, description=LIMITS, redoc_url=None), 0
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)
    refusals: dict[Any, Json] = {413: {"description": LIMITS}, 503: {"description": "Too busy. Try again."}}

    @app.post("/predict", responses=refusals)
    async def label(reviews: Reviews) -> Json:
        """`predictions` has a `prediction`, its `confidence` and each `p_<label>` for every review, in order. Those of
        a single `text` also stand at the top."""
        nonlocal waiting
        texts = [reviews.text] if reviews.text is not None else reviews.texts or []
        if waiting + len(texts) > MOST_TEXTS_WAITING:
            raise HTTPException(503, f"{waiting:,} reviews are waiting already. Try again.", {"Retry-After": "1"})
        waiting += len(texts)
        try:
            answers = await predict(texts)
        finally:
            waiting -= len(texts)
        return (answers[0] if reviews.text is not None else {}) | {"predictions": answers}

    @app.get("/health")
    async def health() -> Json:
        return {"status": "ok", **about}

    @app.exception_handler(RequestValidationError)
    async def explain(_: Request, error: RequestValidationError) -> JSONResponse:
        """Without the usual echo of the input, which may be huge, or not even text."""
        first = error.errors()[0]
        place = ascii(".".join(map(str, first["loc"])))[1:-1][:80]
        return JSONResponse({"detail": f'{place}: {first["msg"]}. Send JSON such as {{"texts": ["Superb."]}}.'}, 422)

    return app
