"""The machine's memory, and two settings of Linux that cost work on CPUs much of its speed."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 512 << 20


def memory() -> int:
    """In bytes. A container has less than its host."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # there is none, or it says "max"
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def reuse_freed_memory() -> None:
    """glibc returns large blocks to the kernel at once, and faulting them in again takes a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, KEPT_BYTES)


def let_threads_finish_their_turn() -> None:
    """With every core busy, gloo's poller wakes, ousts the thread whose lock it wants, and spins for milliseconds."""
    if sys.platform == "linux":
        for thread in Path("/proc/self/task").iterdir():
            with suppress(OSError):  # the thread may have ended
                os.sched_setscheduler(int(thread.name), os.SCHED_BATCH, os.sched_param(0))
