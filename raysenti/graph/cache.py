"""The triples of every text that was ever parsed for training, so that none is parsed twice."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from raysenti.errors import UserError

WAIT_SECONDS = 120


@dataclass(frozen=True)
class Cache:
    file: Path

    def get(self, texts: Sequence[str]) -> list[str | None]:
        with self._open() as database:
            rows = (database.execute("SELECT found FROM parsed WHERE key = ?", [_key(text)]) for text in texts)
            return [next(row, [None])[0] for row in rows]

    def put(self, texts: Iterable[str], found: Iterable[str]) -> None:
        with self._open() as database:
            database.executemany(
                "INSERT OR IGNORE INTO parsed VALUES (?, ?)", zip(map(_key, texts), found, strict=True)
            )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.file, timeout=WAIT_SECONDS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS parsed (key BLOB PRIMARY KEY, found TEXT)")
                yield database
        except sqlite3.Error as error:
            raise UserError(f"Cannot use the cache {self.file}: {error}. Delete it, or set RAYSENTI_CACHE.") from None


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
