"""What the nodes of a cluster can reach, and whether more may come."""

from typing import Any

import ray
from ray._private.state import state
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysenti.location import Location, locate
from raysenti.workspace import RAY_RECORDS


def living_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def autoscaler_limits() -> dict[str, int]:
    """These have no public accessor. Ray Train's own check reads them from here too."""
    return state.get_max_resources_from_cluster_config() or {}


def may_grow() -> bool:
    now, at_most = ray.cluster_resources(), autoscaler_limits()
    return any(at_most.get(name, 0) > now.get(name, 0) for name in ("CPU", "GPU"))


def nodes_that_cannot_see(*files: Location) -> list[str]:
    nodes = living_nodes()
    looks = [
        _sees.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)).remote(files)
        for node in nodes
    ]
    return [node["NodeManagerAddress"] for node, sees in zip(nodes, ray.get(looks), strict=True) if not sees]


def storage_in(work: Location) -> dict[str, Any]:
    """Where Ray Train or Tune keeps its own records, as keywords of a `RunConfig`."""
    filesystem, path = locate((work / RAY_RECORDS).uri)
    return {"storage_path": path, "storage_filesystem": filesystem if work.is_remote else None}


@ray.remote(num_cpus=0)
def _sees(files: tuple[Location, ...]) -> bool:
    try:
        return all(file.is_file() for file in files)
    except OSError:  # no credentials, or no route
        return False
