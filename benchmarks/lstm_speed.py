"""How fast `lstm` trains beside Ludwig, and what a second DDP worker adds."""

import os
from statistics import median

import numpy as np
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of, table

import raysenti
from raysenti.corpus.store import Corpus
from raysenti.mapping import map_here
from raysenti.models.recurrent import Lstm
from raysenti.training.job import Job
from raysenti.workflows.placement import placed
from raysenti.workflows.train import encode
from raysenti.workflows.workers import Plan, fit_on

ROWS, ROUNDS = 20_000, 3
MODEL = Lstm(embedding=50, hidden=50, head=100, tail=198, batch_size=64, epochs=3, patience=None)


def rate(plan, corpus):
    """Reviews a second in the epochs after the first."""
    with placed(ray=plan is not None, address=None) as placement:
        _, examples = encode(corpus, corpus.keys(), MODEL, map_here, placement.scratch)
        placement.use_ray(gains=False)
        epochs = fit_on(plan, Job(MODEL), examples).history["epochs"][1:]
    return sum(epoch["rows"] for epoch in epochs) / sum(epoch["seconds"] for epoch in epochs)


def main():
    options = arguments(__doc__, "corpus").parse_args()
    plans = {
        "raysenti, one process on all cores": None,
        "raysenti, one Ray Train worker on one core": Plan(1, 1, False),
        "raysenti, two DDP workers on a core each": Plan(2, 1, False),
    }
    rates = {}
    with placed(ray=False, address=None) as placement:
        rows, sample = split_of(Corpus.open(options.corpus), "train"), placement.scratch / "sample.parquet"
        pq.write_table(rows.take(np.random.default_rng(0).permutation(len(rows))[:ROWS]), sample)
        raysenti.prepare(sample, placement.scratch / "corpus", fractions=(0.98, 0.01, 0.01))
        for _ in range(ROUNDS):
            peer = run_peer(options.peers, "ludwig_lstm.py", sample)
            rates.setdefault(f"{peer['version']}, all cores", []).append(peer["rate"])
            for name, plan in plans.items():
                rates.setdefault(name, []).append(rate(plan, Corpus.open(placement.scratch / "corpus")))

    ludwig, _, one, two = map(median, rates.values())
    lines = [
        [name, f"{median(each):,.0f}", f"{min(each):,.0f} to {max(each):,.0f}", f"{median(each) / ludwig:.2f}×"]
        for name, each in rates.items()
    ]
    publish(
        "lstm-speed",
        options.final,
        "# Training speed of `lstm`",
        "    python benchmarks/lstm_speed.py RATINGS --final",
        f"Both sides train an LSTM with embedding 50, hidden size 50, 30,000 words, at most 300 tokens and batches of "
        f"64, in float32, on the same {ROWS:,} reviews. Only training steps in the steady state are timed. Each figure "
        f"is the median of {ROUNDS} rounds, taken in turn. Ludwig pads every review to 300 tokens.",
        table(["", "Reviews a second", "Range", "Against Ludwig"], lines),
        f"On all {os.cpu_count()} cores, the target is 2.5× Ludwig. Two workers are **{two / one:.2f}×** one at the "
        "same global batch; the target is 1.7×.",
    )


if __name__ == "__main__":
    main()
