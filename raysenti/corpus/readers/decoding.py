"""Bytes to text."""

import io
import re
from collections.abc import Iterator

from bs4 import UnicodeDammit

from raysenti.corpus.files import open_bytes
from raysenti.corpus.limits import LONGEST_LINE
from raysenti.errors import UserError

BLOCK = 1 << 20
# Read as Windows-1252, Cyrillic or Chinese is runs of accents, and Mac Roman puts these signs inside words.
# UTF-8 with one stray byte has the last two where its accents and its curly quotes were.
_NOT_WESTERN = re.compile("[\xa1-\xff]{4}|[a-z][‚ƒ„†‡ˆ‰Š‹ŒŽ]|Ã[\xa0-\xbf]|â€")


def text_of(data: bytes, encoding: str | None, is_html: bool = False) -> str:
    return (_decoded(data, encoding, is_html).unicode_markup or "") if data else ""


def _decoded(data: bytes, encoding: str | None, is_html: bool = False) -> UnicodeDammit:
    """After a byte-order mark comes UTF-8, then what a page declares or else Windows-1252."""
    likely = ["utf-8"] if is_html else ["utf-8", "windows-1252"]
    result = UnicodeDammit(data, [encoding] if encoding else [], is_html=is_html, user_encodings=likely)
    is_guess = not (encoding or (result.original_encoding or "utf").startswith("utf") or result.declared_html_encoding)
    if is_guess and (odd := _NOT_WESTERN.search(data.decode("cp1252", "replace").replace("\ufffd", "†"))):
        raise UserError(f"Its encoding is unclear: it would read {odd[0]!r}. Save it as UTF-8, or give --encoding.")
    return result


def encoding_of(uri: str, given: str | None) -> str:
    """Judged on the first block that is not plain ASCII, however far into the file that lies."""
    if given:
        return given
    with io.BufferedReader(open_bytes(uri)) as stream:  # type: ignore[type-var]
        while (block := stream.read(BLOCK)) and block.isascii():
            pass
        # UTF-8 must not be cut inside a character, nor UTF-16 at an odd byte.
        sample = block if b"\0" in block[:4] + block[-2:] else block + stream.readline(BLOCK)
    return (sample and _decoded(sample, None).original_encoding) or "utf-8"


def lines_of(uri: str, encoding: str) -> Iterator[str]:
    """With their line ends, which are CR, LF or both and never U+0085 or the like."""
    with io.TextIOWrapper(io.BufferedReader(open_bytes(uri), 1 << 16), encoding, newline="") as stream:  # type: ignore[type-var]
        try:
            line = stream.readline(LONGEST_LINE).removeprefix("\ufeff")
            if line[:20].count("\0") > 2 and line[:20].strip("\0"):
                raise UserError("It looks like UTF-16 without a byte-order mark. Give --encoding utf-16-le or -be.")
            while line:
                if len(line) >= LONGEST_LINE:
                    raise UserError(f"A line is longer than the limit of {LONGEST_LINE >> 20} MB. Is it reviews?")
                yield line
                line = stream.readline(LONGEST_LINE)
        except UnicodeError as error:
            raise UserError(f"It is not all in {encoding} ({error}). Save it as UTF-8, or give --encoding.") from None
