"""From what a user gives as MODEL to a run."""

from pathlib import Path

from filelock import FileLock

from raysenti.progress import say
from raysenti.runs.run import RUN, Run
from raysenti.storage import PathLike, cache_folder, local_path

STARTER = "starter"


def load(model: PathLike) -> Run:
    """Open a run, or `"starter"`: a model of film reviews for people who have no labels."""
    return Run.load(run_folder(model))


def run_folder(model: PathLike) -> Path:
    return _starter() if model == STARTER and not RUN.is_at(STARTER) else local_path(model)


def _starter() -> Path:
    folder = cache_folder() / f"{STARTER}-{RUN.format}"
    if not RUN.is_at(folder):
        from raysenti.workflows.demo import demo_reviews
        from raysenti.workflows.train import train

        with FileLock(folder.with_suffix(".lock")), demo_reviews() as reviews:
            if not RUN.is_at(folder):  # another command may have built it while this one waited
                say("Building the starter model from 25,000 IMDb reviews. This happens once.")
                train(reviews, folder, ray=False)
    return folder
