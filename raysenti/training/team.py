"""The workers that train together. Alone, every exchange is a no-op."""

from typing import Any

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from raysenti.inference import best_device
from raysenti.models.network import Network


class Team:
    def __init__(self) -> None:
        self.rank = dist.get_rank() if dist.is_initialized() else 0
        self.size = dist.get_world_size() if dist.is_initialized() else 1
        self.device = best_device()

    def sum(self, tensor: torch.Tensor) -> torch.Tensor:
        tensor = tensor.to(self.device)
        if self.size > 1:
            dist.all_reduce(tensor)
        return tensor

    def gather(self, tensor: torch.Tensor) -> torch.Tensor:
        """Each worker's, stacked by rank."""
        stacked = tensor.new_zeros(self.size, *tensor.shape)
        stacked[self.rank] = tensor
        return self.sum(stacked)

    def sparse_tables(self, network: Network) -> list[torch.Tensor]:
        return network.tables() if self.device.type == "cpu" else []

    def wrap(self, network: Network) -> Any:
        """DDP averages the dense gradients. Sparse tables are hidden from it, and go through `average_rows`."""
        if self.size == 1:
            return network
        for table in self.sparse_tables(network):
            table.requires_grad_(False)
        wrapped = DistributedDataParallel(network, gradient_as_bucket_view=True)
        for table in self.sparse_tables(network):
            table.requires_grad_(True)
        return wrapped

    def average_rows(self, table: torch.Tensor) -> None:
        """Average a sparse gradient by exchanging only the rows that some worker touched.

        DDP's own sparse exchange sorts three times a step.
        """
        assert table.grad is not None
        ids, values = table.grad._indices()[0], table.grad._values()
        touched = torch.zeros(len(table), dtype=torch.uint8, device=self.device).index_fill_(0, ids, 1)
        if self.size > 1:
            dist.all_reduce(touched, dist.ReduceOp.MAX)
        rows = touched.nonzero()[:, 0]
        slot = torch.empty_like(touched, dtype=torch.int64)
        slot[rows] = torch.arange(len(rows), device=self.device)
        mine = values.new_zeros(len(rows), table.shape[1]).index_add_(0, slot[ids], values)
        averaged = self.sum(mine).div_(self.size)
        table.grad = torch.sparse_coo_tensor(
            rows[None], averaged, table.shape, is_coalesced=True, check_invariants=False
        )
