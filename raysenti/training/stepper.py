"""One optimisation step, the same on any number of workers, on CPUs or GPUs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from raysenti.models.base import Model
from raysenti.models.network import Network
from raysenti.training.team import Team

Loss = Callable[[nn.Module, np.ndarray], torch.Tensor]
"""The summed loss of some rows."""


def mixed_precision(device: torch.device) -> torch.autocast:
    on_gpu = device.type == "cuda"
    needs_fp16 = on_gpu and not torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.float16 if needs_fp16 else torch.bfloat16, enabled=on_gpu)


class Stepper:
    def __init__(self, network: Network, model: Model, loss: Loss, team: Team) -> None:
        self.network, self.model, self.loss, self.team = network, model, loss, team
        self.forward = team.wrap(network)
        self.optimizers = network.optimizers(model)
        self.tables = network.sparse_tables()
        # Also with bfloat16, since autocast runs cuDNN's recurrent layers in float16 regardless.
        self.scaler = torch.amp.GradScaler(team.device.type, enabled=team.device.type == "cuda")

    def step(self, batch: np.ndarray, lr_factor: float) -> torch.Tensor:
        """Learn from this worker's share of a batch, and return the share's summed loss."""
        mine = batch[self.team.rank :: self.team.size]
        with mixed_precision(self.team.device):
            # A worker left without a row must still join the exchange, or the others would wait for ever.
            loss = self.loss(self.forward, mine) if len(mine) else self.loss(self.forward, batch[:1]) * 0
        self.scaler.scale(loss * (self.team.size / len(batch))).backward()
        for table in self.tables:
            self.team.average_rows(table)
        if self.model.clip_norm:
            self._clip()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group.setdefault("initial_lr", group["lr"]) * lr_factor
            self.scaler.step(optimizer)
            optimizer.zero_grad()
        self.scaler.update()
        return loss.detach()

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "scaler": self.scaler.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if state["scaler"]:  # empty if it comes from a CPU
            self.scaler.load_state_dict(state["scaler"])

    def _clip(self) -> None:
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        found = [weight.grad for weight in self.network.parameters() if weight.grad is not None]
        gradients = [gradient._values() if gradient.is_sparse else gradient for gradient in found]
        norm = nn.utils.get_total_norm(gradients, foreach=True)
        torch._foreach_mul_(gradients, (self.model.clip_norm / norm).clamp(max=1))
