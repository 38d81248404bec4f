"""How fast `lstm` trains beside Ludwig, and what a second DDP worker adds."""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness import arguments, publish, run_peer, sample_of

from raysenti import progress
from raysenti.cluster.capacity import Plan
from raysenti.cluster.session import connected
from raysenti.location import Location
from raysenti.mapping import map_here
from raysenti.models.recurrent import Lstm
from raysenti.reporting.markdown import table
from raysenti.training.job import Job
from raysenti.workflows.material import Material
from raysenti.workflows.workers import fit_on

ROWS, ROUNDS, EPOCHS, WARM_UP_EPOCHS = 12_800, 3, 7, 4
MODEL = Lstm(embedding=50, hidden=50, head=100, tail=198, epochs=EPOCHS, patience=None)
ON_RAY = [(workers, batch_size) for batch_size in (64, 128) for workers in (1, 2)]


def rate(plan, batch_size, examples, scratch):
    """Reviews a second, once Ray's helpers have started and the kernels are compiled."""
    job = Job(MODEL.model_copy(update={"batch_size": batch_size}))
    epochs = fit_on(plan, job, examples, Location.of(scratch)).history["epochs"][WARM_UP_EPOCHS:]
    return sum(epoch["rows"] for epoch in epochs) / sum(epoch["seconds"] for epoch in epochs)


def main():
    options = arguments(__doc__, "corpus").parse_args()
    progress.console.quiet = True
    rates = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        corpus = sample_of(options.corpus, ROWS, (0.98, 0.01, 0.01), scratch)
        examples = Material(corpus).encode(MODEL, map_here, scratch / "tokens")
        for _ in range(ROUNDS):
            peer = run_peer(options.peers, "ludwig_lstm.py", scratch / "sample.parquet")
            rates[f"{peer['version']}, all cores", 64].append(peer["rate"])
            rates["raysenti in one process, all cores", 64].append(rate(None, 64, examples, scratch))
            with connected(None):
                for workers, size in ON_RAY:
                    name = f"raysenti on Ray Train, {workers} × 1 core"
                    rates[name, size].append(rate(Plan(workers, 1, False), size, examples, scratch))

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
