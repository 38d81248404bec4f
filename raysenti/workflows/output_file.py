"""One output file under the rules of a corpus or run: whole or absent, and never over someone else's.

A CSV file has no room for a manifest, so the record of what was written is kept in the user's cache.
"""

import hashlib
import json
import os
from contextlib import suppress

from raysenti.errors import UserError
from raysenti.location import Location, PathLike
from raysenti.storage import Json, cache_folder, checksum, refuse_change, write_json
from raysenti.workspace import replacing


def page_at(out: PathLike) -> Location:
    if not str(out).lower().endswith((".html", ".htm")):
        raise UserError(f"{out} is to be a web page. Give --out a name that ends in .html.")
    return Location.of(out)


class OutputFile:
    def __init__(self, path: Location, request: Json) -> None:
        self.path, self.request = path, request
        name = hashlib.sha256(os.fsencode(path.resolved().uri)).hexdigest()[:24]
        self.receipt = cache_folder() / "outputs" / f"{name}.json"

    def done_already(self, overwrite: bool) -> Json | None:
        """The earlier report, if the file answers this very request. Raises if it may not be written."""
        if not self.path.exists() or self.path.info().size == 0:
            return None
        receipt = {}
        with suppress(OSError, ValueError):
            receipt = json.loads(self.receipt.read_bytes())
        if not self.path.is_file() or receipt.get("checksum") != self._state():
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
            write_json(self.receipt, {"checksum": self._state(), "request": self.request, "report": report})
        return report

    def _state(self) -> str:
        if not self.path.is_remote:
            return checksum(self.path.path)
        info = self.path.info()
        return f"{info.size}@{info.mtime_ns}"
