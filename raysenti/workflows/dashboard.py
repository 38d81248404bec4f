"""TensorBoard for a sweep, on loopback."""

import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from raysenti.errors import UserError
from raysenti.location import Location, PathLike
from raysenti.storage import Json
from raysenti.tuning.sweep import CURVES, SWEEP

REFRESH_SECONDS = 3


def dashboard(sweep: PathLike, *, port: int | None = None) -> Json:
    """Serve the trials' curves and settings from a thread, for as long as this program runs, and return the `url`."""
    from tensorboard import program

    folder = Location.of(sweep)
    if not SWEEP.manifest_at(folder):
        raise UserError(f"{folder} is not a sweep, or not yet. Give the --out of `raysenti tune`.")
    curves = _mirrored(folder / CURVES) if folder.is_remote else (folder / CURVES).path
    board = program.TensorBoard()
    board.configure(logdir=str(curves), host="127.0.0.1", port=port, reload_interval=REFRESH_SECONDS, load_fast="false")
    try:
        return {"sweep": str(folder), "url": board.launch()}
    except program.TensorBoardServerException as error:
        raise UserError(f"{error.msg}. Give another --port.") from None


def _mirrored(curves: Location) -> Path:
    """TensorBoard reads S3 only through other packages. An event file never changes, so each is fetched once."""
    mirror = tempfile.TemporaryDirectory(prefix="raysenti-")

    def follow() -> None:
        while True:
            with suppress(OSError):  # the next round tries again
                for trial in curves.children():
                    for file in trial.children():
                        if not (copy := Location.of(mirror.name) / trial.name / file.name).exists():
                            copy.write(file.read())
            time.sleep(REFRESH_SECONDS)

    threading.Thread(target=follow, daemon=True).start()
    return Path(mirror.name)
