"""From opinion triples to what a sentence praises or faults. Where the sentence leaves doubt, it counts for nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, takewhile

import pyarrow as pa

from raysenti.graph.extractor import LONGEST_TEXT
from raysenti.graph.ontology import PRAISE, Ontology, ending_at, term, words_of
from raysenti.graph.rules import DENIALS

SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "aspect": pa.large_string(),
        "is_known": pa.bool_(),
        "is_praise": pa.bool_(),
        "opinion": pa.large_string(),
        "quote": pa.large_string(),
    }
)
"""An aspect that is not known to the ontology is the subject itself."""
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
PARTICIPLE_ENDS = ("ed", "en", "t", "ld")
LINKING = {"be", "look", "seem", "feel", "sound", "become", "get", "remain", "prove", "fall"}
REVIEWERS = {"i", "we"}
TASKS = {"job", "work"}
"""As in "the cast does a fine job", which praises the cast."""
CLAUSE_ENDS = {*",;:.!()", "-", "--", "but", "although", "though", "yet", "while", "because"}
UNREAL = {
    "could",
    "would",
    "should",
    "might",
    "'d",
    "if",
    "unless",
    "whether",
    "wish",
    "supposed",
    "instead",
    "without",
}
UNREAL |= {verb + end for verb in ("need", "lack", "expect", "want") for end in ("", "s", "ed", "ing")}
UNREAL |= {"hope", "hoped", "hoping", "looking", "deserve", "deserves", "deserved", "requires", "try", "tries", "tried"}
UNREAL |= {
    "trying",
    "attempt",
    "attempts",
    "potentially",
    "potential",
    "supposedly",
    "usually",
    "normally",
    "fail",
    "fails",
    "failed",
}
LONGEST_CLAUSE = 40
COMPARING = {"more", "less", "least", "as", "equally"}
REVERSING = [["far", "from"], ["less", "than"], ["anything", "but"]]
NEGATIONS = DENIALS | {"n't", "cannot", "dont", "didnt", "doesnt", "isnt", "wasnt", "cant", "couldnt"}
STRESSED_BY_DENIAL = {"such", "seen", "heard", "how", "believe", "worst"}
"""As in "I have never seen such bad acting"."""

Mention = tuple[str, bool, bool, str]
Triple = tuple[str, ...]


def mentions_in(texts: Sequence[str], triples: pa.Table, ontology: Ontology) -> pa.Table:
    """Each review praises an aspect at most once, and faults it at most once."""
    stated: list[dict[str, list[Triple]]] = [defaultdict(list) for _ in texts]
    for row, quote, *triple in zip(*triples.to_pydict().values(), strict=True):
        stated[row][quote].append(tuple(triple))
    found: dict[tuple[int, str, bool], tuple] = {}
    for row, text in enumerate(texts):
        by_triples = ((quote, Sentence(quote, ontology).judged(each)) for quote, each in stated[row].items())
        quotes = (" ".join(each.split()) for each in SENTENCE_END.split(text[:LONGEST_TEXT]))
        for quote, mentions in chain(by_triples, ((each, Sentence(each, ontology).side_by_side()) for each in quotes)):
            for aspect, is_known, is_praise, opinion in mentions:
                found.setdefault((row, aspect, is_praise), (row, aspect, is_known, is_praise, opinion, quote))
    return pa.table(list(zip(*found.values(), strict=True)), schema=SCHEMA) if found else SCHEMA.empty_table()


class Sentence:
    def __init__(self, text: str, ontology: Ontology) -> None:
        self.words, self.ontology = words_of(text), ontology
        self.terms = list(map(term, self.words))

    def judged(self, triples: Sequence[Triple]) -> Iterator[Mention]:
        doers = {task: doer for doer, relation, task in triples if relation == "do" and task in TASKS}
        for subject, relation, target in triples:
            verb, negated = relation.removeprefix("not "), relation.startswith("not ")
            if verb in LINKING:
                yield from self._quality(doers.get(subject, subject), target, negated)
            elif subject in REVIEWERS and verb in self.ontology.feelings:
                yield from self._feeling(verb, target, negated)

    def side_by_side(self) -> Iterator[Mention]:
        """What makes no triple, or trips the parser: "well acted", "the pace drags", and a bare "Superb acting"."""
        known, words = self.ontology, [*self.words, "."]
        for first, (word, following) in enumerate(pairwise(self.words)):
            if word in known.manners and following.endswith(PARTICIPLE_ENDS) and self._aspect(first + 1):
                negated = not NEGATIONS.isdisjoint(self._clause_before(first)[:3])
                yield from self._stated("", first + 1, first, known.manners[word], negated)
            elif following in known.deeds and self._aspect(first):
                yield from self._stated("", first, first + 1, known.deeds[following], False)
            elif words[first + 2] in CLAUSE_ENDS and self._aspect(first + 1):
                yield from self._stated("", first + 1, first, self._polarity(first + 1, first), False)

    def _quality(self, subject: str, quality: str, negated: bool) -> Iterator[Mention]:
        """As in "a dull plot" and "the plot is dull"."""
        pairs = [(one, other) for one in self._places(subject) for other in self._places(quality) if one != other]
        if not pairs:
            return
        named, said = min(pairs, key=lambda pair: abs(pair[0] - pair[1]))
        if said + 2 < named and self._aspect(said + 1):
            named, subject = said + 1, self.words[said + 1]  # the parser trips over "bad acting, good music"
        yield from self._stated(subject, named, said, self._polarity(named, said), negated)

    def _feeling(self, verb: str, target: str, negated: bool) -> Iterator[Mention]:
        """As in "I loved the music"."""
        places = [place for place, word in enumerate(self.words) if word.startswith(verb.removesuffix("e"))]
        if pairs := [(named, said) for named in self._places(target) for said in places if said < named]:
            named, said = min(pairs, key=lambda pair: pair[0] - pair[1])
            yield from self._stated(target, named, said, self.ontology.feelings[verb], negated)

    def _stated(self, subject: str, named: int, said: int, polarity: int, negated: bool) -> Iterator[Mention]:
        if not polarity:
            return
        before, aspect = self._clause_before(said), self._aspect(named)
        is_reversed = before[:1] == ["un"] or self.words[max(0, said - 2) : said] in REVERSING
        is_doubtful = (
            "?" in self.words[-2:]
            or not UNREAL.isdisjoint(before)
            or not COMPARING.isdisjoint(before[:1])
            or (before[:1] == ["too"] and polarity == PRAISE and not negated)
            or (not negated and not NEGATIONS.isdisjoint(before) and "only" not in before)
            or (negated and not self._is_plainly_denied(named, said, before))
        )
        if not is_doubtful and (aspect or self._is_a_subject(named)):
            yield aspect or subject, bool(aspect), (polarity == PRAISE) == (negated == is_reversed), self.words[said]

    def _is_plainly_denied(self, named: int, said: int, before: list[str]) -> bool:
        """Not so in "good, not great", "the plot, not the cast, is bad" or "neither good nor bad"."""
        joined = (place for place in (said - 2, said + 2) if "nor" in self.words[min(place, said) : max(place, said)])
        is_middling = any(self._polarity(named, place) == -self._polarity(named, said) for place in joined)
        is_stressed = not STRESSED_BY_DENIAL.isdisjoint([*before, self.words[said]])
        is_aside = before == ["not"] and named < said
        return not (NEGATIONS.isdisjoint(before) or is_middling or is_stressed or is_aside)

    def _polarity(self, named: int, said: int) -> int:
        return ending_at(self.terms, said, self.ontology.qualities[self._aspect(named)]) or 0

    def _is_a_subject(self, place: int) -> bool:
        known = self.ontology.ignored, self.ontology.qualities[None]
        return len(self.words[place]) > 1 and not any(self.terms[place] in terms for terms in known)

    def _aspect(self, place: int) -> str | None:
        return ending_at(self.terms, place, self.ontology.aspects)

    def _places(self, name: str) -> list[int]:
        last = term(name).rpartition(" ")[2]
        return [place for place, each in enumerate(self.terms) if each == last]

    def _clause_before(self, place: int) -> list[str]:
        """The nearest word first. "And the" begins a clause too."""
        backwards = pairwise(reversed(self.words[max(0, place - LONGEST_CLAUSE) : place + 1]))
        inside = takewhile(lambda pair: pair[1] not in CLAUSE_ENDS and pair != ("the", "and"), backwards)
        return [word for _, word in inside]
