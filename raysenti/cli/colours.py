"""A review in the terminal, with the words that mattered in colour."""

from collections.abc import Sequence

from rich.text import Text

from raysenti.progress import printable
from raysenti.runs.explanation import pieces
from raysenti.storage import Json

FOR, AGAINST, ATTENDED = ("light_sky_blue1", "deep_sky_blue1"), ("navajo_white1", "dark_orange"), ("thistle1", "orchid")
"""A pale and a strong shade of each."""
WORDS_LISTED, LONGEST_PLAIN_STRETCH = 5, 400
FAINTEST, STRONG_FROM = 0.15, 0.5


def explained(text: str, answer: Json) -> Text:
    """The lists say the same as the colours, for a terminal or a reader without them."""
    label, words = answer["prediction"], answer["explanation"]
    lines = [
        Text(f"{label}, {answer['confidence']:.0%}", "bold"),
        _coloured(text, words, FOR),
        _listed(f"For {label}", FOR, [word for word in words if word["weight"] > 0]),
        _listed("Against", AGAINST, [word for word in words if word["weight"] < 0]),
    ]
    if attended := answer.get("attention"):
        most = sorted(attended, key=lambda word: -word["weight"])
        lines += [_coloured(text, attended, ATTENDED), _listed("Attention", ATTENDED, most)]
    return Text("\n").join(filter(None, lines))


def _coloured(text: str, words: Sequence[Json], shades: Sequence[str]) -> Text:
    line = Text()
    for piece, share in pieces(text, words, LONGEST_PLAIN_STRETCH):
        shade = (shades if share > 0 else AGAINST)[abs(share) >= STRONG_FROM]
        line.append(printable(piece), f"black on {shade}" if abs(share) >= FAINTEST else None)
    return line


def _listed(title: str, shades: Sequence[str], words: Sequence[Json]) -> Text | None:
    listed = ", ".join(f"{printable(word['word'])} {abs(word['weight']):.2f}" for word in words[:WORDS_LISTED])
    return Text.assemble((title, f"black on {shades[0]}"), f": {listed}") if words else None
