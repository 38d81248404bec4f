"""The time of each command from the command line, from Python and as a Ray job, on small, large and odd input."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
from harness import arguments, publish
from ray.job_submission import JobStatus, JobSubmissionClient

import raysenti
from raysenti import progress
from raysenti.cluster.session import connected
from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import table

SMALL, SNIPPET_WORDS, LONG, JOINED, FILES = 100, 8, 500, 100, 10_000
EVERYDAY = ["prepare", "train", "evaluate", "predict", "report", "insights"]
SEARCHING = ["auto", "tune"]
FUNCTIONS = {"graph": "build_graph"}


def calls(data, out):
    """Each command's arguments and flags, in an order in which they can run."""
    corpus, run = out / "corpus", out / "run"
    return {
        "prepare": ([data], {"out": corpus}),
        "train": ([corpus], {"out": run}),
        "evaluate": ([run, corpus], {}),
        "predict": ([run, data], {"out": out / "predictions.csv"}),
        "report": ([run], {"out": out / "report.html"}),
        "insights": ([run, data], {"out": out / "insights.html", "budget": "10s"}),
        "auto": ([corpus], {"out": out / "auto", "budget": "1m"}),
        "tune": ([corpus], {"out": out / "sweep", "trials": 2}),
        "graph": ([corpus], {"out": out / "graph"}),
    }


def command_line(name, values, flags):
    return [sys.executable, "-m", "raysenti", name, *map(str, values), *(f"--{key}={flags[key]}" for key in flags)]


def in_a_shell(*call):
    done = subprocess.run(command_line(*call), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)


def in_python(name, values, flags):
    getattr(raysenti, FUNCTIONS.get(name, name))(*values, **flags)


def as_a_job(*call):
    client = JobSubmissionClient()
    job = client.submit_job(entrypoint=shlex.join(command_line(*call)))
    while not (status := client.get_job_status(job)).is_terminal():
        time.sleep(0.2)
    if status != JobStatus.SUCCEEDED:
        raise SystemExit(client.get_job_logs(job))


def timed(run, data, names, scratch):
    seconds, every = {}, calls(data, Path(tempfile.mkdtemp(dir=scratch)))
    shutil.rmtree(scratch / "cache/triples", ignore_errors=True)
    for name in names:
        started = time.perf_counter()
        run(name, *every[name])
        seconds[name] = f"{time.perf_counter() - started:.1f}"
    print(run.__name__, data.name, seconds, file=sys.stderr)
    return seconds


def written(rows, file):
    file.parent.mkdir(exist_ok=True)
    csv.write_csv(rows, file)
    return file


def odd_inputs(rows, scratch):
    words = pc.list_slice(pc.utf8_split_whitespace(rows["text"]), 0, SNIPPET_WORDS).to_pylist()
    snippets = rows.drop(["text"]).append_column("text", [list(map(" ".join, words))])
    alike = rows[: LONG * JOINED].sort_by("label")
    texts = [" ".join(alike["text"][start : start + JOINED].to_pylist()) for start in range(0, len(alike), JOINED)]
    long = alike[::JOINED].drop(["text"]).append_column("text", [texts])
    for number in range(FILES):
        written(rows[number : number + 1], scratch / "files" / f"{number}.csv")
    return {
        f"{len(snippets):,} snippets of {SNIPPET_WORDS} words": written(snippets, scratch / "snippets.csv"),
        f"{len(long):,} texts of {JOINED} reviews each": written(long, scratch / "long.csv"),
        f"{FILES:,} files of one review": scratch / "files",
    }


def main():
    options = arguments(__doc__, "corpus").parse_args()
    progress.console.quiet = True
    rows = pa.concat_tables(Corpus.open(options.corpus).batches(["group", "text", "label"]))
    rows, lines = rows.take(np.random.default_rng(0).permutation(len(rows))), {}
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, RAYSENTI_CACHE=str(Path(name, "cache"))):
        scratch, columns = Path(name), [*EVERYDAY, *SEARCHING, "graph"]
        usual = {
            f"{SMALL} reviews": (written(rows[:SMALL], scratch / "small.csv"), columns),
            f"{len(rows):,} reviews": (written(rows, scratch / "large.csv"), EVERYDAY + SEARCHING),
        }

        def time_usual(interface, run):
            lines.update({(title, interface): timed(run, *usual[title], scratch) for title in usual})

        timed(in_python, scratch / "small.csv", EVERYDAY, scratch)  # the imports
        time_usual("Command line", in_a_shell)
        time_usual("Python", in_python)
        with connected(None, dashboard=True):
            time_usual("Ray job", as_a_job)
        for title, data in odd_inputs(rows, scratch).items():
            lines[title, "Command line"] = timed(in_a_shell, data, EVERYDAY, scratch)
    publish(
        "commands",
        options.final,
        "# The time of each command",
        "    python benchmarks/commands.py RATINGS --final",
        "Seconds, from one run each, on CSV files and with the default model, `ngram`. Python's times leave out the "
        "imports. A job is timed from its submission to a Ray that is running on the same cores, and does all its "
        "steps with Ray Data and Ray Train. `insights` has a budget of 10 seconds, `auto` one of a minute, and `tune` "
        "two trials. [graph-speed.md](graph-speed.md) has `graph` on a large corpus, and [serve.md](serve.md) HTTP.",
        table(
            ["Input", "Through", *(f"`{name}`" for name in columns)],
            ([*key, *(seconds.get(name, "") for name in columns)] for key, seconds in lines.items()),
        ),
    )


if __name__ == "__main__":
    main()
