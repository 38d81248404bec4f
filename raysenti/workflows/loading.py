"""From what a user gives as MODEL to a run."""

from pathlib import Path

from filelock import FileLock

from raysenti.corpus.demo_reviews import demo_file
from raysenti.location import Location, PathLike
from raysenti.progress import say
from raysenti.runs.run import RUN, Run, kind_at
from raysenti.storage import cache_folder, checksum
from raysenti.tuning.sweep import BEST_RUN, SWEEP

STARTER = "starter"


def load(model: PathLike, *, exact: bool = False) -> Run:
    """Open a run, an export, the best run of a sweep, or `"starter"`: a model of film reviews for people who have no
    labels. With `exact`, an encoder runs in float32, and not as its int8 copy."""
    return Run.load(run_folder(model), exact)


def run_folder(model: PathLike) -> Path:
    place = Location.of(model)
    if SWEEP.is_at(place):
        SWEEP.finished_manifest(place)
        return RUN.local(place / BEST_RUN)
    return _starter() if model == STARTER and not RUN.is_at(place) else kind_at(place).local(place)


def run_identity(folder: Path) -> str:
    return checksum(folder / kind_at(folder).manifest)


def _starter() -> Path:
    folder = cache_folder() / f"{STARTER}-{RUN.format}"
    if not RUN.is_at(folder):
        from raysenti.workflows.train import train

        with FileLock(folder.with_suffix(".lock")):
            if not RUN.is_at(folder):  # another command may have built it while this one waited
                say("Building the starter model from 25,000 IMDb reviews. This happens once.")
                train(demo_file(), folder, ray=False, overwrite=True)
    return folder
