"""Triples from a parsed text. Only tags and dependencies are read, which spares most of spaCy's pipeline."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

SUBJECTS = {"nsubj", "nsubjpass"}
OBJECTS = {"dobj", "attr"}
COMPLEMENTS = {"acomp", "oprd"}
STATING = OBJECTS | COMPLEMENTS | {"amod", "ccomp", "auxpass"}
QUALITIES = ("JJ", "VB", "NN")
DENIALS = {"not", "never", "no", "hardly", "barely", "scarcely", "neither", "nor", "nothing", "nobody", "none"}
DENIES_NOTHING_BEFORE = {"only", "just", "merely", "doubt", "wonder"}
HANDS_DENIAL_ON = {"think", "believe", "say", "feel", "find", "seem", "appear", "consider", "call"}
"""As in "I don't think it is good", which denies that it is."""
RELATIVES = {"WDT", "WP"}
BE = "be"
MOST_JOINED = 12
"""Two long lists in one sentence would give a triple for each pair."""

Lemma = Callable[["Token"], str]


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str
    negated: bool
    is_svo: bool
    """Whether the object is the verb's own noun, as the paper has it, rather than a quality."""
    start: int
    end: int
    """Of the sentence, in characters."""


def triples_of(doc: "Doc", lemma: Lemma) -> list[Triple]:
    found = []
    for token in doc:
        if token.dep_ in STATING:
            for subject, predicate, target, negated, is_svo in _stated_at(token, lemma):
                names, sentence = (_name(subject, lemma), predicate, _name(target, lemma)), token.sent
                if all(names) and (is_svo or target.tag_.startswith(QUALITIES)):
                    found.append(Triple(*names, negated, is_svo, sentence.start_char, sentence.end_char))
    return found


def _stated_at(token: "Token", lemma: Lemma) -> Iterator[tuple["Token", str, "Token", bool, bool]]:
    role, head = token.dep_, token.head
    if role == "amod":  # "a dull plot"
        for quality, negated in _joined(token, _is_denied_thing(head, lemma)):
            yield head, BE, quality, negated, False
    elif role in OBJECTS or role in COMPLEMENTS:  # "I loved the cast", "the cast is superb"
        subjects, predicate = _subjects(head), lemma(head)
        if role == "oprd" and (objects := _children(head, {"dobj"})):  # "I call it dull"
            subjects, predicate = _joined(objects[0], False), BE
        for subject, is_none in subjects:
            for target, negated in _joined(token, is_none or _is_denied(head, lemma)):
                yield subject, predicate, target, negated, role in OBJECTS
    elif role == "ccomp" and token.tag_.startswith("JJ"):  # "I found the plot dull"
        for subject, is_none in _subjects(token):
            for quality, negated in _joined(token, is_none or _is_denied(head, lemma)):
                yield subject, BE, quality, negated, False
    elif role == "auxpass":  # "the cast is wasted"
        for subject, is_none in _subjects(head):
            yield subject, BE, head, is_none or _is_denied(head, lemma), False


def _children(token: "Token", roles: set[str]) -> list["Token"]:
    return [child for child in token.children if child.dep_ in roles]


def _subjects(verb: "Token") -> list[tuple["Token", bool]]:
    """A verb without one shares that of the verb that it follows."""
    while not (own := _children(verb, SUBJECTS)) and verb.dep_ in ("conj", "xcomp"):
        verb = verb.head
    if verb.dep_ == "relcl" and all(subject.tag_ in RELATIVES for subject in own):
        return [(verb.head, False)]
    return _joined(own[-1], False) if own else []


def _joined(first: "Token", denied: bool) -> list[tuple["Token", bool]]:
    """A word and those joined to it, and whether each is denied: "not good or funny", but "not good but funny"."""
    joined = [(first, denied or _has_denial(first))]
    for token, denied in joined:
        carries = denied and all(word.norm_ in ("or", "nor") for word in _children(token, {"cc"}))
        for other in _children(token, {"conj"}):
            is_clause = bool(_children(other, SUBJECTS | OBJECTS | COMPLEMENTS))
            if not is_clause and len(joined) < MOST_JOINED:
                joined.append((other, carries or _has_denial(other)))
    return joined


def _has_denial(token: "Token") -> bool:
    return token.norm_ in DENIALS or any(
        word.norm_ in DENIALS
        and word.dep_ in ("neg", "det", "advmod", "preconj")
        and not (word.i + 1 < len(word.doc) and word.nbor().norm_ in DENIES_NOTHING_BEFORE)
        for word in token.children
    )


def _is_denied(verb: "Token", lemma: Lemma) -> bool:
    is_handed_on = verb.dep_ in ("ccomp", "xcomp") and lemma(verb.head) in HANDS_DENIAL_ON and _has_denial(verb.head)
    return _has_denial(verb) != is_handed_on


def _is_denied_thing(noun: "Token", lemma: Lemma) -> bool:
    """As in "not a good film" and "it does not have a good plot", but not in "I did not like the silly plot"."""
    is_indefinite = not any(word.norm_ not in ("a", "an", "any") for word in _children(noun, {"det", "poss"}))
    is_denied_object = (noun.dep_ == "attr" or (noun.dep_ == "dobj" and is_indefinite)) and _is_denied(noun.head, lemma)
    return is_denied_object or _has_denial(noun)


def _name(token: "Token", lemma: Lemma) -> str:
    """A noun is singular, with those that it is compounded of. Empty for a mere mark."""
    if not any(map(str.isalnum, token.text)):
        return ""
    last = lemma(token) if token.tag_ == "NNS" else token.norm_
    return " ".join([*(part.norm_ for part in token.lefts if part.dep_ == "compound"), last])
