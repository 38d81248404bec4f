"""Extracting triples beside spaCy's whole pipeline, and TransE beside PyKEEN's defaults."""

import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of
from threadpoolctl import threadpool_limits

from raysenti import progress
from raysenti.corpus.store import Corpus
from raysenti.graph.extractor import Extractor
from raysenti.graph.links import distinct_links, split_links
from raysenti.graph.names import Names
from raysenti.graph.pipeline import find_pipeline
from raysenti.models.transe import TransE
from raysenti.models.transe_network import TransENetwork
from raysenti.reporting.markdown import table
from raysenti.training.examples import Links
from raysenti.training.fit import fit
from raysenti.training.job import Job
from raysenti.workflows.build_graph import TRAIN
from raysenti.workflows.parsing import parse
from raysenti.workflows.placement import placed

ROUNDS, ROWS_ON_ONE_CORE, PEERS_ROWS_ON_ALL_CORES, MOST_PEER_EPOCHS = 3, 400, 2000, 12


def on_one_core(sample, extractor, scratch):
    pq.write_table(sample, scratch / "sample.parquet")
    ours, theirs = [], []
    for _ in range(ROUNDS):
        with patch.dict(os.environ, OMP_NUM_THREADS="1"):
            theirs.append(run_peer(sys.executable, "spacy_whole.py", scratch / "sample.parquet", 1)["rate"])
        fresh = replace(extractor, pipeline=replace(extractor.pipeline), cache=None)
        fresh.triples(sample["text"][:1])  # neither side's loading is timed
        with threadpool_limits(1):
            started = time.perf_counter()
            fresh.triples(sample["text"])
            ours.append(len(sample) / (time.perf_counter() - started))
    return median(ours), median(theirs)


def on_all_cores(corpus, sample, extractor, scratch):
    pq.write_table(sample, scratch / "sample.parquet")
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        theirs = run_peer(sys.executable, "spacy_whole.py", scratch / "sample.parquet", os.cpu_count())["rate"]
    started = time.perf_counter()
    with placed(None, None) as placement:
        parse(corpus, extractor, False, placement, TRAIN)
        return corpus.audit["splits"]["train"] / (time.perf_counter() - started), theirs


def transe(triples, final, scratch):
    model = TransE()
    names = Names.commonest(triples, model.entities, model.min_count)
    known = distinct_links(triples, names)
    links = Links(*split_links(known, 0, False), len(names.entities), len(names.relations))
    network, scored = TransENetwork(model, links.entities, links.relations), links.test if final else links.dev
    started = time.perf_counter()
    *_, fitted = fit(Job(model.sized_for(len(links.train))), links)
    seconds = time.perf_counter() - started
    hits = network.load(fitted.weights).ranks(scored, known)["hits_at_10"]
    np.savez(scratch / "links.npz", links.train, scored, known)
    peer = run_peer(sys.executable, "pykeen_transe.py", scratch / "links.npz", hits, MOST_PEER_EPOCHS)
    theirs = peer["curve"][-1]
    return (
        f"Both train 50 dimensions on the same {len(links.train):,} distinct triples of {links.entities:,} entities, "
        f"on all cores, and rank the same {len(scored):,} held-out ones, filtered. Ranking is not timed. PyKEEN goes "
        f"on until it reaches our hits@10, for at most {MOST_PEER_EPOCHS} epochs; its default is 5.",
        table(
            ["", "Epochs", "Seconds", "Hits@10"],
            [
                ["raysenti", len(fitted.history["epochs"]), f"{seconds:.1f}", f"{hits:.1%}"],
                [peer["version"], theirs["epochs"], f"{theirs['seconds']:.1f}", f"{theirs['hits_at_10']:.1%}"],
            ],
        ),
        f"raysenti is there {'more than ' * (theirs['hits_at_10'] < hits)}**{theirs['seconds'] / seconds:.1f}×** "
        "sooner; the target is 5×. It takes larger batches at a higher rate, with the L2 norm and a margin to suit it.",
    )


def main():
    options = arguments(__doc__, "corpus").parse_args()
    progress.console.quiet = True
    corpus = Corpus.open(options.corpus)
    train = split_of(corpus, "train", ["text"])
    train = train.take(np.random.default_rng(0).permutation(len(train)))
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, RAYSENTI_CACHE=name):
        scratch, extractor = Path(name), Extractor(find_pipeline(None), "opinions", "default").cached()
        rates = {
            "One core": on_one_core(train[:ROWS_ON_ONE_CORE], extractor, scratch),
            "All cores": on_all_cores(corpus, train[:PEERS_ROWS_ON_ALL_CORES], extractor, scratch),
        }
        embedding = transe([extractor.triples(train["text"])], options.final, scratch)
    publish(
        "graph-speed",
        options.final,
        "# Speed of `graph`",
        "    python benchmarks/graph_speed.py IMDB --final",
        "## Triples",
        f"Reviews a second. spaCy only runs its pipeline, and raysenti also extracts. One core is the median of "
        f"{ROUNDS} rounds on {ROWS_ON_ONE_CORE} reviews. On all cores, spaCy has a process for each and "
        f"{PEERS_ROWS_ON_ALL_CORES:,} reviews, and raysenti parses all {len(train):,} into its cache with Ray Data's "
        "actors, counting Ray's start. The target is 3×.",
        table(
            ["", "raysenti", "spaCy's whole pipeline", "Ratio"],
            (
                [name, f"{ours:.1f}", f"{theirs:.1f}", f"**{ours / theirs:.2f}×**"]
                for name, (ours, theirs) in rates.items()
            ),
        ),
        "## TransE",
        *embedding,
    )


if __name__ == "__main__":
    main()
