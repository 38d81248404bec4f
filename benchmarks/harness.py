"""What the benchmarks share: arguments, running a peer, and writing a page of results/."""

import argparse
import json
import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results"


def arguments(description, *paths):
    parser = argparse.ArgumentParser(description=description)
    for name in paths:
        parser.add_argument(name, type=Path)
    parser.add_argument("--peers", default=HERE.parent / ".venv-peers/bin/python", help="the peers' Python")
    parser.add_argument("--final", action="store_true", help="score test instead of dev, and write to results/")
    return parser


def run_peer(python, script, *arguments):
    done = subprocess.run([python, HERE / "peers" / script, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{script} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def split_of(corpus, split, columns=("text", "label")):
    return pa.concat_tables(corpus.batches(columns, pc.field("split") == split))


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def with_interval(value, interval):
    return f"{100 * value:.1f} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def publish(name, final, *paragraphs):
    page = "\n\n".join([*paragraphs, _hardware()]) + "\n"
    print(page)
    if final:
        (RESULTS / f"{name}.md").write_text(page, encoding="utf-8")


def _hardware():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    named = re.search(r"model name\s*: (.*)", info)
    cpu = (named[1] if named else platform.processor()) + (" with AVX-512" if "avx512f" in info else "")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "ray", "numba", "pyarrow"))
    return f"Measured on {os.cpu_count()} cores of an {cpu}, with Python {platform.python_version()}, {libraries}."
