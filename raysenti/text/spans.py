"""Where the words of a review stand, in the text as it was given, tags and all."""

import re

from raysenti.text.markup import ENTITY, TAG
from raysenti.text.words import APOSTROPHES

_ESCAPED_MARK = r"&(?:amp|quot|nbsp|[lg]t|[lr]dquo|[mn]dash|hellip|#34|#160);"
_ACCENTS_AND_VOWEL_SIGNS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e4e"
_LETTERS = rf"(?:[\w{_ACCENTS_AND_VOWEL_SIGNS}]|(?!{_ESCAPED_MARK}){ENTITY})+"
_PICTOGRAPH = r"[\u2600-\u27bf\u2b50\U0001f300-\U0001faff]"
_WORD = re.compile(
    rf"{TAG}|{_ESCAPED_MARK}|({_LETTERS}(?:(?:[{APOSTROPHES}]+|-|(?<=\d)[/.,](?=\d)){_LETTERS})*|{_PICTOGRAPH})"
)

Span = tuple[int, int]


def word_spans(text: str) -> list[Span]:
    """One word may hold marks, as do "didn't", "well-made" and "8/10"."""
    return [found.span() for found in _WORD.finditer(text) if found[1]]


def without(text: str, start: int, end: int) -> str:
    """No double space is left, which would be a token of its own to some encoders."""
    before, after = text[:start], text[end:]
    return (before if after[:1].isalnum() else before.removesuffix(" ")) + after
