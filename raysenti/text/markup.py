"""From a review as stored, with tags and entities, to plain text."""

import html
import html.entities
import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.text.ragged import Ragged, compiled

# Only real tag names with well-formed attributes count, so "I <3 it" and "a <b and c> d" lose nothing.
_ATTRIBUTES = r"""(?:\s+[a-z][\w:-]*\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?"""
_BREAKING = "br|p|div|hr|li|ul|ol|blockquote|h[1-6]|table|tbody|tr|td|th|pre"
_INLINE = "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|strike|del|ins|code|cite|img|spoiler"
_BREAKING_TAG = rf"<(?i:/?(?:{_BREAKING}){_ATTRIBUTES})>"
_INLINE_TAG = re.compile(rf"<(?i:/?(?:{_INLINE}){_ATTRIBUTES})>")
TAG = f"{_BREAKING_TAG}|{_INLINE_TAG.pattern}"
# The semicolon is required: `html.unescape` alone would turn "this&nothing" into "this¬hing".
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"

# Text that was Windows-1252 but was read as Latin-1 has control codes for its quotes and dashes.
_CONTROLS = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)} | {
    0: "",
    0xA0: " ",
}
_CONTROL = re.compile("[\0\x80-\xa0]")
_NEEDS_NORMALISING = (0x00, 0x0D, 0xC2, 0xCC, 0xCD)  # the first byte of those, of CR and of combining accents

Cleaner = Callable[[pa.Array | pa.ChunkedArray], pa.Array]
"""`plain_text` or `normalised`."""


def plain_text(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Tags and entities become text, which is then `normalised`."""
    # Arrow takes out the one tag that most reviews have; the few with more go through Python.
    texts = pc.replace_substring_regex(texts, _BREAKING_TAG, "\n")
    return _mended(texts, (*_NEEDS_NORMALISING, *b"<&"), lambda text: _normalised(_decoded(text)))


def normalised(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Trimmed, with `\\n` for line ends and with accents composed. A null is empty."""
    return _mended(texts, _NEEDS_NORMALISING, _normalised)


def _mended(texts: pa.Array | pa.ChunkedArray, marks: tuple[int, ...], mend: Callable[[str], str]) -> pa.Array:
    data = Ragged.from_strings(texts)
    strings, marked = data.to_strings(), pa.array(_holds_any(data.values, data.offsets, marks))
    if marked.true_count:
        mended = [mend(text) for text in strings.filter(marked).to_pylist()]
        strings = pc.replace_with_mask(strings, marked, pa.array(mended, strings.type))
    return pc.utf8_trim_whitespace(strings)


def _normalised(text: str) -> str:
    text = _CONTROL.sub(lambda found: _CONTROLS[ord(found[0])], text.replace("\r\n", "\n").replace("\r", "\n"))
    return unicodedata.normalize("NFC", text)


def _decoded(text: str) -> str:
    return re.sub(ENTITY, _character, _INLINE_TAG.sub("", text))


def _character(entity: re.Match[str]) -> str:
    name = entity[0][1:]
    return html.unescape(entity[0]) if name[0] == "#" else html.entities.html5.get(name, entity[0])


@compiled
def _holds_any(data: np.ndarray, offsets: np.ndarray, marks: tuple[int, ...]) -> np.ndarray:
    holds = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(holds)):
        text, found = data[offsets[row] : offsets[row + 1]], np.uint8(0)
        for mark in marks:
            for at in range(len(text)):  # without an early exit, this compiles to vector instructions
                found |= np.uint8(text[at] == np.uint8(mark))
        holds[row] = found
    return holds
