"""How sources are read, labelled and split. Each field is a keyword in Python and a flag on the command line."""

import codecs
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

SELECTOR_FIELDS = ("review", "text", "rating", "summary", "date", "film", "helpfulness", "author", "location")


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text_col: str | None = Field(None, description="The column with the review.")
    encoding: str | None = Field(None, description="For text that is neither Unicode nor Windows-1252.")
    select: dict[str, str] = Field({}, description="FIELD=CSS, to read any site's pages. Needs review and text.")
    with_authors: bool = Field(False, description="Also read each author and location from pages.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError("Give a name that Python knows, such as cp1251 or shift_jis") from None

    @field_validator("select")
    @classmethod
    def _known_fields(cls, selectors: dict[str, str]) -> dict[str, str]:
        if selectors and not {"review", "text"} <= selectors.keys() <= set(SELECTOR_FIELDS):
            raise ValueError(f"Select review and text, and any of {', '.join(SELECTOR_FIELDS[2:])}")
        return selectors


class FilmOptions(ReadOptions):
    rating_col: str | None = Field(None, description="The column with the stars.")
    group_col: str | None = Field(None, description="The column with the film or product.")
    scale: Literal[5, 10] | None = Field(None, description="The most stars that a review can give.")


class DatedOptions(FilmOptions):
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="How to read a date such as 01/02/2024.")


class LabelOptions(FilmOptions):
    label_col: str | None = Field(None, description="The column with negative, neutral or positive.")
    classes: Literal[2, 3] | None = Field(None, description="2 leaves neutral reviews out.")
    mask_scores: bool = Field(False, description='Hide scores that a text states, such as "8/10".')


class CorpusOptions(LabelOptions, DatedOptions):
    split: Literal["given", "group", "random", "time"] | None = Field(
        None, description="By default the input's own split, or else by film."
    )
    fractions: tuple[float, float, float] = Field((0.9, 0.05, 0.05), description="Train, dev, test: 90,5,5.")
    seed: int = Field(0, ge=0, lt=2**32, description="Decides the split, and the randomness of training.")
    keep_duplicates: bool = Field(False, description="Keep the copies that fall in one split.")

    @field_validator("fractions", mode="before")
    @classmethod
    def _shares(cls, given: Any) -> tuple[float, ...]:
        parts = [float(part) for part in (given.replace("/", ",").split(",") if isinstance(given, str) else given)]
        if len(parts) != 3 or min(parts) <= 0 or round(sum(parts), 6) not in (1, 100):
            raise ValueError("Give three shares above zero that sum to 1 or to 100, such as 80,10,10")
        return tuple(round(part / sum(parts), 9) for part in parts)
