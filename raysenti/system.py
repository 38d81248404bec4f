"""Two settings of Linux that cost work on CPUs much of its speed. Elsewhere these do nothing."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 512 << 20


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
