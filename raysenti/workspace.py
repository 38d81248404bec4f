"""A hidden folder beside an output, which one command at a time may hold."""

import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from raysenti.errors import UserError
from raysenti.location import Location

RAY_RECORDS = "ray"
RENEW_LEASE_EVERY_SECONDS = 2.0
RENEWALS_A_DEAD_LEASE_MISSES = 5


@contextmanager
def workspace(out: Location) -> Iterator[Location]:
    """It outlives the command only if something was left in it to resume from."""
    place = out.resolved()
    if "runtime_resources" in place.uri.split("/"):
        raise UserError(f"{place} lies in a Ray job's working folder, which Ray deletes. Give --out an absolute path.")
    if place.is_remote and place.uri.count("/") < 3:
        raise UserError(f"{out} is a whole bucket. Give a folder inside it as --out.")
    work = place.parent / f".{place.name}.partial"
    busy = UserError(f"Another command is writing {out}. Wait for it, or choose another --out.")
    with ExitStack() as stack:
        try:
            stack.enter_context(_lease(work, busy) if work.is_remote else _lock(work.path, busy))
        except OSError as error:
            raise UserError(f"Cannot write to {out}: {error.strerror or error}. Choose another --out.") from None
        stack.callback((work / RAY_RECORDS).delete)
        yield work


@contextmanager
def replacing(file: Location) -> Iterator[Path]:
    """A local path to write, which takes the place of `file` if the block ends well."""
    with workspace(file) as work, draft_in(work) as draft:
        yield draft / "file"
        if file.is_remote:
            Location.of(draft / "file").copy_to(file)
        else:
            (draft / "file").replace(file.resolved().path)


@contextmanager
def draft_in(work: Location) -> Iterator[Path]:
    """An empty local folder. For a local output it is on that disk, so that a rename puts it in place."""
    if work.is_remote:
        with tempfile.TemporaryDirectory(prefix="raysenti-") as folder:
            yield Path(folder)
        return
    draft = work / "draft"
    draft.delete()  # a killed command's
    draft.path.mkdir()
    try:
        yield draft.path
    finally:
        draft.delete()


@contextmanager
def _lock(work: Path, busy: UserError) -> Iterator[None]:
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise busy from None
    try:
        yield
    finally:
        with suppress(OSError):
            (work / "lock").unlink()
        lock.release()
        with suppress(OSError):
            work.rmdir()


@contextmanager
def _lease(work: Location, busy: UserError) -> Iterator[None]:
    """S3 has no locks, but lists what was just written. Each command keeps rewriting a file, and yields to any other
    that it sees change, so no two clocks need agree."""
    mine, ended = work / f"lease-{uuid.uuid4().hex}", threading.Event()

    def renew() -> None:
        while not ended.wait(RENEW_LEASE_EVERY_SECONDS):
            with suppress(OSError):
                mine.write(uuid.uuid4().bytes)

    def others() -> dict[Location, bytes]:
        try:
            return {file: file.read() for file in work.children() if file.name.startswith("lease-") and file != mine}
        except FileNotFoundError:
            raise busy from None

    mine.write(b"")
    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        found = others()
        for _ in range(RENEWALS_A_DEAD_LEASE_MISSES if found else 0):
            time.sleep(RENEW_LEASE_EVERY_SECONDS)
            if others() != found:
                raise busy
        for dead in found:
            dead.delete()
        yield
    finally:
        ended.set()
        renewing.join()
        mine.delete()
        if not work.children():
            work.delete()
