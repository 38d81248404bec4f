"""Which of some runs to use, and whether its lead is real."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti import metrics
from raysenti.runs.marking import Marked
from raysenti.runs.scores import is_right, lead_of
from raysenti.storage import Json

LENGTH_BANDS = 5
SPEED_WORTH_A_WORD = 3
FEWEST_TO_TRUST = 50

_speed = attrgetter("reviews_a_second")


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    model: str
    marked: Marked
    scores: Json
    reviews_a_second: float
    megabytes: float
    training: Json
    """What `train`, `auto` or `tune` reported. An export has none."""
    dev_rows: object
    """Equal for runs that were scored on the same dev rows, or None if dev has no say."""

    @cached_property
    def rows(self) -> pa.Table:
        """In an order that does not depend on the input's."""
        return self.marked.predictions.sort_by([("fingerprint", "ascending"), ("label", "ascending")])

    @cached_property
    def right(self) -> np.ndarray:
        return is_right(self.rows)


@dataclass(frozen=True)
class Comparison:
    """Of runs that were scored on the same rows."""

    entries: Sequence[Entry]

    @cached_property
    def best_on_dev(self) -> Entry | None:
        kinds = {entry.dev_rows for entry in self.entries}
        if None in kinds or len(kinds) > 1:
            return None
        return max(self.entries, key=lambda each: (each.training["dev"]["accuracy"], -each.training["dev"]["loss"]))

    @cached_property
    def best(self) -> Entry:
        """Dev chooses, so that test can judge the lead fairly, unless test clearly contradicts it."""
        ahead = max(self.entries, key=lambda entry: (entry.scores["accuracy"], -entry.scores["loss"]))
        on_dev = self.best_on_dev
        return on_dev if on_dev and (on_dev is ahead or not self._lead(ahead, on_dev)["is_real"]) else ahead

    @cached_property
    def leads(self) -> dict[str, Json]:
        """Of the best over each other run, the closest first."""
        leads = {entry.name: self._lead(self.best, entry) for entry in self.entries if entry is not self.best}
        return dict(sorted(leads.items(), key=lambda named: named[1]["lead"]))

    def answer(self) -> list[str]:
        best, scores = self.best, self.best.scores
        accuracy = "{} is right on {accuracy:.1%} of {rows:,} unseen review{} (95% interval {:.1%} to {:.1%}).".format(
            best.name, "s" * (scores["rows"] > 1), *scores["interval"], **scores
        )
        baseline = f"Always giving the commonest label would get {scores['majority_baseline']:.1%}."
        return [*self._verdict(), accuracy, *self._leading(), baseline, *self._cautions()]

    @cached_property
    def slices(self) -> dict[str, dict[str, Json]]:
        """For each way to divide the reviews, each part's size and every run's accuracy on it."""
        rows = self.entries[0].rows
        words, stars, states = (rows[name].to_numpy() for name in ("words", "rating", "states_score"))
        tops = np.unique(np.quantile(words, np.linspace(0, 1, LENGTH_BANDS + 1)[1:], method="higher"))
        bottoms, stars = [words.min(), *tops[:-1] + 1], np.floor(stars)
        ways = {
            "words": {f"{a}–{b}": (a <= words) & (words <= b) for a, b in zip(bottoms, tops, strict=True)},
            "stars": {f"{each:.0f}": stars == each for each in np.unique(stars[~np.isnan(stars)])},
            "stated_score": {"without": ~states, "with": states},
        }
        return {way: {name: self._part(part) for name, part in ways[way].items() if part.any()} for way in ways}

    def also_wrong(self, mistake: Json) -> list[str]:
        """The other runs that gave the same wrong answer."""
        same = (pc.field("fingerprint") == pa.scalar(mistake["fingerprint"], pa.uint64())) & (
            pc.field("prediction") == mistake["prediction"]
        )
        return [entry.name for entry in self.entries if entry is not self.best and len(entry.rows.filter(same))]

    def report(self) -> Json:
        figures = ("name", "model", "reviews_a_second", "megabytes")
        return {
            "best": self.best.name,
            "chosen_on": "dev" if self.best is self.best_on_dev else "test",
            "rows": self.best.scores["rows"],
            "leads": self.leads,
            "runs": [{key: getattr(entry, key) for key in figures} | entry.scores for entry in self.entries],
            "slices": self.slices,
        }

    def _verdict(self) -> list[str]:
        name, scores = self.best.name, self.best.scores
        if scores["interval"][0] <= scores["majority_baseline"]:
            return [f"{'None of these runs is' if self.leads else f'{name} is not'} clearly better than a guess."]
        if not self.leads:
            return []
        if all(lead["is_real"] for lead in self.leads.values()):
            return [f"Use {name}. Its lead is real."]
        is_ahead = all(lead["lead"] > 0 for lead in self.leads.values())
        return [f"Use {name}, but {'its lead could be luck' if is_ahead else 'it has no clear lead'}."]

    def _leading(self) -> Iterator[str]:
        if not self.leads:
            return
        unclear = {name: lead for name, lead in self.leads.items() if not lead["is_real"]}
        rival, lead = next(iter((unclear or self.leads).items()))
        points, low, high = (f"{100 * each:+.1f}" for each in (lead["lead"], *lead["interval"]))
        interval = f"paired 95% interval {low} to {high}, resampling {self.best.scores['resampled']}"
        yield f"Against {rival} that is {points} points ({interval}). {self._how_chosen()}"
        fastest = max([self.best, *(each for each in self.entries if each.name in unclear)], key=_speed)
        if (ratio := _speed(fastest) / _speed(self.best)) >= SPEED_WORTH_A_WORD:
            yield f"If speed matters, take {fastest.name}: it is not clearly worse, and {ratio:,.0f}× as fast."

    def _cautions(self) -> Iterator[str]:
        films = len(self.best.rows["group"].drop_null().unique())
        if self.best.scores["rows"] < FEWEST_TO_TRUST:
            yield "So few reviews show little, and the intervals may be too narrow."
        elif 0 < films < metrics.FEWEST_FILMS_TO_RESAMPLE:
            yield f"They cover only {films} title{'s' * (films > 1)}, too few to tell whether this holds for others."

    def _how_chosen(self) -> str:
        if self.best is self.best_on_dev:
            return "It was chosen on dev, so these reviews are a fair test of its lead."
        if self.best_on_dev:
            return f"{self.best_on_dev.name} was ahead on dev, but is clearly behind on these reviews."
        return "It was chosen on these same reviews, which flatters it a little."

    def _lead(self, entry: Entry, other: Entry) -> Json:
        lead = lead_of(entry.rows, other.rows)
        return lead | {"is_real": metrics.is_real(lead, len(self.entries) - 1)}

    def _part(self, part: np.ndarray) -> Json:
        rows = int(part.sum())
        accuracy = {entry.name: metrics.share(int(entry.right[part].sum()), rows) for entry in self.entries}
        return {"rows": rows, "accuracy": accuracy}


def comparisons(entries: Iterable[Entry]) -> list[Comparison]:
    """Runs are compared only with those that have the same test rows, with the same labels."""
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.rows["fingerprint"].to_numpy().tobytes(), tuple(entry.rows["label"].to_pylist())].append(entry)
    return [Comparison(each) for each in alike.values()]


def answer(groups: Sequence[Comparison]) -> list[str]:
    if len(groups) == 1:
        return groups[0].answer()
    apart = "; ".join(", ".join(entry.name for entry in group.entries) for group in groups)
    return [
        "These runs were tested on different reviews, so no best can be named.",
        f"They fall in {len(groups)} groups, which are shown apart: {apart}.",
        "Add --on DATA to score them all on the same reviews.",
    ]
