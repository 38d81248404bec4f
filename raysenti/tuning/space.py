"""The settings that a sweep searches: `0.001..0.01` is a range, and `32,64,128` are choices."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from raysenti.errors import UserError
from raysenti.models.base import Model
from raysenti.storage import Json

LOG_SCALE_FROM_RATIO = 10
MOST_TOKENISATIONS = 16

Values = str | Sequence[Any]


class Space:
    def __init__(self, family: type[Model], recipe: str, fixed: Json, given: Mapping[str, Values]) -> None:
        self.family, self.recipe, self.fixed = family, recipe, fixed
        self.base = self.model({})
        if both := given.keys() & fixed.keys():
            raise UserError(f"{min(both)} is in both --set and --space. Give it in one of them.")
        usual = family.paper_space if recipe == "paper" else family.space
        searched = given or {name: values for name, values in usual.items() if name not in fixed}
        if not searched:
            raise UserError("--set fixes every setting of the usual space. Name others with --space, or use `train`.")
        if unfair := searched.keys() & family.shapes_dev:
            raise UserError(f"Each value of {min(unfair)} is scored on other dev rows. Fix it with --set instead.")
        self.distributions = {name: self._distribution(name, values) for name, values in searched.items()}
        self._token_choices = {name: self._choices(name) for name in searched if name in family.shapes_tokens}
        if math.prod(map(len, self._token_choices.values())) > MOST_TOKENISATIONS:
            raise UserError(
                f"Each mix of {', '.join(self._token_choices)} tokenises the corpus again, and at most "
                f"{MOST_TOKENISATIONS} are allowed. Give fewer choices."
            )

    def model(self, settings: Json) -> Model:
        return self.family.from_recipe(self.recipe, self.fixed | settings)

    def size_for(self, rows: int) -> None:
        """The recipe's own values become those that `train` would take for so many rows."""
        self.base = self.base.sized_for(rows)

    @property
    def size(self) -> float:
        return math.prod(map(_size, self.distributions.values()))

    @property
    def recipes_own(self) -> Json:
        """Those of the recipe's values that lie in the space."""
        own = {name: getattr(self.base, name) for name in self.distributions}
        return {name: value for name, value in own.items() if _holds(self.distributions[name], value)}

    def tokenisations(self) -> Iterator[Model]:
        """A model for each way in which the trials may read the text."""
        for values in itertools.product(*self._token_choices.values()):
            yield self.model(dict(zip(self._token_choices, values, strict=True)))

    def spelled(self) -> dict[str, str]:
        return {name: _spelled(distribution) for name, distribution in self.distributions.items()}

    def _distribution(self, name: str, given: Values) -> BaseDistribution:
        is_range = isinstance(given, str) and ".." in given
        parts = given.split(".." if is_range else ",") if isinstance(given, str) else given
        values = [getattr(self.model({name: _stripped(part)}), name) for part in parts]
        if values and not is_range:
            return CategoricalDistribution(list(dict.fromkeys(values)))
        if len(values) != 2 or not all(type(value) in (int, float) for value in values) or values[0] >= values[1]:
            raise UserError(f"{name} cannot be searched over {given!r}. Give LOW..HIGH, or choices such as 32,64,128.")
        low, high = values
        kind = IntDistribution if isinstance(low, int) else FloatDistribution
        return kind(low, high, log=0 < low * LOG_SCALE_FROM_RATIO <= high)

    def _choices(self, name: str) -> Sequence[Any]:
        distribution = self.distributions[name]
        if not isinstance(distribution, CategoricalDistribution):
            raise UserError(f"Each value of {name} tokenises the corpus again. Give a few choices, not a range.")
        return distribution.choices


def _stripped(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def _size(distribution: Any) -> float:
    if isinstance(distribution, CategoricalDistribution):
        return len(distribution.choices)
    return distribution.high - distribution.low + 1 if isinstance(distribution, IntDistribution) else math.inf


def _holds(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    return isinstance(value, int | float) and distribution.low <= value <= distribution.high


def _spelled(distribution: Any) -> str:
    if isinstance(distribution, CategoricalDistribution):
        return ",".join(map(str, distribution.choices))
    return f"{distribution.low}..{distribution.high}"
