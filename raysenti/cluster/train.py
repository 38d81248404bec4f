"""Running the training loop under Ray Train, as one DDP rank on each worker."""

import signal
import tempfile
import threading
import uuid
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray
import ray.train
import torch
import torch.distributed as dist
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from raysenti.cluster.capacity import Plan, cluster_capacity
from raysenti.cluster.mailbox import Mailbox
from raysenti.cluster.nodes import living_nodes, may_grow, storage_in
from raysenti.cluster.session import LOOPBACK
from raysenti.errors import UserError
from raysenti.location import Location
from raysenti.progress import say
from raysenti.training.examples import Examples, Links
from raysenti.training.fit import fit
from raysenti.training.job import Event, Fitted, Job
from raysenti.training.team import Team

RESTARTS = 5
# The loop runs in a side thread, whose own malloc arena would not keep a block above 64 MB for reuse.
WORKER_ENVIRONMENT = {"MALLOC_ARENA_MAX": "1"}


def fit_on_ray(job: Job, examples: Examples | Links, plan: Plan, work: Location) -> Fitted:
    mailbox = Mailbox()
    relay = threading.Thread(target=lambda: list(map(say, mailbox)), daemon=True)
    relay.start()
    try:
        with _ctrl_c_interrupts():  # in the object store, the tokens reach each node once, for its workers to share
            return _train(job, ray.put(examples), plan, work, mailbox)
    finally:
        mailbox.close()
        relay.join()


def trial_on_ray(job: Job, examples: ray.ObjectRef, plan: Plan, work: Location) -> Generator[Event]:
    """As `fit`: the workers wait at each event, and closing this ends them and frees their CPUs."""
    mailbox = Mailbox()
    with ThreadPoolExecutor(1) as thread:
        training = thread.submit(_train, job, examples, plan, work, mailbox)
        training.add_done_callback(lambda _: mailbox.close())
        try:
            yield from mailbox
            training.result()
        finally:
            mailbox.close()


def _train(job: Job, examples: ray.ObjectRef, plan: Plan, work: Location, mailbox: Mailbox) -> Fitted:
    nodes = living_nodes()
    is_alone = len(nodes) == 1 and not may_grow()
    plan = replace(plan, workers=min(plan.workers, cluster_capacity().most_workers or 1))  # a node may have gone since

    def attempt(workers: int | tuple[int, int], restarts: int) -> Fitted:
        trainer = TorchTrainer(
            _work,
            train_loop_config={"job": job, "examples": examples, "mailbox": mailbox, "cpus": plan.cpus_each},
            scaling_config=ScalingConfig(
                num_workers=workers, use_gpu=plan.use_gpu, resources_per_worker={"CPU": plan.cpus_each}
            ),
            torch_config=_LoopbackConfig() if is_alone and nodes[0]["NodeManagerAddress"] == LOOPBACK else None,
            run_config=RunConfig(
                name=f"raysenti-{uuid.uuid4().hex[:8]}",
                **storage_in(work),
                failure_config=FailureConfig(max_failures=restarts),
                worker_runtime_env={"env_vars": WORKER_ENVIRONMENT},
            ),
        )
        outcome = trainer.fit().return_value
        if isinstance(outcome, UserError):
            raise outcome
        return outcome

    try:
        if is_alone or plan.workers == 1:
            return attempt(plan.workers, RESTARTS)
        # Not elastic from the start, as that would wait three minutes for a killed driver's reservation to lapse.
        with suppress(ray.train.WorkerGroupError):
            return attempt(plan.workers, restarts=0)
        mailbox.post("A worker was lost. Training goes on with as many as can be had.")
        return attempt((1, plan.workers), RESTARTS - 1)
    except ray.train.TrainingFailedError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise UserError(f"The workers failed {RESTARTS + 1} times, last with: {cause}. See Ray's logs.") from error


def _work(config: dict[str, Any]) -> Fitted | UserError | None:
    torch.set_num_threads(config["cpus"])
    team = Team()
    try:
        for event in fit(config["job"], ray.get(config["examples"])):
            if isinstance(event, Fitted):
                return event if team.rank == 0 else None
            is_unwanted = team.rank == 0 and not config["mailbox"].post(event)
            if team.sum(torch.tensor(int(is_unwanted))):
                break
    except UserError as error:  # every rank meets it at the same step, and a retry would too
        return error
    return None


@contextmanager
def _ctrl_c_interrupts() -> Iterator[None]:
    """Ray Train answers Ctrl-C by exiting with status 0, and leaves that handler in place afterwards."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:
        raise KeyboardInterrupt from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)


class _LoopbackConfig(TorchConfig):
    """Ranks on one machine meet through a file. Torch's usual meeting point listens on every interface."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _FileBackend


class _FileBackend(TorchConfig().backend_cls):  # type: ignore[misc]
    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        backend = "nccl" if worker_group.get_resources_per_worker().get("GPU") else "gloo"
        self.folder = tempfile.TemporaryDirectory(prefix="raysenti-")  # a new one for each restart
        size, meeting = len(worker_group), Path(self.folder.name, "meeting").as_uri()
        ray.get(
            [worker_group.execute_single_async(rank, _join_group, backend, meeting, rank, size) for rank in range(size)]
        )

    def on_shutdown(self, worker_group: Any, backend_config: TorchConfig) -> None:
        with self.folder:
            super().on_shutdown(worker_group, backend_config)


def _join_group(backend: str, meeting: str, rank: int, size: int) -> None:
    dist.init_process_group(backend, meeting, rank=rank, world_size=size)
