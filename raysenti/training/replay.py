"""Replaying a whole step as a CUDA graph. A GPU runs small kernels faster than Python can launch them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch


class Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[torch.Tensor]
    output: torch.Tensor


class Replay:
    """Runs `step` as it is on the first arrays of each shape, records it on the second, and replays it from then on."""

    def __init__(self, step: Callable[..., torch.Tensor]) -> None:
        self.step, self.stream, self.pool = step, torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.recordings: dict[tuple[tuple[int, ...], ...], Recording | None] = {}

    def __call__(self, *arrays: np.ndarray) -> torch.Tensor:
        """The result holds only until the next call."""
        shapes = tuple(array.shape for array in arrays)
        given = [torch.from_numpy(array).pin_memory() for array in arrays]
        if shapes not in self.recordings:
            self.recordings[shapes] = None
            return self._rehearse([tensor.cuda() for tensor in given])
        recording = self.recordings[shapes] or self._record([tensor.cuda() for tensor in given])
        self.recordings[shapes] = recording
        for place, tensor in zip(recording.inputs, given, strict=True):
            place.copy_(tensor, non_blocking=True)
        recording.graph.replay()
        return recording.output

    def _rehearse(self, inputs: list[torch.Tensor]) -> torch.Tensor:
        """The libraries set up for each shape and stream on first use, which cannot be recorded."""
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            output = self.step(*inputs)
        torch.cuda.synchronize()
        return output

    def _record(self, inputs: list[torch.Tensor]) -> Recording:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream):
            output = self.step(*inputs)
        return Recording(graph, inputs, output)
