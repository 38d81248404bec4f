"""How fast this machine multiplies matrices, which is most of an encoder's work."""

import time

import torch

from raysenti.inference import best_device
from raysenti.models.network import fastest_precision

SECONDS = 0.5


def flops_a_second() -> float:
    device = best_device()
    side = 4096 if device.type == "cuda" else 1024
    matrix, best = torch.randn(side, side, device=device).to(fastest_precision(device)), 0.0
    (matrix @ matrix).sum().item()  # the first sets the library up
    until = time.perf_counter() + SECONDS
    while (started := time.perf_counter()) < until or not best:
        (matrix @ matrix)[0, 0].item()
        best = max(best, 2 * side**3 / (time.perf_counter() - started))
    return best
