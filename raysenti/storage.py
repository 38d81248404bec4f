"""Folders that appear whole or not at all, and never at the cost of someone else's files."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from raysenti.errors import UserError
from raysenti.location import Location, PathLike
from raysenti.workspace import draft_in

Json = dict[str, Any]
UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Kind:
    """A kind of folder. Its manifest holds the format, the request that made it, and a checksum of each file."""

    name: str
    format: int

    @property
    def manifest(self) -> str:
        return f"{self.name}.json"

    def is_at(self, folder: PathLike) -> bool:
        return (Location.of(folder) / self.manifest).is_file()

    def read(self, folder: Path) -> Json:
        """The manifest, once every file that it lists has been found intact."""
        manifest = self.finished_manifest(Location.of(folder))
        for name, expected in manifest["files"].items():
            if not (folder / name).is_file():
                raise self.damaged(folder, f"{name} is missing")
            if checksum(folder / name) != expected:
                raise self.damaged(folder, f"{name} is cut short or altered")
        return manifest

    def finished_manifest(self, folder: Location) -> Json:
        if not self.is_at(folder):
            cause = f"has no {self.manifest}" if folder.exists() else "does not exist"
            raise UserError(f"{folder} is not a {self.name}: it {cause}. Check the path.")
        manifest = self.manifest_at(folder)
        if manifest is None:
            raise self.damaged(folder, f"{self.manifest} cannot be read")
        if manifest["format"] > self.format:
            raise UserError(f"{folder} was written by a newer raysenti. Upgrade raysenti to open it.")
        if manifest.get(UNFINISHED):
            raise UserError(f"The {self.name} at {folder} is not finished. Wait, or run its command again.")
        return manifest

    def manifest_at(self, folder: Location) -> Json | None:
        try:
            manifest = json.loads((folder / self.manifest).read())
        except (OSError, ValueError):
            return None
        whole = isinstance(manifest, dict) and {"format", "request", "files"} <= manifest.keys()
        ours = whole and manifest.get("raysenti") == self.name
        return manifest if ours and all(Path(name).name == name != ".." for name in manifest["files"]) else None

    def local(self, folder: Location) -> Path:
        """The folder itself, or for one on S3 a copy in the cache, which is fetched again when it changes."""
        if not folder.is_remote:
            return folder.path
        manifest = self.finished_manifest(folder)
        copy = Location.of(cache_folder() / "s3" / hashlib.sha256(folder.uri.encode()).hexdigest()[:24])
        with FileLock(f"{copy}.lock"):
            if self.manifest_at(copy) != manifest:
                copy.delete()
                copy.path.mkdir()
                for name in (*manifest["files"], self.manifest):
                    (folder / name).copy_to(copy / name)
        return copy.path

    def damaged(self, folder: PathLike, cause: str) -> UserError:
        return UserError(f"The {self.name} at {folder} is damaged: {cause}. Copy it again, or make it anew.")

    def is_done(self, out: Location, request: Json, overwrite: bool) -> bool:
        """Whether `out` holds the answer to this request already. Raises if it may not be written."""
        if not out.is_file() and not out.children():
            return False
        manifest = self.manifest_at(out)
        if manifest is None:
            raise UserError(
                f"{out} holds something that is not a raysenti {self.name}, and is left alone. Choose another --out."
            )
        if overwrite:
            return False
        refuse_change(out, manifest["request"], request)
        if manifest.get(UNFINISHED):
            return False
        try:
            self.read(self.local(out))
        except UserError as error:
            raise UserError(f"{error} --overwrite replaces it.") from None
        return True

    def seal(self, folder: Path, request: Json, contents: Json) -> None:
        files = {file.name: checksum(file) for file in sorted(folder.iterdir())}
        self.write_manifest(Location.of(folder), {**contents, "request": request, "files": files})

    def write_manifest(self, folder: Location, contents: Json) -> None:
        write_json(folder / self.manifest, {"raysenti": self.name, "format": self.format, **contents})

    @contextmanager
    def publishing(self, out: Location, work: Location) -> Iterator[Path]:
        """An empty folder to fill and seal, which takes the place of `out` if the block ends well."""
        with draft_in(work) as new, self._uploading(new, out) if out.is_remote else self._renaming(new, out):
            yield new

    @contextmanager
    def _renaming(self, new: Path, place: Location) -> Iterator[None]:
        out, old = place.resolved().path, new.with_name("old")
        if out == Path.cwd() or os.path.ismount(out):
            raise UserError(f"{out} cannot be replaced while it is in use. Give a folder inside it as --out.")
        self._retire(old, out)  # in case a kill came between the two renames below
        try:
            yield
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            self._retire(old, out)

    def _retire(self, old: Path, out: Path) -> None:
        """Delete a replaced folder's own files, and hand on whatever else was kept in it."""
        if not old.exists():
            return
        if not out.exists():
            old.rename(out)
            return
        ours = {self.manifest, *self._files_at(Location.of(old))}
        for path in old.iterdir():
            if path.name not in ours:
                path.rename(out / (f"kept-{path.name}" if (out / path.name).exists() else path.name))
        shutil.rmtree(old)

    @contextmanager
    def _uploading(self, new: Path, out: Location) -> Iterator[None]:
        """S3 cannot rename, so the manifest says that the folder is unfinished until every file is there."""
        yield
        manifest, before = self.finished_manifest(Location.of(new)), self._files_at(out)
        for file in out.children():
            if file.name in manifest["files"].keys() - before:
                file.copy_to(out / f"kept-{file.name}")
        self.write_manifest(out, manifest | {UNFINISHED: True, "files": before | manifest["files"]})
        for name in manifest["files"]:
            Location.of(new / name).copy_to(out / name)
        for name in before.keys() - manifest["files"]:
            (out / name).delete()
        Location.of(new / self.manifest).copy_to(out / self.manifest)

    def _files_at(self, folder: Location) -> dict[str, str]:
        return (self.manifest_at(folder) or {"files": {}})["files"]


def changes_from(before: Json, now: Json) -> list[str]:
    return [
        f"another {name}" if name in ("input", "run", "ontology") else f"{name} {before.get(name)} instead of {value}"
        for name, value in json.loads(json.dumps(now)).items()
        if before.get(name) != value
    ]


def refuse_change(out: Location, before: Json, now: Json, verb: str = "made") -> None:
    if changes := changes_from(before, now):
        raise UserError(
            f"{out} was {verb} with {', '.join(changes[:4])}. Give --overwrite to replace it, or another --out."
        )


def checksum(file: Path) -> str:
    value = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"crc32:{value:08x}"


def write_json(file: PathLike, contents: Json) -> None:
    Location.of(file).write((json.dumps(contents, indent=1) + "\n").encode())


def cache_folder() -> Path:
    return Path(os.environ.get("RAYSENTI_CACHE") or platformdirs.user_cache_path("raysenti"))
