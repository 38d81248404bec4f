"""Tokenise once, try settings, and score the one that dev picks."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from raysenti.cluster.capacity import Plan, cluster_capacity
from raysenti.corpus.files import Sources
from raysenti.corpus.options import CorpusOptions
from raysenti.errors import UserError, unknown, validated
from raysenti.location import Location, PathLike
from raysenti.models import DEFAULT_MODEL, model_class
from raysenti.progress import as_typed, say
from raysenti.runs.run import RUN
from raysenti.storage import Json
from raysenti.training.job import Job
from raysenti.tuning.sampler import METHODS, Sampler
from raysenti.tuning.search import Limits, Search, checkpoint_of
from raysenti.tuning.space import Space, Values
from raysenti.tuning.sweep import BEST_RUN, SWEEP, Sweep, Trial
from raysenti.workflows.budget import seconds_in
from raysenti.workflows.data import Data
from raysenti.workflows.encoding import encoded
from raysenti.workflows.finishing import save_run
from raysenti.workflows.material import Material
from raysenti.workflows.placement import placed
from raysenti.workflows.resuming import resumable
from raysenti.workflows.workers import fit_on, require_trainable, require_workers
from raysenti.workspace import workspace

DEFAULT_TRIALS = 20
SECONDS_TO_FINISH = 7.0
"""To end the trials, score the winner and leave Ray."""


def tune(
    data: Sources,
    out: PathLike,
    model: str = DEFAULT_MODEL,
    *,
    recipe: str = "default",
    settings: dict[str, Any] | None = None,
    space: Mapping[str, Values] | None = None,
    trials: int | None = None,
    budget: str | float | None = None,
    search: str | None = None,
    early_stop: bool = True,
    workers: int | None = None,
    overwrite: bool = False,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Make a sweep at `out`, and return its trials and the winner's figures. The options are `CorpusOptions`."""
    started, seconds = time.time(), seconds_in(budget)
    out, chosen = Location.of(out), validated(CorpusOptions, options)
    searched = Space(model_class(model), recipe, settings or {}, space or {})
    method = _method(search, recipe)
    most_trials = _most_trials(trials, searched, seconds)
    found = Data.find(data, chosen, but=out)
    request: Json = {"model": model, "recipe": recipe, "input": found.identity, "budget": seconds, "trials": trials}
    request |= {"space": searched.spelled(), "search": method, "early_stop": early_stop}
    request |= searched.base.requested() | chosen.model_dump()
    if SWEEP.is_done(out, request, overwrite):
        say(f"{out} is already tuned with this input and these settings.")
        return {"sweep": str(out), "run": str(out / BEST_RUN), **SWEEP.finished_manifest(out)["report"]}

    with (
        workspace(out) as work,
        resumable(work, out, request, overwrite) as checkpoints,
        placed(None, address, dashboard=True) as placement,
    ):
        require_workers(workers, placement)
        for each in searched.tokenisations():
            require_trainable(each, workers, placement)
        placement.require_shared(work, out)
        material = Material(found.prepared(chosen, placement))
        tokens = {
            each.tokenisation: encoded(material, each, chosen.seed, placement, work)
            for each in searched.tokenisations()
        }

        rows = len(material.rows["train"])
        searched.size_for(rows)
        finishing = max(each.sized_for(rows, seconds).seconds_to_finish() for each in searched.tokenisations())
        deadline = started + seconds - SECONDS_TO_FINISH - finishing if seconds else None

        def job_of(trial: Trial) -> Job:
            config = searched.model(trial.settings).sized_for(rows, seconds)
            return Job(config, chosen.seed, deadline, checkpoint_of(trial.number, checkpoints), is_trial=True)

        placement.use_ray(gains=True)
        from raysenti.cluster.tune import run_trials

        sweep, plan = Sweep(out, request), Plan(workers or 1, 1, use_gpu=cluster_capacity().gpus > 0)
        kept = sum(trial.status != "running" for trial in sweep.trials)
        say(f"Tuning {model} over {', '.join(searched.distributions)}" + f", after {kept} earlier trials" * (kept > 0))
        say(f"To watch the curves: {as_typed('raysenti', 'dashboard', str(out))}")
        limits = Limits(most_trials, started, deadline)
        under_way = Search(sweep, Sampler(searched, method, chosen.seed, sweep.trials), limits, checkpoints)
        run_trials(under_way, job_of, {key: each.examples for key, each in tokens.items()}, plan, early_stop, work)

        best = _winner(sweep)
        under_way.close()
        # Its checkpoint leaves nothing to do but score. Should that be lost, it trains again, for about as long.
        job = replace(job_of(best), deadline=time.time() + 2 * best.seconds + SECONDS_TO_FINISH, is_trial=False)
        ready = tokens[job.model.tokenisation]
        fitted = fit_on(replace(plan, workers=1) if plan.use_gpu else None, job, ready.examples, work)
        with workspace(out / BEST_RUN) as beside, RUN.publishing(out / BEST_RUN, beside) as folder:
            fitted = replace(fitted, workers=plan.workers)
            report = save_run(folder, request | best.settings, job.model, ready, fitted, started)
        report |= {
            "best": best.report(),
            "space": searched.spelled(),
            "trials": [each.report() for each in sweep.trials],
        }
        sweep.finish(report)
    return {"sweep": str(out), "run": str(out / BEST_RUN), **report}


def _method(search: str | None, recipe: str) -> str:
    """Random draws never repeat, so they cover the paper's grid."""
    if search and search not in METHODS:
        raise unknown("search", search, METHODS)
    return search or ("random" if recipe == "paper" else "optuna")


def _most_trials(asked: int | None, space: Space, budget: float | None) -> float:
    if asked is not None and asked < 1:
        raise UserError(f"--trials cannot be {asked}. Give 1 or more.")
    is_papers_grid = space.recipe == "paper" and space.size < math.inf
    return min(space.size, asked or (math.inf if budget or is_papers_grid else DEFAULT_TRIALS))


def _winner(sweep: Sweep) -> Trial:
    if sweep.best:
        return sweep.best
    if not all(trial.error for trial in sweep.trials):
        raise UserError("No trial ran to its end in time. Check that the cluster has room, or give a larger --budget.")
    first = sweep.trials[0]
    sweep.abandon()
    raise UserError(f"No trial ran to its end. The first failed: {first.error}")
