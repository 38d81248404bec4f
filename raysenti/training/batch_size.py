"""`batch_size=auto`: the largest batch that fits a GPU, which Li and Kwong found by hand."""

import bisect

import torch

from raysenti.training.task import Task

HEADROOM = 0.8
"""For the exchange's buffers and for fragmentation."""


def largest_batch(task: Task, most: int) -> int:
    """Rows a step over all workers, at most `most`, or 0 if not even one row fits."""
    team = task.team
    moments = [torch.empty_like(weight) for weight in task.network.parameters() for _ in range(2)]
    sizes = range(1, int(most / team.size / HEADROOM) + 3)
    fitting = bisect.bisect_left(sizes, True, key=lambda size: not _fits(task, size))
    del moments  # they stood in for Adam's

    mine = torch.tensor(max(int(fitting * HEADROOM), min(fitting, 1)))
    return min(most, int(team.gather(mine).min()) * team.size)


def _fits(task: Task, size: int) -> bool:
    try:
        with task.network.autocast():
            loss = task.loss(task.network, *task.network.on_device(task.passes(task.costliest_batch(size))[0]))
        loss.backward()
    except torch.OutOfMemoryError:
        return False
    finally:
        task.network.zero_grad()
        torch.cuda.empty_cache()
    return True
