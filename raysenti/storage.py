"""Folders that appear whole or not at all, and never at the cost of someone else's files."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock, Timeout

from raysenti.errors import UserError

Json = dict[str, Any]
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Kind:
    """A kind of folder. Its manifest holds the format, the request that made it, and a checksum of each file."""

    name: str
    format: int

    @property
    def manifest(self) -> str:
        return f"{self.name}.json"

    def is_at(self, folder: PathLike) -> bool:
        return (Path(folder) / self.manifest).is_file()

    def read(self, folder: Path) -> Json:
        """The manifest, once every file that it lists has been found intact."""
        if not self.is_at(folder):
            cause = f"has no {self.manifest}" if folder.exists() else "does not exist"
            raise UserError(f"{folder} is not a {self.name}: it {cause}. Check the path.")
        manifest = self._manifest(folder)
        if manifest is None:
            raise self.damaged(folder, f"{self.manifest} cannot be read")
        if manifest["format"] > self.format:
            raise UserError(f"{folder} was written by a newer raysenti. Upgrade raysenti to open it.")
        for name, expected in manifest["files"].items():
            if not (folder / name).is_file():
                raise self.damaged(folder, f"{name} is missing")
            if checksum(folder / name) != expected:
                raise self.damaged(folder, f"{name} is cut short or altered")
        return manifest

    def damaged(self, folder: Path, cause: str) -> UserError:
        return UserError(f"The {self.name} at {folder} is damaged: {cause}. Copy it again, or make it anew.")

    def is_done(self, out: Path, request: Json, overwrite: bool) -> bool:
        """Whether `out` holds the answer to this request already. Raises if it may not be written."""
        if not out.exists() or (out.is_dir() and not any(out.iterdir())):
            return False
        manifest = self._manifest(out)
        if manifest is None:
            raise UserError(
                f"{out} holds something that is not a raysenti {self.name}, and is left alone. Choose another --out."
            )
        if overwrite:
            return False
        refuse_change(out, manifest["request"], request)
        try:
            self.read(out)
        except UserError as error:
            raise UserError(f"{error} --overwrite replaces it.") from None
        return True

    def seal(self, folder: Path, request: Json, contents: Json) -> None:
        files = {file.name: checksum(file) for file in sorted(folder.iterdir())}
        manifest = {
            "raysenti": self.name,
            "format": self.format,
            **contents,
            "request": request,
            "files": files,
        }
        write_json(folder / self.manifest, manifest)

    @contextmanager
    def publishing(self, out: Path) -> Iterator[Path]:
        """An empty folder to fill and seal, which takes the place of `out` if the block ends well."""
        out = out.resolve()
        if out == Path.cwd() or os.path.ismount(out):
            raise UserError(f"{out} cannot be replaced while it is in use. Give a folder inside it as --out.")
        with workspace(out) as work:
            new, old = work / "new", work / "old"
            self._retire(old, out)  # in case a kill came between the two renames below
            shutil.rmtree(new, ignore_errors=True)
            new.mkdir()
            try:
                yield new
                if out.exists():
                    out.rename(old)
                new.rename(out)
            finally:
                shutil.rmtree(new, ignore_errors=True)
                self._retire(old, out)

    def _retire(self, old: Path, out: Path) -> None:
        """Delete a replaced folder's own files, and hand on whatever else was kept in it."""
        if not old.exists():
            return
        if not out.exists():
            old.rename(out)
            return
        ours = {self.manifest, *(self._manifest(old) or {"files": []})["files"]}
        for path in old.iterdir():
            if path.name not in ours:
                path.rename(out / (f"kept-{path.name}" if (out / path.name).exists() else path.name))
        shutil.rmtree(old)

    def _manifest(self, folder: Path) -> Json | None:
        try:
            manifest = json.loads((folder / self.manifest).read_bytes())
        except (OSError, ValueError):
            return None
        whole = isinstance(manifest, dict) and {"format", "request", "files"} <= manifest.keys()
        return manifest if whole and manifest.get("raysenti") == self.name else None


@contextmanager
def workspace(out: Path) -> Iterator[Path]:
    """A hidden folder beside `out`, and so on its disk, which one command at a time may hold."""
    if "runtime_resources" in out.parts:
        raise UserError(f"{out} lies in a Ray job's working folder, which Ray deletes. Give --out an absolute path.")
    work = out.with_name(f".{out.name}.partial")
    try:
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None
    lock = FileLock(work / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another command is writing {out}. Wait for it, or choose another --out.") from None
    try:
        yield work
    finally:
        with suppress(OSError):
            (work / "lock").unlink()
        lock.release()
        with suppress(OSError):
            work.rmdir()


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write, which takes the place of `file` if the block ends well."""
    file = file.resolve()
    with workspace(file) as work:
        try:
            yield work / "new"
            (work / "new").replace(file)
        finally:
            (work / "new").unlink(missing_ok=True)


def local_path(path: PathLike) -> Path:
    if "://" in os.fspath(path):
        raise UserError(f"{path} is not a local path. Only sources of reviews may be on S3; copy the rest.")
    return Path(path).expanduser()


def refuse_change(out: Path, before: Json, now: Json) -> None:
    now = json.loads(json.dumps(now))
    changes = [
        f"another {name}" if name in ("input", "run") else f"{name} {before.get(name)} instead of {value}"
        for name, value in now.items()
        if before.get(name) != value
    ]
    if changes:
        raise UserError(
            f"{out} was made with {', '.join(changes[:4])}. Give --overwrite to replace it, or another --out."
        )


def checksum(file: Path) -> str:
    value = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"crc32:{value:08x}"


def write_json(file: Path, contents: Json) -> None:
    file.write_text(json.dumps(contents, indent=1) + "\n", encoding="utf-8")


def cache_folder() -> Path:
    return Path(os.environ.get("RAYSENTI_CACHE") or platformdirs.user_cache_path("raysenti"))
