"""Parts of a page of results."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def with_interval(share: float, interval: Sequence[float]) -> str:
    return f"{100 * share:.1f} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def page(*paragraphs: str) -> str:
    return "\n\n".join([*paragraphs, _hardware()]) + "\n"


def _hardware() -> str:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    named = re.search(r"model name\s*: (.*)", info)
    cpu = (named[1] if named else platform.processor()) + (" with AVX-512" if "avx512f" in info else "")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "ray", "numba", "pyarrow"))
    return f"Run from {os.cpu_count()} cores of an {cpu}, with Python {platform.python_version()}, {libraries}."
