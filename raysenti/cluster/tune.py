"""Running a sweep's trials under Ray Tune, with ASHA to stop those that fall behind."""

import math
import os
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import ray
import torch
from ray import tune
from ray.tune.schedulers import ASHAScheduler

from raysenti.cluster.capacity import Plan, cluster_capacity
from raysenti.cluster.nodes import storage_in
from raysenti.cluster.train import trial_on_ray
from raysenti.errors import UserError
from raysenti.location import Location
from raysenti.training.examples import Examples
from raysenti.training.fit import fit
from raysenti.training.job import LOOKS, Job, Look
from raysenti.tuning.search import Search
from raysenti.tuning.sweep import Trial

RESTARTS = 2
RUNGS = {1: 1, 3: 2, 6: 4}
"""The looks at which half go on, and ASHA's number for each. Keeping only a third lost the slow, regularised best."""
FEWEST_STEPS_TO_JUDGE = 40
"""Before that, all trials are near chance, and stopping half would be a coin toss."""
GRACE_SECONDS = 60
"""Trials keep to the deadline themselves. Past this, Tune ends those that the cluster has left waiting."""
OVERSEER = {"memory": 64 << 20}
"""What a trial holds while Ray Train's workers do its work. Were it a CPU, those could starve."""


def run_trials(
    search: Search,
    job_of: Callable[[Trial], Job],
    examples: dict[str, Examples],
    plan: Plan,
    early_stop: bool,
    work: Location,
) -> None:
    """`examples` are by `Model.tokenisation`. They are in the object store once, for all trials."""
    at_once, deadline = (
        min(search.most_at_once, cluster_capacity().most_workers // plan.workers),
        search.limits.deadline,
    )
    shared = {"tokens": {key: ray.put(each) for key, each in examples.items()}, "plan": plan, "work": work}
    resources = {"CPU": plan.cpus_each, "GPU": int(plan.use_gpu)} if plan.workers == 1 else OVERSEER
    settings = {
        "RAY_AIR_NEW_OUTPUT": "0",  # which prints a table whatever the verbosity
        "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
        "TUNE_DISABLE_SIGINT_HANDLER": "1",  # the record and the checkpoints are always up to date
        "TUNE_MAX_PENDING_TRIALS_PG": str(at_once),  # so that an autoscaler sees the whole demand
    }
    with patch.dict(os.environ, settings):
        tune.Tuner(
            tune.with_resources(tune.with_parameters(_Trial, **shared), tune.PlacementGroupFactory([resources])),
            tune_config=tune.TuneConfig(
                search_alg=_Searcher(search, job_of),
                scheduler=_asha(search.sweep.trials) if early_stop else None,
                num_samples=sys.maxsize,
                max_concurrent_trials=at_once,
                time_budget_s=deadline and max(0, deadline - time.time()) + GRACE_SECONDS,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="sweep",
                **storage_in(work),
                verbose=0,
                failure_config=tune.FailureConfig(max_failures=RESTARTS),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()


def _asha(earlier: list[Trial]) -> ASHAScheduler:
    """It is shown the trials of an interrupted sweep again, so that the next ones have the same to beat."""
    asha = ASHAScheduler("rung", "dev_loss", "min", 2 * max(RUNGS.values()), reduction_factor=2, stop_last_trials=False)
    for trial in earlier:
        stand_in = SimpleNamespace(trial_id=f"earlier-{trial.number}")
        asha.on_trial_add(None, stand_in)
        for look in trial.looks if trial.status != "running" else []:
            asha.on_trial_result(None, stand_in, _with_rung(look))
    return asha


def _with_rung(look: dict[str, Any]) -> dict[str, Any]:
    """ASHA sees only these. It would take any other look, such as a resumed trial's first, for the rung before."""
    is_judged = look["look"] in RUNGS and look["step"] >= FEWEST_STEPS_TO_JUDGE
    return look | {"rung": RUNGS[look["look"]]} if is_judged else look


class _Searcher(tune.search.Searcher):
    def __init__(self, search: Search, job_of: Callable[[Trial], Job]) -> None:
        super().__init__(metric="dev_loss", mode="min")
        self.search, self.job_of, self.trials = search, job_of, dict[str, Trial]()

    def suggest(self, trial_id: str) -> dict[str, Job] | str:
        trial = self.search.next_trial()
        if trial is None:
            return self.FINISHED
        self.trials[trial_id] = trial
        return {"job": self.job_of(trial)}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        if "look" in result:
            figures = {name: result[name] for name in ("loss", "dev_loss", "dev_accuracy")}
            self.search.look(
                self.trials[trial_id], Look(result["look"], result["step"], figures), result["time_this_iter_s"]
            )

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        trial, result = self.trials[trial_id], result or {}
        if "look" in result and (not trial.looks or trial.looks[-1]["look"] != result["look"]):
            self.on_trial_result(trial_id, result)
        died = f"Its process died {RESTARTS + 1} times, perhaps for lack of memory."
        if error or "error" in result or trial.looks:  # or else Tune ended it while it waited
            self.search.end(trial, died if error else result.get("error"))

    def save(self, checkpoint_path: str) -> None:
        """The sweep's own record holds all there is."""


class _Trial(tune.Trainable):
    def setup(self, config: dict[str, Job], tokens: dict[str, ray.ObjectRef], plan: Plan, work: Location) -> None:
        self.tokens, self.plan, self.work = tokens, plan, work
        torch.set_num_threads(plan.cpus_each)
        self._begin(config["job"])

    def step(self) -> dict[str, Any]:
        try:
            look = next(event for event in self.events if isinstance(event, Look))
        except Exception as error:  # it would fail alike if tried again
            cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            return {"error": cause, "dev_loss": math.nan, "done": True}
        return _with_rung(look.record()) | {"done": look.number == LOOKS}

    def reset_config(self, new_config: dict[str, Job]) -> bool:
        self.cleanup()
        self._begin(new_config["job"])
        return True

    def cleanup(self) -> None:
        self.events.close()

    def _begin(self, job: Job) -> None:
        examples = self.tokens[job.model.tokenisation]
        is_alone = self.plan.workers == 1
        self.events = fit(job, ray.get(examples)) if is_alone else trial_on_ray(job, examples, self.plan, self.work)
