"""From tokenised examples, or a graph's triples, to trained weights. Every worker runs `fit`."""

from collections.abc import Generator
from typing import Any

import torch

from raysenti import system
from raysenti.errors import UserError
from raysenti.models.settings import FEWEST_STEPS_AN_EPOCH, Settings
from raysenti.training.batch_size import largest_batch
from raysenti.training.checkpoints import last_checkpoint
from raysenti.training.classification import Classification
from raysenti.training.examples import Examples, Links
from raysenti.training.job import Event, Fitted, Job
from raysenti.training.link_prediction import LinkPrediction
from raysenti.training.loop import Loop
from raysenti.training.task import Task
from raysenti.training.team import Team

TASKS: dict[type, Any] = {Examples: Classification, Links: LinkPrediction}


def fit(job: Job, examples: Examples | Links) -> Generator[Event]:
    """The last event is a trial's last look, or else the fitted model."""
    team = Team()
    try:
        yield from _fit(job, examples, team)
    except (MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)
        if team.size > 1 or not is_memory:  # only a failure ends the other workers' wait
            raise
        raise UserError(
            f"The {'GPU' if team.device.type == 'cuda' else 'machine'} ran out of memory. "
            f"Give a smaller batch_size, or take {job.model.cheaper}."
        ) from None


def _fit(job: Job, examples: Examples | Links, team: Team) -> Generator[Event]:
    saved = last_checkpoint(job)
    system.reuse_freed_memory()
    if team.size > 1:
        system.let_threads_finish_their_turn()
    torch.manual_seed(job.seed)
    task: Task = TASKS[type(examples)](job.model, examples, team)
    if not saved:
        task.start()
    batch_size = saved["history"]["batch_size"] if saved else (yield from _batch_size(job.model, task))

    torch.manual_seed(job.seed + 1 + team.rank)  # workers start alike, but drop out differently
    loop = Loop(task, job, batch_size)
    if saved:
        loop.checkpoints.restore(saved)
        saved.clear()
    yield from loop.run()
    if not job.is_trial:
        weights = {name: tensor.numpy() for name, tensor in loop.history.kept_weights.items()}
        logits = task.logits(is_as_assessed=loop.history.kept_epoch == len(loop.history.epochs))
        yield Fitted(weights, logits, loop.history.report(), batch_size, team.size, team.device.type)


def _batch_size(model: Settings, task: Task) -> Generator[str, None, int]:
    if model.batch_size != "auto":
        return model.batch_size
    usual = model.defaults_for(len(task.rows))["batch_size"]
    if task.team.device.type != "cuda":
        yield f"There is no GPU to fill, so batch_size=auto takes the default of {usual}."
        return usual
    size = largest_batch(task, most=max(usual, len(task.rows) // FEWEST_STEPS_AN_EPOCH))
    if not size:
        raise UserError("Not even one review fits in the GPU's memory. Use a smaller model or a larger GPU.")
    yield f"batch_size=auto takes {size}, the most that fits and leaves {FEWEST_STEPS_AN_EPOCH} steps an epoch."
    return size
