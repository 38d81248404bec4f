"""Parts of a page of results."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from raysenti.metrics import is_real
from raysenti.storage import Json
from raysenti.version import versions_of

LIBRARIES = ("torch", "ray", "numba", "pyarrow", "transformers", "spacy", "pykeen")


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def with_interval(share: float, interval: Sequence[float]) -> str:
    return f"{100 * share:.1f} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def verdict(lead: Json, comparisons: int) -> str:
    return "no clear difference" if not is_real(lead, comparisons) else "helps" if lead["lead"] > 0 else "hurts"


def page(*paragraphs: str) -> str:
    return "\n\n".join([*paragraphs, _hardware()]) + "\n"


def _hardware() -> str:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    named = re.search(r"model name\s*: (.*)", info)
    cpu = (named[1] if named else platform.processor()) + (" with AVX-512" if "avx512f" in info else "")
    libraries = ", ".join(f"{name} {version}" for name, version in versions_of(LIBRARIES).items())
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    gpu = f" and an {cuda.get_device_name()}" if cuda and cuda.is_available() else ""
    return f"Run from {os.cpu_count()} cores of an {cpu}{gpu}, with Python {platform.python_version()}, {libraries}."
