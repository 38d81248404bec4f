"""One output file under the rules of a corpus or run: whole or absent, and never over someone else's.

A CSV file has no room for a manifest, so the record of what was written is kept in the user's cache.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from raysenti.corpus.files import File
from raysenti.errors import UserError
from raysenti.location import Location, PathLike
from raysenti.storage import Json, cache_folder, checksum, refuse_change, write_json
from raysenti.workspace import replacing

RECEIPTS = "outputs"


def page_at(out: PathLike) -> Location:
    if not str(out).lower().endswith((".html", ".htm")):
        raise UserError(f"{out} is to be a web page. Give --out a name that ends in .html.")
    return Location.of(out)


class OutputFile:
    def __init__(self, path: Location, request: Json) -> None:
        self.path, self.request = path, request

    def done_already(self, overwrite: bool) -> Json | None:
        """The earlier report, if the file answers this very request. Raises if it may not be written."""
        if not self.path.exists() or self.path.info().size == 0:
            return None
        if not (receipt := _valid_receipt(self.path)):
            raise UserError(
                f"{self.path} exists, and is not as raysenti wrote it, so it is left alone. "
                "Remove it, or choose another --out."
            )
        if overwrite:
            return None
        refuse_change(self.path, receipt["request"], self.request)
        return receipt["report"]

    def write(self, contents: bytes, report: Json) -> Json:
        with replacing(self.path) as file:
            file.write_bytes(contents)
        return self.record(report)

    def record(self, report: Json) -> Json:
        with suppress(OSError):  # without a cache, the file is merely taken for someone else's next time
            receipt = {"checksum": _state(self.path), "request": self.request, "report": report}
            write_json(_receipt_file(self.path), receipt)
        return report


def without_outputs(files: Iterable[File]) -> list[File]:
    """But for those asked for by name. A file's name alone clears nearly all of them, which matters for many."""
    names = {receipt.name.partition("-")[0] for receipt in (cache_folder() / RECEIPTS).glob("*")}
    return [
        file
        for file in files
        if file.named or _digest(file.uri.rpartition("/")[2]) not in names or not _valid_receipt(Location(file.uri))
    ]


def _valid_receipt(path: Location) -> Json | None:
    """The record of a file that raysenti wrote, and that has not changed since."""
    with suppress(OSError, ValueError):
        receipt = json.loads(_receipt_file(path).read_bytes())
        return receipt if path.is_file() and receipt.get("checksum") == _state(path) else None
    return None


def _receipt_file(path: Location) -> Path:
    real = path.resolved()
    return cache_folder() / RECEIPTS / f"{_digest(real.name)}-{_digest(real.uri)}.json"


def _digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:24]


def _state(path: Location) -> str:
    if not path.is_remote:
        return checksum(path.path)
    info = path.info()
    return f"{info.size}@{info.mtime_ns}"
