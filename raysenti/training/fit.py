"""From tokenised examples to trained weights. Every worker runs `fit`."""

from collections.abc import Generator

import numpy as np
import torch

from raysenti import system
from raysenti.errors import UserError
from raysenti.models.base import FEWEST_STEPS_AN_EPOCH, Model
from raysenti.training.batch_size import largest_batch
from raysenti.training.checkpoints import last_checkpoint
from raysenti.training.classification import Classification
from raysenti.training.examples import Examples
from raysenti.training.job import Event, Fitted, Job
from raysenti.training.loop import Loop
from raysenti.training.team import Team


def fit(job: Job, examples: Examples) -> Generator[Event]:
    """The last event is a trial's last look, or else the fitted model."""
    team, saved = Team(), last_checkpoint(job)
    system.reuse_freed_memory()
    if team.size > 1:
        system.let_threads_finish_their_turn()
    torch.manual_seed(job.seed)
    network = job.model.network(examples.ids, examples.classes)
    if not saved:
        network.start_from(examples.tokens, np.where(_is_train(examples), examples.labels, -1))
    task = Classification(examples, network.to(team.device), team, job.model.balance)
    batch_size = saved["history"]["batch_size"] if saved else (yield from _batch_size(job.model, task))

    torch.manual_seed(job.seed + 1 + team.rank)  # workers start alike, but drop out differently
    loop = Loop(task, job, batch_size)
    if saved:
        loop.checkpoints.restore(saved)
        saved.clear()
    yield from loop.run()
    if not job.is_trial:
        weights = {name: tensor.numpy() for name, tensor in loop.history.kept_weights.items()}
        logits = {split: task.logits(split) for split in ("dev", "test")}
        yield Fitted(weights, logits, loop.history.report(), batch_size, team.size, team.device.type)


def _is_train(examples: Examples) -> np.ndarray:
    return np.bincount(examples.rows["train"], minlength=len(examples.labels)) > 0


def _batch_size(model: Model, task: Classification) -> Generator[str, None, int]:
    if model.batch_size != "auto":
        return model.batch_size
    usual = model.default_batch_size(len(task.rows))
    if task.team.device.type != "cuda":
        yield f"There is no GPU to fill, so batch_size=auto takes the default of {usual}."
        return usual
    size = largest_batch(task, most=max(usual, len(task.rows) // FEWEST_STEPS_AN_EPOCH))
    if not size:
        raise UserError("Not even one review fits in the GPU's memory. Use a smaller model or a larger GPU.")
    yield f"batch_size=auto takes {size}, the most that fits and leaves {FEWEST_STEPS_AN_EPOCH} steps an epoch."
    return size
