"""How many workers train a model, and where."""

from dataclasses import replace

from raysenti.cluster.capacity import Capacity, Plan, cluster_capacity, local_capacity
from raysenti.errors import UserError
from raysenti.location import Location
from raysenti.models.base import Model
from raysenti.models.settings import Settings
from raysenti.progress import say
from raysenti.training.examples import Examples, Links
from raysenti.training.job import Fitted, Job
from raysenti.workflows.placement import Placement

BUDGET_WORTH_RAY = 180
SECONDS_TO_LEAVE_RAY = 5


def require_workers(asked: int | None, placement: Placement) -> None:
    """Fail before any work if that many can never be had."""
    if asked is None:
        return
    if asked < 1:
        raise UserError(f"--workers cannot be {asked}. Give 1 or more.")
    if asked > 1 and placement.choice is False:
        raise UserError(f"{asked} workers need Ray. Drop --no-ray, or drop --workers.")
    capacity_of(placement).workers(asked, gains=True)


def require_trainable(model: Model, workers: int | None, placement: Placement) -> None:
    """Workers on CPUs share the machine's memory."""
    capacity = capacity_of(placement)
    model.require_trainable(capacity.memory / (1 if capacity.gpus else workers or 1))


def plan_workers(
    asked: int | None, model: Settings, rows: int, budget: float | None, placement: Placement
) -> Plan | None:
    """None stands for this process."""
    capacity = capacity_of(placement)
    has_spare_cpus = placement.on_ray and capacity.cpus > capacity.cpus_for_each(1)
    has_time = budget is None or budget > BUDGET_WORTH_RAY
    workers = capacity.workers(asked, gains=has_time and model.gains_from_workers(rows, capacity.gpus, has_spare_cpus))
    if not placement.use_ray(gains=workers > 1):
        return None
    return Plan(workers, capacity.cpus_for_each(workers), capacity.gpus > 0)


def fit_on(plan: Plan | None, job: Job, examples: Examples | Links, work: Location) -> Fitted:
    if plan:
        from raysenti.cluster.train import fit_on_ray

        return fit_on_ray(
            replace(job, deadline=job.deadline and job.deadline - SECONDS_TO_LEAVE_RAY), examples, plan, work
        )
    from raysenti.training.fit import fit

    events = fit(job, examples)
    while not isinstance(event := next(events), Fitted):
        say(str(event))
    return event


def capacity_of(placement: Placement) -> Capacity:
    return cluster_capacity() if not placement.is_local and placement.use_ray(gains=True) else local_capacity()
