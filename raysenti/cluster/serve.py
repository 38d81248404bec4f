"""A run behind Ray Serve."""

import asyncio
import itertools
import logging
from collections.abc import Iterator
from contextlib import contextmanager

import ray
from fastapi import FastAPI
from ray import serve
from ray.serve._private import replica

from raysenti.cluster.capacity import cluster_capacity
from raysenti.cluster.session import LOOPBACK
from raysenti.cluster.web import web_app
from raysenti.errors import UserError
from raysenti.runs.run import Run
from raysenti.storage import Json

REQUESTS_A_BATCH, REQUESTS_IN_A_REPLICA, REQUESTS_QUEUED = 64, 128, 128


class Labeller:
    def __init__(self, run: ray.ObjectRef) -> None:
        _keep_off_the_network()
        self.run: Run = ray.get(run)
        self.run.predict("So that the first request finds the model loaded.")

    def __serve_build_asgi_app__(self) -> FastAPI:
        return web_app({"model": self.run.name, "labels": self.run.labels}, self.predict)

    @serve.batch(max_batch_size=REQUESTS_A_BATCH, batch_wait_timeout_s=0)
    async def predict(self, requests: list[list[str]]) -> list[list[Json]]:
        """A batch is whatever came in while the last was scored, so a lone request does not wait."""
        answers = iter(await asyncio.to_thread(self.run.predict, list(itertools.chain.from_iterable(requests))))
        return [list(itertools.islice(answers, len(texts))) for texts in requests]


def _keep_off_the_network() -> None:
    """A replica opens a gRPC port on every interface, even where Ray is on loopback, and there is no setting."""
    if ray.util.get_node_ip_address() == LOOPBACK:
        bind = replica.add_port_to_grpc_server
        replica.add_port_to_grpc_server = lambda server, address: bind(server, address.replace("[::]", LOOPBACK))


@contextmanager
def served(run: Run, host: str, port: int, replicas: int) -> Iterator[None]:
    logging.getLogger("ray.serve").setLevel(logging.CRITICAL)
    if serve.status().proxies:  # its address is fixed, and may be open to the world
        raise UserError("Ray Serve is running on this cluster already. Shut it down, or serve from another.")
    capacity = cluster_capacity()
    use_gpu = run.model.is_heavy and capacity.gpus > 0
    if replicas > (most := capacity.gpus if use_gpu else capacity.cpus):
        raise UserError(f"At most {most} replicas can be had here. Give --replicas {most} or fewer.")
    cpus = 1 if use_gpu else max(1, min(capacity.cpus // replicas, capacity.cpus_for_each(replicas)))
    deployment = serve.deployment(
        serve.ingress()(Labeller),
        num_replicas=replicas,
        max_ongoing_requests=REQUESTS_IN_A_REPLICA,
        max_queued_requests=REQUESTS_QUEUED,
        ray_actor_options={"num_cpus": cpus, "num_gpus": int(use_gpu)},
    )
    quiet = {"log_level": "ERROR", "enable_access_log": False}
    try:
        serve.start("HeadOnly", {"host": host, "port": port}, logging_config=quiet)
        serve.run(deployment.bind(ray.put(run)), name="raysenti", logging_config=quiet)
        yield
    finally:
        serve.shutdown()
