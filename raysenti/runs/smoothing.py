"""Readying an encoder for int8 (after Xiao et al., SmoothQuant, 2023).

A few channels of its activations are many times the rest, and with one scale for all, the rest would round to nothing.
"""

from functools import partial

import torch
from torch import nn

from raysenti.text.ragged import Ragged

SHARE_MOVED = 0.6


@torch.no_grad()
def smooth(classifier: nn.Module, samples: Ragged) -> None:
    """Shrink those channels ahead of each linear layer, and enlarge their weights to match."""
    peaks: dict[nn.Linear, torch.Tensor] = {}

    def note(layer: nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(dim=0)
        peaks[layer] = torch.maximum(peaks.get(layer, peak), peak)

    hooks = [part.register_forward_pre_hook(note) for part in classifier.modules() if isinstance(part, nn.Linear)]
    for ids in samples.to_lists().to_pylist():
        classifier(input_ids=torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        excess = (peak / peak.median().clamp(min=1e-3)).clamp(min=1) ** SHARE_MOVED
        layer.weight *= excess
        layer.register_forward_pre_hook(partial(_scaled, by=1 / excess))


def _scaled(_: nn.Module, inputs: tuple[torch.Tensor], by: torch.Tensor) -> torch.Tensor:
    return inputs[0] * by
