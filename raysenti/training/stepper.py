"""One optimisation step, the same on any number of workers, on CPUs or GPUs."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.models.network import Inputs
from raysenti.models.settings import Settings
from raysenti.training.replay import Replay
from raysenti.training.task import Task


class Stepper:
    def __init__(self, task: Task, settings: Settings) -> None:
        self.task, self.network, self.team, self.clip_norm = task, task.network, task.team, settings.clip_norm
        self.forward = self.team.wrap(self.network)
        self.optimizers = self.network.optimizers(settings)
        self.sparse_tables = self.team.sparse_tables(self.network)
        self.scaler = torch.amp.GradScaler(self.team.device.type, enabled=self.network.precision == torch.float16)
        is_lone_gpu = self.team.device.type == "cuda" and self.team.size == 1
        replays = settings.cuda_graphs and is_lone_gpu and self.network.replays and not self.scaler.is_enabled()
        self.replay = Replay(lambda factors, *inputs: self._learn([inputs], *factors)) if replays else None

    def step(self, batch: np.ndarray, lr_factor: float) -> torch.Tensor:
        """Learn from this worker's share of a batch, and return the share's summed loss."""
        mine, weight = batch[self.team.rank :: self.team.size], self.team.size / len(batch)
        if not len(mine):  # it must still join the exchange, or the others would wait for ever
            return self._learn(self.task.passes(batch[:1]), 0.0, lr_factor) * 0
        passes = self.task.passes(mine)
        if self.replay and len(passes) == 1:
            return self.replay(np.array([weight, lr_factor], np.float32), *passes[0])
        return self._learn(passes, weight, lr_factor)

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self.network.state_dict(),
            "optimizers": [optimizer.state_dict()["state"] for optimizer in self.optimizers],
            "scaler": self.scaler.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": saved})
        if state["scaler"]:  # empty if it comes from a device that needs none
            self.scaler.load_state_dict(state["scaler"])

    def _learn(self, passes: list[Inputs], weight: float, lr_factor: float) -> torch.Tensor:
        losses = [self._backward(inputs, weight, exchange=inputs is passes[-1]) for inputs in passes]
        for table in self.sparse_tables:
            self.team.average_rows(table)
        if self.clip_norm:
            self._clip()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group.setdefault("initial_lr", group["lr"]) * lr_factor
                if self.replay:
                    group["capturable"] = torch.cuda.is_current_stream_capturing()
            self.scaler.step(optimizer)
            optimizer.zero_grad()
        self.scaler.update()
        return sum(losses[1:], losses[0])

    def _backward(self, inputs: Inputs, weight: float, exchange: bool) -> torch.Tensor:
        with nullcontext() if exchange or self.team.size == 1 else self.forward.no_sync():
            with self.network.autocast():
                loss = self.task.loss(self.forward, *self.network.on_device(inputs))
            self.scaler.scale(loss * weight).backward()
        return loss.detach()

    def _clip(self) -> None:
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        found = [weight.grad for weight in self.network.parameters() if weight.grad is not None]
        gradients = [gradient._values() if gradient.is_sparse else gradient for gradient in found]
        norm = nn.utils.get_total_norm(gradients, foreach=True)
        torch._foreach_mul_(gradients, (self.clip_norm / norm).clamp(max=1))
