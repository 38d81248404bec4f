"""What every tokenizer offers."""

from pathlib import Path
from typing import Protocol

import pyarrow as pa

from raysenti.text.ragged import Ragged


class Tokenizer(Protocol):
    def __len__(self) -> int:
        """The number of different ids."""

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Ragged:
        """The int32 ids of each plain text."""

    def save(self, folder: Path) -> None: ...
