"""A file or folder on this machine or on S3, through Arrow's filesystems."""

import io
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

from pyarrow import fs

from raysenti.errors import UserError

S3 = "s3://"


@dataclass(frozen=True)
class Location:
    uri: str

    @classmethod
    def of(cls, given: "PathLike") -> "Location":
        name = given.uri if isinstance(given, Location) else os.fspath(given)
        if name.startswith(S3):
            return cls(name.rstrip("/"))
        if "://" in name:
            raise UserError(f"Cannot use {name}: only local paths and {S3} are supported. Copy it to one of those.")
        return cls(Path(name).expanduser().as_posix())

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.uri}/{name}" if self.is_remote else (self.path / name).as_posix())

    @property
    def is_remote(self) -> bool:
        return self.uri.startswith(S3)

    @property
    def path(self) -> Path:
        """Of a local one."""
        return Path(self.uri)

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.uri.rpartition("/")[0] if self.is_remote else self.path.parent.as_posix())

    def resolved(self) -> "Location":
        """As other processes, in other working folders, must be told it."""
        return self if self.is_remote else Location(self.path.resolve().as_posix())

    def info(self) -> fs.FileInfo:
        filesystem, path = locate(self.uri)
        return filesystem.get_file_info(path)

    def exists(self) -> bool:
        return self.info().type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.info().is_file

    def children(self) -> list["Location"]:
        filesystem, path = locate(self.uri)
        return [self / info.base_name for info in filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))]

    def read(self) -> bytes:
        filesystem, path = locate(self.uri)
        with filesystem.open_input_stream(path, compression=None) as stream:
            return stream.read()

    def write(self, contents: bytes | memoryview) -> None:
        self.write_with(lambda stream: stream.write(contents))

    def write_with(self, write: Callable[[BinaryIO], object]) -> None:
        """Whole or not at all, wherever the process is killed."""
        if self.is_remote:  # an object appears when its stream closes, which an interruption would make it do too
            write(buffer := io.BytesIO())
            filesystem, path = locate(self.uri)
            with filesystem.open_output_stream(path, compression=None) as stream:
                stream.write(buffer.getbuffer())
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{uuid.uuid4().hex}.draft")
        try:
            with draft.open("wb") as stream:
                write(stream)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    def copy_to(self, other: "Location") -> None:
        (ours, source), (theirs, target) = locate(self.uri), locate(other.uri)
        fs.copy_files(source, target, source_filesystem=ours, destination_filesystem=theirs)

    def delete(self) -> None:
        filesystem, path = locate(self.uri)
        with suppress(FileNotFoundError):
            if self.is_file():
                filesystem.delete_file(path)
            elif self.exists():
                filesystem.delete_dir(path)


PathLike = str | os.PathLike[str] | Location


def locate(uri: str) -> tuple[fs.FileSystem, str]:
    if not uri.startswith(S3):
        return fs.LocalFileSystem(), uri
    path = uri.removeprefix(S3).rstrip("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return _bucket(path.partition("/")[0], endpoint), path


@cache
def _bucket(name: str, endpoint: str | None) -> fs.FileSystem:
    # `from_uri` asks AWS for the bucket's region, which a store of one's own must not cause.
    return fs.S3FileSystem(endpoint_override=endpoint) if endpoint else fs.FileSystem.from_uri(f"{S3}{name}")[0]
