"""All that a broken run needs in order to go on as if it had never stopped, in one file that is replaced whole."""

import io
import pickle
import time
from functools import partial
from typing import Any, Protocol

import torch

from raysenti.training.job import Job
from raysenti.training.team import Team

SHORTEST_GAP_SECONDS = 1.0
GAP_PER_SECOND_OF_WRITING = 30
"""However large the model, writing takes at most about a thirtieth of the time."""

Saved = dict[str, Any]


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any], /) -> Any: ...


def last_checkpoint(job: Job) -> Saved | None:
    if job.checkpoint is None or not job.checkpoint.is_file():
        return None
    try:
        return torch.load(io.BytesIO(job.checkpoint.read()), map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError):  # a power cut can outrun the disk
        return None


class Checkpoints:
    """Every worker makes every call, with the same `now`."""

    def __init__(self, job: Job, team: Team, **parts: Stateful) -> None:
        self.file, self.every, self.team, self.parts = job.checkpoint, job.checkpoint_every, team, parts
        self.saved_at, self.cost = 0.0, 0.0

    def restore(self, state: Saved) -> None:
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        # More workers than before, or another kind, keep their own seeds.
        if state["device"] == self.team.device.type and self.team.rank < len(state["random"]):
            self._generator.set_rng_state(state["random"][self.team.rank].clone())

    def save_if_due(self, now: float, epoch_ended: bool) -> None:
        gap = min(self.every, SHORTEST_GAP_SECONDS) if epoch_ended else self.every
        if self.file and now - self.saved_at >= max(gap, self.cost * GAP_PER_SECOND_OF_WRITING):
            self.save()
            self.saved_at = now + self.cost

    def save(self) -> None:
        started, random = time.monotonic(), self.team.gather(self._generator.get_rng_state()).cpu()
        if self.file and self.team.rank == 0:
            state = {name: part.state_dict() for name, part in self.parts.items()}
            self.file.write_with(partial(torch.save, state | {"random": random, "device": self.team.device.type}))
        self.cost = self.team.gather(torch.tensor(time.monotonic() - started))[0].item()

    def discard(self) -> None:
        if self.file and self.team.rank == 0:
            self.file.delete()

    @property
    def _generator(self) -> Any:
        return torch.cuda if self.team.device.type == "cuda" else torch
