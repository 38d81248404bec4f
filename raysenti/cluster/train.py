"""Running the training loop under Ray Train, as one DDP rank on each worker."""

import signal
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ray
import ray.train
import torch
import torch.distributed as dist
from ray.train import RunConfig, ScalingConfig
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.queue import Queue

from raysenti.cluster.session import is_private
from raysenti.errors import UserError
from raysenti.progress import say
from raysenti.training.examples import Examples
from raysenti.training.fit import fit
from raysenti.training.job import Fitted, Job

# The loop runs in a side thread, whose own malloc arena would not keep a block above 64 MB for reuse.
WORKER_ENVIRONMENT = {"MALLOC_ARENA_MAX": "1"}


def fit_on_ray(job: Job, examples: Examples, workers: int, cpus_each: int, use_gpu: bool) -> Fitted:
    with tempfile.TemporaryDirectory(prefix="raysenti-") as storage, _relayed() as messages:
        trainer = TorchTrainer(
            _work,
            # In the object store, the tokens reach each node once and its workers map the same memory.
            train_loop_config={
                "job": job,
                "examples": ray.put(examples),
                "messages": messages,
                "cpus": cpus_each,
            },
            scaling_config=ScalingConfig(num_workers=workers, use_gpu=use_gpu, resources_per_worker={"CPU": cpus_each}),
            torch_config=_LoopbackConfig(init_method=Path(storage, "meeting").as_uri()) if is_private() else None,
            run_config=RunConfig(
                name=f"raysenti-{uuid.uuid4().hex[:8]}",
                storage_path=storage,
                worker_runtime_env={"env_vars": WORKER_ENVIRONMENT},
            ),
        )
        with _ctrl_c_interrupts():
            outcome = trainer.fit().return_value
    if isinstance(outcome, UserError):
        raise outcome
    return outcome


def _work(config: dict[str, Any]) -> Fitted | UserError | None:
    torch.set_num_threads(config["cpus"])
    is_first = ray.train.get_context().get_world_rank() == 0
    try:
        fitted = fit(config["job"], ray.get(config["examples"]), config["messages"].put if is_first else _ignore)
    except UserError as error:  # every rank meets it at the same step, and a retry would too
        return error
    return fitted if is_first else None


def _ignore(message: str) -> None:
    """Every rank has the same to say."""


@contextmanager
def _relayed() -> Iterator[Queue]:
    """A queue whose messages are shown here, since the workers' own output is kept off the terminal."""
    messages = Queue(actor_options={"num_cpus": 0})

    def relay() -> None:
        with suppress(ray.exceptions.RayError):
            for message in iter(messages.get, None):
                say(message)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield messages
    finally:
        messages.put(None)
        thread.join()
        messages.shutdown(force=True)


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
        size, meeting = len(worker_group), backend_config.init_method
        ray.get(
            [worker_group.execute_single_async(rank, _join_group, backend, meeting, rank, size) for rank in range(size)]
        )


def _join_group(backend: str, meeting: str, rank: int, size: int) -> None:
    dist.init_process_group(backend, meeting, rank=rank, world_size=size)
