"""Score a model on labelled reviews that it has not seen."""

from typing import Any

import numpy as np

from raysenti.corpus.files import Sources
from raysenti.corpus.options import LabelOptions
from raysenti.errors import validated
from raysenti.location import PathLike
from raysenti.runs.run import SEEN_FILE, Run
from raysenti.runs.scores import scores
from raysenti.storage import Json
from raysenti.workflows.data import Data
from raysenti.workflows.held_out import HeldOut
from raysenti.workflows.loading import run_folder
from raysenti.workflows.placement import placed
from raysenti.workflows.scoring import answers_in


def evaluate(
    model: PathLike,
    data: Sources,
    *,
    exact: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Score the test split, or every labelled row where there is none. The options are those of `LabelOptions`."""
    chosen = validated(LabelOptions, options)
    found, folder = Data.find(data, chosen), run_folder(model)
    run = Run.load(folder, exact)
    with placed(ray, address) as placement:
        held_out = HeldOut(found, chosen, run.labels, np.load(folder / SEEN_FILE), placement)
        rows = held_out.scored(run)
    probabilities, is_asked = answers_in(rows, run)
    return {
        "model": run.name,
        "scored": held_out.description,
        **scores(probabilities, rows, run.labels, is_asked),
        "left_out": held_out.left_out,
    }
