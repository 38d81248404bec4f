"""Parts that the recurrent networks share. States are (time, review, width), with padding at the end."""

import torch
from torch import nn


class Encoder(nn.Module):
    """A state for each step. Padding never reaches a real step, so the slow packed kernels are not needed."""

    def __init__(self, cell: type[nn.RNN | nn.LSTM], inputs: int, hidden: int, both_ways: bool) -> None:
        super().__init__()
        self.forwards = cell(inputs, hidden)
        self.backwards = cell(inputs, hidden) if both_ways else None
        self.width = hidden * (2 if both_ways else 1)

    def forward(self, steps: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        states = self.forwards(steps)[0]
        if self.backwards is None:
            return states
        backward_states = self.backwards(_reversed(steps, lengths))[0]
        return torch.cat([states, _reversed(backward_states, lengths)], dim=2)


class LastState(nn.Module):
    """The state after the last real step and, going backwards, after the first."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden

    def forward(self, states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        last = states[lengths - 1, torch.arange(len(lengths), device=lengths.device), : self.hidden]
        return torch.cat([last, states[0, :, self.hidden :]], dim=1)


class MaxPool(nn.Module):
    def forward(self, states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        with torch.no_grad():
            # Max pooling's own kernel finds the places several times faster than argmax does.
            masked = states + _minus_infinity_at_padding(states, lengths)[..., None]
            image = masked.flatten(1)[None, None].permute(0, 3, 2, 1)
            _, peaks = nn.functional.max_pool2d(image, (len(states), 1), return_indices=True)
        return states.gather(0, peaks.reshape(1, *states.shape[1:]))[0]


class MaxAndMeanPool(MaxPool):
    """The mean adds up many weak signs, which a maximum cannot."""

    MEAN_WEIGHT, DAMPING_WORDS = 3, 50

    def forward(self, states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        weights = (_times(states) < lengths) * (self.MEAN_WEIGHT / (lengths + self.DAMPING_WORDS))
        return super().forward(states, lengths) + (weights[..., None] * states).sum(dim=0)


class AttentionPool(nn.Module):
    """Li and Kwong's single-context attention: u = tanh(W h + b), weights = softmax(u · context)."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, units)
        self.context = nn.Linear(units, 1, bias=False)

    def weights(self, states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        scores = self.context(torch.tanh(self.project(states)))[..., 0]
        return torch.softmax(scores + _minus_infinity_at_padding(states, lengths), dim=0)

    def forward(self, states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return (self.weights(states, lengths)[..., None] * states).sum(dim=0)


def _times(steps: torch.Tensor) -> torch.Tensor:
    return torch.arange(len(steps), device=steps.device)[:, None]


def _minus_infinity_at_padding(states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    return torch.where(_times(states) < lengths, 0, -torch.inf).to(states.dtype)


def _reversed(steps: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """Each review's real steps in reverse, with its padding still at the end."""
    times, reviews = _times(steps), torch.arange(len(lengths), device=lengths.device)
    source = torch.where(times < lengths, lengths - 1 - times, times) * len(lengths) + reviews
    return steps.flatten(0, 1).index_select(0, source.flatten()).view_as(steps)
