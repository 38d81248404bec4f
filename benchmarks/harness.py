"""What the benchmarks share: arguments, running a peer, and writing a page of results/."""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import raysenti
from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import page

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


def sample_of(corpus, rows, fractions, scratch):
    """A corpus of some training rows of another. They are also left in `sample.parquet`."""
    train = split_of(Corpus.open(corpus), "train")
    pq.write_table(train.take(np.random.default_rng(0).permutation(len(train))[:rows]), scratch / "sample.parquet")
    raysenti.prepare(scratch / "sample.parquet", scratch / "corpus", fractions=fractions, ray=False)
    return Corpus.open(scratch / "corpus")


def with_token_test(corpus, folder):
    """The corpus with ten rows of its test split, for training that need not score it."""
    rows = [split_of(corpus, split, ["text", "label", "split"]) for split in ("train", "dev", "test")]
    pq.write_table(pa.concat_tables([*rows[:2], rows[2][:10]]), folder.with_suffix(".parquet"))
    raysenti.prepare(folder.with_suffix(".parquet"), folder, overwrite=True)
    return folder


def publish(name, final, *paragraphs):
    print(page(*paragraphs))
    if final:
        (RESULTS / f"{name}.md").write_text(page(*paragraphs), encoding="utf-8")
