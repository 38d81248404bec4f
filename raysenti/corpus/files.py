"""From what a user names (files, folders, globs, archives, s3:// URIs) to a list of files."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa
from pyarrow import fs

from raysenti.corpus.demo_reviews import DEMO, demo_file
from raysenti.corpus.limits import Unpacking
from raysenti.corpus.store import CORPUS, Corpus
from raysenti.errors import UserError
from raysenti.location import Location, PathLike, locate
from raysenti.storage import checksum

Sources = PathLike | Iterable[PathLike]

# Hidden and system files, Excel's lock files, and Spark's bookkeeping.
_CLUTTER = re.compile(r"(^|/)(\.|~\$|__MACOSX/|_SUCCESS$|_(common_)?metadata$|_temporary/)")
LARGEST_CHECKSUMMED = 1 << 30
_PAGE_ASSETS = "_files"
_OUR_MANIFESTS = ("corpus.json", "run.json", "sweep.json", "graph.json", "export.json")


@dataclass(frozen=True)
class File:
    uri: str
    name: str
    """What the user knows it by, always with forward slashes."""
    size: int
    named: bool
    """Whether it was asked for by name. Such a file has to be readable."""
    modified: float = 0.0

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122 (pathlib is 10x slower)

    @property
    def stem(self) -> str:
        name = re.sub(r"(?i)\.gz$", "", self.name.rpartition("/")[2])
        return name.rpartition(".")[0] or name

    @property
    def is_remote(self) -> bool:
        return "://" in self.uri


def listed(sources: Sources) -> list[str]:
    names = [sources] if isinstance(sources, str | os.PathLike | Location) else sources
    return [name.uri if isinstance(name, Location) else os.fspath(name) for name in names]


def find_files(sources: Sources, *outputs: Location | None) -> list[File]:
    """Each file once, but not the command's own outputs, which may lie among its input."""
    found = {file.uri: file for name in listed(sources) for file in _expand(name)}
    for output in filter(None, outputs):
        if (file := found.pop(_absolute(output), None)) and file.named:
            raise UserError(f"{output} is both the input and the output. Choose another --out.")
    if not found:
        raise UserError("No source was given. Name a file or folder of reviews.")
    return list(found.values())


def files_under(folder: str, name: str) -> list[File]:
    filesystem, path = locate(folder)
    infos = [info for info in filesystem.get_file_info(fs.FileSelector(path, recursive=True)) if info.is_file]
    inside = {info.path[len(path) :].lstrip("/"): info for info in infos}
    passed_over = set(_passed_over(inside))
    return [
        _file(
            f"{folder.rstrip('/')}/{relative}",
            f"{name.rstrip('/')}/{relative}",
            inside[relative],
            named=False,
        )
        for relative in sorted(inside)
        if not _CLUTTER.search(relative) and passed_over.isdisjoint(_folders_above(relative))
    ]


def open_bytes(uri: str) -> BinaryIO:
    """A stream of the file, unzipped if its name ends in .gz."""
    filesystem, path = locate(uri)
    if not uri.lower().endswith(".gz"):
        return filesystem.open_input_stream(path, compression=None)
    stream = filesystem.open_input_stream(path, compression="gzip")
    return cast(BinaryIO, Unpacking(stream, packed=filesystem.get_file_info(path).size))


def open_seekable(uri: str) -> pa.NativeFile:
    filesystem, path = locate(uri)
    return filesystem.open_input_file(path)


def read_whole(uri: str, limit: int, what: str) -> bytes:
    blocks, size = [], 0
    with open_bytes(uri) as stream:
        while block := stream.read(1 << 20):
            blocks.append(block)
            size += len(block)
            if size > limit:
                raise UserError(f"It is larger than the {limit >> 20} MB that {what} may be. Split it up.")
    return b"".join(blocks)


def identity(files: Sequence[File]) -> str:
    """Changes when the input does. A large or remote one goes by sizes and times, to spare reading it twice."""
    digest, is_large = hashlib.sha256(), sum(file.size for file in files) > LARGEST_CHECKSUMMED
    for file in files:
        state = file.modified if is_large or file.is_remote else checksum(Path(file.uri))
        digest.update(ascii((file.name.split("/")[-2 if not file.named else -1 :], file.size, state)).encode())
    return digest.hexdigest()[:16]


def _expand(name: str) -> list[File]:
    place = Location.of(name)
    if name == DEMO and not place.exists():
        return _expand(str(demo_file()))
    uri, name = _absolute(place), name.replace(os.sep, "/")
    try:
        if CORPUS.is_at(place):
            return [replace(_expand(str(part))[0], named=False) for part in Corpus.open(CORPUS.local(place)).parts]
        filesystem, path = locate(uri)
        info = filesystem.get_file_info(path)
        if info.is_file:
            return [_file(uri, name, info, named=True)]
        files = files_under(uri, name) if info.type == fs.FileType.Directory else _matching(uri, name)
    except (OSError, pa.ArrowInvalid) as error:
        raise UserError(f"Cannot list {name}: {error}. Check the path and your access to it.") from None
    if not files:
        cause = "is empty" if info.type == fs.FileType.Directory else "does not exist, and matches no file"
        raise UserError(f"{name} {cause}. Check the path.")
    return files


def _matching(uri: str, name: str) -> list[File]:
    if not glob.has_magic(name):
        return []
    if "://" in uri:
        folder = re.split(r"[*?\[]", uri)[0].rpartition("/")[0]
        return [file for file in files_under(folder, folder) if fnmatch(file.uri, uri.replace("**/", "*"))]
    matches = sorted(glob.glob(os.path.expanduser(name), recursive=True))  # noqa: PTH111, PTH207
    return [replace(file, named=False) for match in matches for file in _expand(match)]


def _passed_over(paths: Iterable[str]) -> Iterator[str]:
    """Subfolders that hold a saved page's assets, or whatever raysenti made from the files around them."""
    for path in paths:
        folder, _, name = path.rpartition("/")
        if folder and name in _OUR_MANIFESTS:
            yield folder
        elif name.endswith((".html", ".htm")):
            yield f"{path.rpartition('.')[0]}{_PAGE_ASSETS}"


def _absolute(place: Location) -> str:
    return place.resolved().uri if place.is_remote or ".." in place.path.parts else place.path.absolute().as_posix()


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _file(uri: str, name: str, info: fs.FileInfo, named: bool) -> File:
    return File(uri, name, info.size, named, info.mtime_ns or 0)
