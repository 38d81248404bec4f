"""From tokenised examples to trained weights. Every worker runs `fit`."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import torch

from raysenti import system
from raysenti.errors import UserError
from raysenti.models.base import FEWEST_STEPS_AN_EPOCH, Model
from raysenti.training import loop
from raysenti.training.batch_size import largest_batch
from raysenti.training.classification import Classification
from raysenti.training.examples import Examples
from raysenti.training.job import Fitted, Job
from raysenti.training.team import Team

Say = Callable[[str], None]


def fit(job: Job, examples: Examples, say: Say) -> Fitted:
    team = Team()
    system.reuse_freed_memory()
    if team.size > 1:
        system.let_threads_finish_their_turn()
    torch.manual_seed(job.seed)
    network = job.model.network(examples.ids, examples.classes)
    network.start_from(examples.tokens, np.where(_is_train(examples), examples.labels, -1))
    task = Classification(examples, network.to(team.device), team, job.model.balance)
    batch_size = _batch_size(job.model, task, say)

    torch.manual_seed(job.seed + 1 + team.rank)  # workers start alike, but drop out differently
    history = loop.train(task, job.model, batch_size, job.seed, job.deadline, say)
    weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    logits = {split: task.logits(split) for split in ("dev", "test")}
    return Fitted(weights, logits, asdict(history), batch_size, team.size, team.device.type)


def _is_train(examples: Examples) -> np.ndarray:
    return np.bincount(examples.rows["train"], minlength=len(examples.labels)) > 0


def _batch_size(model: Model, task: Classification, say: Say) -> int:
    if model.batch_size != "auto":
        return model.batch_size
    usual = model.default_batch_size(len(task.rows))
    if task.team.device.type != "cuda":
        say(f"There is no GPU to fill, so batch_size=auto takes the default of {usual}.")
        return usual
    size = largest_batch(task, most=max(usual, len(task.rows) // FEWEST_STEPS_AN_EPOCH))
    if not size:
        raise UserError("Not even one review fits in the GPU's memory. Use a smaller model or a larger GPU.")
    say(f"batch_size=auto takes {size}, the most that fits and leaves {FEWEST_STEPS_AN_EPOCH} steps an epoch.")
    return size
