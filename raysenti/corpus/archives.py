"""Unpacking .zip and .tar files into a scratch folder, within limits."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from raysenti.corpus.files import File, files_under, open_seekable
from raysenti.corpus.limits import require_unpackable
from raysenti.errors import UserError

SUFFIXES = (".zip", ".tar", ".tgz")


def unpacked(files: Iterable[File], scratch: Path) -> list[File]:
    """The files, each archive replaced by what it holds."""
    return [found for file in files for found in (_unpack(file, scratch) if file.suffix in SUFFIXES else [file])]


def _unpack(file: File, scratch: Path) -> list[File]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        members = (_unzip if file.suffix == ".zip" else _untar)(file, folder)
        if members > sum(len(names) for _, _, names in folder.walk()):
            raise UserError("Some of its files have names that this system cannot tell apart. Rename them.")
    except UserError as error:
        raise UserError(f"{file.name}: {error}") from None
    except Exception as error:  # each compression has errors of its own, and not every Python has them all
        if getattr(error, "errno", None):  # the disk is at fault, not the archive
            raise
        raise UserError(f"{file.name} cannot be unpacked: {error}. Download or pack it again.") from None
    return files_under(folder.as_posix(), file.name)


def _unzip(file: File, folder: Path) -> int:
    with open_seekable(file.uri) as stream, zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        require_unpackable(file.size, sum(member.file_size for member in members), len(members))
        archive.extractall(folder)  # it strips ".." and leading slashes, and makes no links
    return sum(not member.is_dir() for member in members)


def _untar(file: File, folder: Path) -> int:
    size, targets = 0, set()  # a name that recurs is a newer version of that file
    with open_seekable(file.uri) as stream, tarfile.open(fileobj=stream) as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            require_unpackable(file.size, size, count)
            if member.isfile():  # no links are made, so a path leads where it says
                target = folder / member.name
                if not target.is_relative_to(folder) or ".." in target.parts:
                    raise UserError(f"It is refused, as {member.name!r} points outside it. Pack it again.")
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as copy:
                    shutil.copyfileobj(archive.extractfile(member), copy)  # type: ignore[arg-type]
                targets.add(str(target))
    return len(targets)
