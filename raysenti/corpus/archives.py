"""Unpacking .zip and .tar files into a scratch folder, within limits."""

import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from raysenti.corpus.files import File, files_under, open_seekable
from raysenti.errors import UserError

SUFFIXES = (".zip", ".tar", ".tgz")
MOST_GROWTH = 200
"""Reviews and pages shrink 3 to 30 times. Deflate's limit is near 1,000."""
ALWAYS_ALLOWED = 256 << 20
LARGEST_UNPACKED = 100 << 30
MOST_MEMBERS = 5_000_000


def unpacked(files: Iterable[File], scratch: Path) -> list[File]:
    """The files, each archive replaced by what it holds."""
    return [found for file in files for found in (_unpack(file, scratch) if file.suffix in SUFFIXES else [file])]


def require_within_limits(packed: int, size: int, members: int) -> None:
    limit = min(LARGEST_UNPACKED, max(ALWAYS_ALLOWED, packed * MOST_GROWTH))
    if size > limit or members > MOST_MEMBERS:
        raise UserError(
            f"It unpacks to more than the limit of {limit >> 20:,} MB in {MOST_MEMBERS:,} files. "
            "If you trust it, unpack it yourself."
        )


def _unpack(file: File, scratch: Path) -> list[File]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        (_unzip if file.suffix == ".zip" else _untar)(file, folder)
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from None
    except tarfile.FilterError as error:
        raise UserError(f"{file.name} is refused: {error}. Pack it again with relative paths.") from None
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{file.name} cannot be unpacked: {error}. Download or pack it again.") from None
    return files_under(folder.as_posix(), file.name)


def _unzip(file: File, folder: Path) -> None:
    with open_seekable(file.uri) as stream, zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        require_within_limits(file.size, sum(member.file_size for member in members), len(members))
        archive.extractall(folder)  # it strips ".." and leading slashes, and makes no links


def _untar(file: File, folder: Path) -> None:
    size = 0
    with open_seekable(file.uri) as stream, tarfile.open(fileobj=stream) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            require_within_limits(file.size, size, count)
            if member.isfile():
                archive.extract(member, folder, set_attrs=False, filter="data")
