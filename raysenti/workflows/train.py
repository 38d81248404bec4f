"""Tokenise, fit, calibrate, score, save."""

import json
import time
from typing import Any

from raysenti.corpus.files import Sources
from raysenti.corpus.options import CorpusOptions
from raysenti.errors import validated
from raysenti.location import Location, PathLike
from raysenti.models import DEFAULT_MODEL, model_class
from raysenti.progress import say
from raysenti.runs.run import METRICS_FILE, RUN
from raysenti.storage import Json
from raysenti.training.job import CHECKPOINT_EVERY_SECONDS, CHECKPOINT_SUFFIX, Job
from raysenti.workflows.budget import seconds_in
from raysenti.workflows.data import Data
from raysenti.workflows.encoding import encoded
from raysenti.workflows.finishing import save_run
from raysenti.workflows.making import making
from raysenti.workflows.material import Material
from raysenti.workflows.workers import fit_on, plan_workers, require_trainable


def train(
    data: Sources,
    out: PathLike,
    model: str = DEFAULT_MODEL,
    *,
    recipe: str = "default",
    settings: dict[str, Any] | None = None,
    workers: int | None = None,
    budget: str | float | None = None,
    checkpoint_every: str | float | None = None,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Make a run at `out`, and return its dev and test figures. The options are those of `CorpusOptions`."""
    started, seconds, every = time.time(), seconds_in(budget), seconds_in(checkpoint_every) or CHECKPOINT_EVERY_SECONDS
    out, chosen = Location.of(out), validated(CorpusOptions, options)
    config = model_class(model).from_recipe(recipe, settings or {})
    found = Data.find(data, chosen, but=out)
    request = {"model": model, "recipe": recipe, "input": found.identity, "budget": seconds}
    request |= config.requested() | chosen.model_dump()
    if RUN.is_done(out, request, overwrite):
        say(f"{out} is already trained with this input and these settings.")
        return {"run": str(out), **json.loads((out / METRICS_FILE).read())}

    with making(RUN, out, request, overwrite, workers, ray, address) as (folder, work, checkpoints, placement):
        require_trainable(config, workers, placement)
        material = Material(found.prepared(chosen, placement))
        rows = len(material.rows["train"])
        config = config.sized_for(rows, seconds)
        # First, since a Ray that starts only for the workers would tokenise more slowly than threads do.
        ready = encoded(material, config, chosen.seed, placement, work)

        plan = plan_workers(workers, config, rows, seconds, placement)
        say(f"Training {model} on {rows:,} reviews, {plan or 'in this process'}")
        deadline = started + seconds - config.seconds_to_finish() if seconds else None
        job = Job(config, chosen.seed, deadline, checkpoints / f"run{CHECKPOINT_SUFFIX}", every)
        report = save_run(folder, request, config, ready, fit_on(plan, job, ready.examples, work), started)
    return {"run": str(out), **report}
