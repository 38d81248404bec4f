"""How fast this machine does what most of training consists of."""

import time
from collections.abc import Callable

import torch

from raysenti import system
from raysenti.inference import best_device
from raysenti.models.network import fastest_precision

SECONDS = 0.5


def flops_a_second() -> float:
    """In multiplying matrices, as an encoder does."""
    device = best_device()
    side = 4096 if device.type == "cuda" else 1024
    matrix = torch.randn(side, side, device=device).to(fastest_precision(device))
    return 2 * side**3 / _least_seconds(lambda: (matrix @ matrix)[0, 0].item())


def lstm_tokens_a_second() -> float:
    """Forwards and backwards on the CPU. Its kernels are small and in float32, so the figure above says little."""
    system.reuse_freed_memory()
    lstm, steps = torch.nn.LSTM(64, 64), torch.randn(256, 64, 64)
    return 256 * 64 / _least_seconds(lambda: lstm(steps)[0].sum().backward())


def _least_seconds(work: Callable[[], object]) -> float:
    work()  # the first call sets the library up
    until, seconds = time.perf_counter() + SECONDS, list[float]()
    while (started := time.perf_counter()) < until or not seconds:
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)
