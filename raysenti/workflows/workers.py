"""How many workers train a model, and where."""

from dataclasses import dataclass, replace

from raysenti.cluster.capacity import Capacity, cluster_capacity, local_capacity
from raysenti.errors import UserError
from raysenti.models.base import Model
from raysenti.progress import say
from raysenti.training.examples import Examples
from raysenti.training.job import Fitted, Job
from raysenti.workflows.placement import Placement

ROWS_WORTH_RAY = 300_000
"""Summed over the epochs. Below it, starting Ray takes longer than the extra workers save."""
BUDGET_WORTH_RAY = 180
SECONDS_TO_LEAVE_RAY = 5


@dataclass(frozen=True)
class Plan:
    workers: int
    cpus_each: int
    use_gpu: bool

    def __str__(self) -> str:
        unit = "GPU" if self.use_gpu else "CPU"
        return f"with {self.workers} Ray Train {unit} worker{'s' * (self.workers > 1)}"


def require_workers(asked: int | None, placement: Placement) -> None:
    """Fail before any work if that many can never be had."""
    if asked is None:
        return
    if asked < 1:
        raise UserError(f"--workers cannot be {asked}. Give 1 or more.")
    if asked > 1 and placement.choice is False:
        raise UserError(f"{asked} workers need Ray. Drop --no-ray, or drop --workers.")
    _capacity(placement).workers(asked, gains=True)


def plan_workers(asked: int | None, model: Model, rows: int, budget: float | None, placement: Placement) -> Plan | None:
    """None stands for this process."""
    capacity = _capacity(placement)
    is_long = rows * model.epochs > ROWS_WORTH_RAY and (budget is None or budget > BUDGET_WORTH_RAY)
    workers = capacity.workers(asked, gains=is_long and model.is_heavy)
    if not placement.use_ray(gains=workers > 1):
        return None
    return Plan(workers, capacity.cpus_for_each(workers), capacity.gpus > 0)


def fit_on(plan: Plan | None, job: Job, examples: Examples) -> Fitted:
    if plan is None:
        from raysenti.training.fit import fit

        return fit(job, examples, say)
    from raysenti.cluster.train import fit_on_ray

    job = replace(job, deadline=job.deadline and job.deadline - SECONDS_TO_LEAVE_RAY)
    return fit_on_ray(job, examples, plan.workers, plan.cpus_each, plan.use_gpu)


def _capacity(placement: Placement) -> Capacity:
    return cluster_capacity() if not placement.is_local and placement.use_ray(gains=True) else local_capacity()
