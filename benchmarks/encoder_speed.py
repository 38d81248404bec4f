"""Fine-tuning beside the Hugging Face Trainer, on the same reviews with the same rate, length and batch."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of

import raysenti
from raysenti import metrics, progress
from raysenti.corpus.store import Corpus
from raysenti.models.bert import Bert
from raysenti.reporting.markdown import table, with_interval

RUNS = {
    "sentence-transformers/all-MiniLM-L6-v2": {"train": 1600, "scored": 1000, "target": 2.5},
    "google-bert/bert-base-uncased": {"train": 160, "scored": 16, "target": 1.5},
}
FEWEST_TO_COMPARE = 500


def compared(encoder, train, scored, scratch):
    """Our speed and the Trainer's, and the cells that compare their accuracies."""
    model = Bert(encoder=encoder, max_length=300, batch_size=16, epochs=1, int8=False).sized_for(len(train))
    files = scratch / "train.parquet", scratch / "scored.parquet"
    for file, rows in zip(files, (train, scored), strict=True):
        pq.write_table(rows, file)
    peer = run_peer(sys.executable, "hf_trainer.py", *files, model.model_dump_json())

    parts = {"train": train, "dev": scored[:8], "test": scored[8:]}
    marked = [rows.append_column("split", [[split] * len(rows)]) for split, rows in parts.items()]
    pq.write_table(pa.concat_tables(marked), scratch / "all.parquet")
    settings = json.loads(model.model_dump_json())
    report = raysenti.train(
        scratch / "all.parquet", scratch / "run", "bert", settings=settings, overwrite=True, ray=False
    )
    answers, (epoch,) = pq.read_table(scratch / "run/test_predictions.parquet"), report["epochs"]
    truth = scored["label"][8:].to_pylist()
    right, peers_right = (np.equal(labels, truth) for labels in (answers["prediction"].to_pylist(), peer["labels"][8:]))
    lead = metrics.lead(right, peers_right, np.arange(len(truth)))
    accuracies = [
        f"{100 * right.mean():.1f}",
        f"{100 * peers_right.mean():.1f}",
        with_interval(lead["lead"], lead["interval"]),
    ]
    return epoch["rows"] / epoch["seconds"], peer["rate"], accuracies


def shuffled(corpus, split):
    random = np.random.default_rng(0)
    return [
        rows.take(random.permutation(len(rows)))
        for rows in (split_of(Corpus.open(corpus), name) for name in ("train", split))
    ]


def main():
    options = arguments(__doc__, "corpus").parse_args()
    progress.console.quiet = True
    split, lines = "test" if options.final else "dev", []
    train, scored = shuffled(options.corpus, split)
    for encoder, run in RUNS.items():
        with tempfile.TemporaryDirectory() as name:
            ours, peers, accuracies = compared(encoder, train[: run["train"]], scored[: run["scored"]], Path(name))
        speeds = [f"{ours:.2f}", f"{peers:.2f}", f"**{ours / peers:.2f}×**", f"{run['target']}×"]
        shown = accuracies if run["scored"] > FEWEST_TO_COMPARE else [""] * 3
        lines.append([encoder.partition("/")[2], f"{run['train']:,}", *speeds, *shown])
    publish(
        "encoder-speed",
        options.final,
        "# Fine-tuning speed of `bert`",
        "    python benchmarks/encoder_speed.py IMDB --final",
        "One epoch in batches of 16, at up to 300 tokens, with the same learning rate and schedule, on all cores. "
        "Speeds are in reviews a second, from one run each, and the Trainer's leaves out its first fifth. The Trainer "
        "pads each batch to its longest review and keeps the encoder's dropout. raysenti batches reviews of like "
        "length, has no dropout, keeps the end of a long review, and computes only the first token after the last "
        f"attention. Accuracy is on about 1,000 reviews of {split}, with the paired 95% interval of our lead. "
        "BERT-base takes too few steps here to compare accuracies.",
        table(
            ["Encoder", "Reviews", "raysenti", "Trainer", "Ratio", "Target", "Our accuracy", "Trainer's", "Lead"], lines
        ),
    )


if __name__ == "__main__":
    main()
