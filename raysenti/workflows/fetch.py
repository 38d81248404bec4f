"""Download a public data set, and check that it is the one that was published."""

import hashlib
import http.client
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from raysenti.errors import UserError, unknown
from raysenti.location import Location, PathLike
from raysenti.progress import downloading, say
from raysenti.storage import Json
from raysenti.workspace import replacing

TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Download:
    url: str
    size: int
    sha256: str
    credit: str


DATA_SETS = {
    "imdb": Download(
        "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        84_125_825,
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
        "The Large Movie Review Dataset, by Maas et al. (ACL 2011)",
    )
}


def fetch(name: str, out: PathLike = ".", *, url: str | None = None) -> Json:
    """Save the data set's archive in the folder `out`. `url` names a mirror."""
    if name not in DATA_SETS:
        raise unknown("data set", name, DATA_SETS)
    wanted = DATA_SETS[name]
    place = Location.of(out) / wanted.url.rpartition("/")[2]
    if place.is_remote:
        raise UserError(f"{out} is not a local folder. Fetch to one; `prepare` can write its corpus to S3.")
    file = place.path
    if not file.exists():
        with replacing(place) as partial:
            _download(url or wanted.url, partial, wanted.size)
            if _sha256(partial) != wanted.sha256:
                raise UserError(f"What {url or wanted.url} sent has the wrong checksum. Try again, or give --url.")
    elif file.is_file() and _sha256(file) == wanted.sha256:
        say(f"{file} is already there.")
    else:
        raise UserError(f"{file} exists with another checksum, and is left alone. Remove it, or give another --out.")
    return {"file": str(file), "sha256": wanted.sha256, "credit": wanted.credit}


def _download(url: str, file: Path, size: int) -> None:
    try:
        with (
            urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response,
            downloading(response, size) as body,
            file.open("wb") as stream,
        ):
            while stream.tell() <= size and (block := body.read(1 << 20)):
                stream.write(block)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise UserError(f"Cannot download {url}: {error}. Check the connection, or give a mirror as --url.") from None


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
