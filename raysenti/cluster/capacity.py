"""How many training workers a cluster can ever give. Ray itself would wait for ever for one more."""

import math
from dataclasses import dataclass

from raysenti import system
from raysenti.cluster.session import local_cpus
from raysenti.errors import UserError

MOST_DEFAULT_CPU_WORKERS = 4
"""Beyond this, each worker's share of a default batch is too small to pay for the exchange."""
MOST_CPUS_A_WORKER = 4


@dataclass(frozen=True)
class Plan:
    workers: int
    cpus_each: int
    use_gpu: bool

    def __str__(self) -> str:
        unit = "GPU" if self.use_gpu else "CPU"
        return f"with {self.workers} Ray Train {unit} worker{'s' * (self.workers > 1)}"


@dataclass(frozen=True)
class Capacity:
    cpus: int
    gpus: int
    cpus_of_smallest_node: int
    memory: float = math.inf
    """The bytes of a GPU or else of the machine, where they are known."""

    @property
    def most_workers(self) -> int:
        return self.gpus or self.cpus

    def cpus_for_each(self, workers: int) -> int:
        """A share that always packs onto the nodes, however they divide the workers among them."""
        if self.gpus:
            return 1
        nodes = max(1, self.cpus // self.cpus_of_smallest_node)
        return max(1, min(MOST_CPUS_A_WORKER, self.cpus_of_smallest_node // math.ceil(workers / nodes)))

    def workers(self, asked: int | None, gains: bool) -> int:
        """One GPU for each worker where there are any, or else at least one CPU."""
        most, unit = self.most_workers, "GPU" if self.gpus else "CPU"
        if (asked or 1) > most:
            raise UserError(
                f"{asked or 1} workers need a {unit} each, and at most {most} can be had here. "
                f"Give --workers {most} or fewer, or use a larger cluster with --address."
            )
        return asked or (1 if not gains else self.gpus or min(self.cpus, MOST_DEFAULT_CPU_WORKERS))


def local_capacity() -> Capacity:
    """What a private Ray would have, known without starting one."""
    import torch

    gpus = torch.cuda.device_count()
    memory = torch.cuda.get_device_properties(0).total_memory if gpus else system.memory()
    return Capacity(local_cpus(), gpus, local_cpus(), memory)


def cluster_capacity() -> Capacity:
    import ray

    from raysenti.cluster.nodes import autoscaler_limits, living_nodes

    now, at_most = ray.cluster_resources(), autoscaler_limits()
    cpus, gpus = (int(max(now.get(name, 0), at_most.get(name, 0))) for name in ("CPU", "GPU"))
    sizes = [int(node["Resources"].get("CPU", 0)) for node in living_nodes()]
    return Capacity(cpus, gpus, min(filter(None, sizes), default=1))
