"""How large an input may be. Each limit lies well above what real reviews need."""

import io
from typing import Any, BinaryIO

from raysenti.errors import UserError

LONGEST_REVIEW = 1_000_000
"""In bytes. IMDb allows 10,000 characters."""
LONGEST_LINE = 16 << 20
LARGEST_PAGE = 64 << 20
LARGEST_DOCUMENT = 1 << 30
"""For a workbook or a JSON document, which cannot be read a piece at a time."""

MOST_GROWTH = 200
"""Packing shrinks reviews and pages 3 to 30 times. Deflate's own limit is near 1,000."""
ALWAYS_UNPACKED = 256 << 20
LARGEST_UNPACKED = 100 << 30
MOST_MEMBERS = 5_000_000


def require_unpackable(packed: int, size: int, members: int = 1) -> None:
    limit = min(LARGEST_UNPACKED, max(ALWAYS_UNPACKED, packed * MOST_GROWTH))
    if size > limit or members > MOST_MEMBERS:
        raise UserError(
            f"It unpacks to more than the limit of {limit >> 20:,} MB in {MOST_MEMBERS:,} files. "
            "If you trust it, unpack it yourself."
        )


class Unpacking(io.RawIOBase):
    """A stream that is being decompressed, and stops at the limit."""

    def __init__(self, stream: BinaryIO, packed: int) -> None:
        self.stream, self.packed, self.size = stream, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)  # type: ignore[attr-defined]
        self.size += count
        require_unpackable(self.packed, self.size)
        return count

    def close(self) -> None:
        self.stream.close()
        super().close()
