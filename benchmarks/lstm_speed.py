"""How fast `lstm` trains beside Ludwig, and what a second DDP worker adds."""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of, table

import raysenti
from raysenti import progress
from raysenti.cluster.session import connected
from raysenti.corpus.store import Corpus
from raysenti.mapping import map_here
from raysenti.models.recurrent import Lstm
from raysenti.training.job import Job
from raysenti.workflows.train import encode
from raysenti.workflows.workers import Plan, fit_on

ROWS, ROUNDS, EPOCHS, WARM_UP_EPOCHS = 12_800, 3, 4, 2
MODEL = Lstm(embedding=50, hidden=50, head=100, tail=198, epochs=EPOCHS, patience=None)
ON_RAY = [(workers, batch_size) for batch_size in (64, 128) for workers in (1, 2)]


def rate(plan, batch_size, examples):
    """Reviews a second, once Ray's helpers have started and the kernels are compiled."""
    job = Job(MODEL.model_copy(update={"batch_size": batch_size}))
    epochs = fit_on(plan, job, examples).history["epochs"][WARM_UP_EPOCHS:]
    return sum(epoch["rows"] for epoch in epochs) / sum(epoch["seconds"] for epoch in epochs)


def main():
    options = arguments(__doc__, "corpus").parse_args()
    progress.console.quiet = True
    rates = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), split_of(Corpus.open(options.corpus), "train")
        pq.write_table(rows.take(np.random.default_rng(0).permutation(len(rows))[:ROWS]), scratch / "sample.parquet")
        raysenti.prepare(scratch / "sample.parquet", scratch / "corpus", fractions=(0.98, 0.01, 0.01))
        corpus = Corpus.open(scratch / "corpus")
        _, examples = encode(corpus, corpus.keys(), MODEL, map_here, scratch)
        for _ in range(ROUNDS):
            peer = run_peer(options.peers, "ludwig_lstm.py", scratch / "sample.parquet")
            rates[f"{peer['version']}, all cores", 64].append(peer["rate"])
            rates["raysenti in one process, all cores", 64].append(rate(None, 64, examples))
            with connected(None):
                for workers, size in ON_RAY:
                    name = f"raysenti on Ray Train, {workers} × 1 core"
                    rates[name, size].append(rate(Plan(workers, 1, False), size, examples))

    ludwig, in_process, one, two, one_at_128, two_at_128 = map(median, rates.values())
    lines = [[*name, f"{median(each):,.0f}", f"{min(each):,.0f} to {max(each):,.0f}"] for name, each in rates.items()]
    publish(
        "lstm-speed",
        options.final,
        "# Training speed of `lstm`",
        "    python benchmarks/lstm_speed.py RATINGS --final",
        "Both sides train an LSTM with embedding 50, hidden size 50, at most 30,000 words and 300 tokens, in float32, "
        f"on the same {ROWS:,} reviews. Only training steps in the steady state are timed. Each figure is the median "
        f"of {ROUNDS} rounds, taken in turn. Ludwig pads every review to 300 tokens.",
        table(["", "Global batch", "Reviews a second", "Range"], lines),
        f"Against Ludwig, one process is **{in_process / ludwig:.2f}×** and two DDP workers are "
        f"**{two / ludwig:.2f}×**; the target is 2.5×. Two workers are **{two / one:.2f}×** one at a global batch of "
        f"64 and **{two_at_128 / one_at_128:.2f}×** at 128; the target is 1.7×. Each worker pays the optimiser's step "
        "and the exchange in full, and the LSTM kernel is less efficient on half a batch.",
    )


if __name__ == "__main__":
    main()
