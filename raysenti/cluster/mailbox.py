"""Carries events from the training workers, whose own output is kept off the terminal, to whoever started them."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


class Mailbox:
    def __init__(self) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self.actor = ray.remote(_Box).options(num_cpus=0, scheduling_strategy=here).remote()

    def post(self, event: Any) -> bool:
        """Wait until the reader asks for the event after this one. False if the mailbox is closed instead."""
        with suppress(ray.exceptions.RayActorError):
            ray.get(self.actor.post.remote(event))
            return True
        return False

    def __iter__(self) -> Iterator[Any]:
        with suppress(ray.exceptions.RayActorError):
            while True:
                yield ray.get(self.actor.take.remote())

    def close(self) -> None:
        ray.kill(self.actor)


class _Box:
    def __init__(self) -> None:
        self.events: asyncio.Queue[Any] = asyncio.Queue()
        self.is_reading = False

    async def post(self, event: Any) -> None:
        self.events.put_nowait(event)
        await self.events.join()

    async def take(self) -> Any:
        if self.is_reading:
            self.events.task_done()
        self.is_reading = True
        return await self.events.get()
