"""The aspects that reviews judge, and the words that judge them."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from raysenti.errors import UserError
from raysenti.location import Location, PathLike

FILMS, OPINIONS = Path(__file__).with_name("films.toml"), Path(__file__).with_name("opinions.toml")
PRAISE, FAULT = 1, -1
LONGEST_TERM = 4
LARGEST_FILE = 1 << 20


def words_of(text: str) -> list[str]:
    """In lower case, with "n't" and each mark as a word, and without hyphens."""
    return re.findall(r"\w+(?=n't)|n't|'d\b|\w+|--|(?<= )-(?= )|[^\w\s'-]", text.lower().replace("’", "'"))


@lru_cache(maxsize=1 << 16)
def term(text: str) -> str:
    """The same for a singular and its regular plural."""
    return " ".join(
        re.sub(r"(?:(?<=ss|sh|ch|.x)es|(?<![s\W])s)$", "", word).replace("ie", "y") for word in words_of(text)
    )


def ending_at[Meaning](terms: Sequence[str], last: int, known: Mapping[str, Meaning]) -> Meaning | None:
    """The meaning of the longest known term that ends there."""
    phrases = (" ".join(terms[first : last + 1]) for first in range(max(0, last + 1 - LONGEST_TERM), last + 1))
    return next((known[phrase] for phrase in phrases if phrase in known), None)


Terms = Annotated[frozenset[str], AfterValidator(lambda given: frozenset(map(term, given)))]


class Judging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    praise: Terms = frozenset()
    fault: Terms = frozenset()
    neutral: Terms = frozenset()

    def polarities(self) -> dict[str, int]:
        return _sides(self.praise, self.fault) | dict.fromkeys(self.neutral, 0)


class Aspect(Judging):
    words: Terms = Field(min_length=1)


class Given(Judging):
    aspects: dict[str, Aspect]
    ignored: Terms = frozenset()


class Opinions(Judging):
    liking: frozenset[str]
    disliking: frozenset[str]
    done_well: frozenset[str]
    done_badly: frozenset[str]
    succeeding: frozenset[str]
    failing: frozenset[str]
    ignored: Terms


@dataclass(frozen=True)
class Ontology:
    aspects: dict[str, str]
    """For each term, the aspect that it names."""
    qualities: dict[str | None, dict[str, int]]
    """For each aspect, and under None for any other subject, the polarity of each term that judges it."""
    feelings: dict[str, int]
    manners: dict[str, int]
    deeds: dict[str, int]
    ignored: frozenset[str]

    @classmethod
    def read(cls, file: PathLike | None) -> "Ontology":
        given, usual = _given(Location.of(file or FILMS)), Opinions(**tomllib.loads(OPINIONS.read_text("utf-8")))
        general, aspects = usual.polarities() | given.polarities(), {term(name): name for name in given.aspects}
        owners: dict[str, str] = {}
        for name, aspect in given.aspects.items():
            for word in sorted(aspect.words):
                if owners.setdefault(word, name) != name:
                    raise UserError(f"{file}: {word!r} is a word of both {owners[word]} and {name}. Keep it in one.")
        return cls(
            aspects | owners,
            {None: general, **{name: general | aspect.polarities() for name, aspect in given.aspects.items()}},
            _sides(usual.liking, usual.disliking),
            _sides(usual.done_well, usual.done_badly),
            _sides(usual.succeeding, usual.failing),
            usual.ignored | given.ignored,
        )


def _sides(praise: frozenset[str], fault: frozenset[str]) -> dict[str, int]:
    return dict.fromkeys(praise, PRAISE) | dict.fromkeys(fault, FAULT)


def _given(file: Location) -> Given:
    if not file.is_file() or file.info().size > LARGEST_FILE:
        raise UserError(
            f"The ontology {file} is no file of up to {LARGEST_FILE:,} bytes. Start from a copy of {FILMS}."
        )
    try:
        return Given(**tomllib.loads(file.read().decode("utf-8-sig")))
    except UnicodeDecodeError:
        cause = "It is not saved as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"It is not TOML ({error})"
    except ValidationError as error:
        cause = "{}: {msg}".format(".".join(map(str, error.errors()[0]["loc"])), **error.errors()[0])
    raise UserError(f"Cannot use the ontology {file}. {cause}. Start from a copy of {FILMS}.")
