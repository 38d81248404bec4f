"""Check on a CUDA device that every model trains and agrees with the CPU, and time training beside the peers.

It needs no data, Ray, spaCy, PyKEEN or model hub, and runs the peers with its own Python.
"""

import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import made_up
import numpy as np
import pyarrow.parquet as pq
import torch
import torch.distributed as dist
from harness import arguments, publish, run_peer

from raysenti.location import Location
from raysenti.models import REGISTRY, model_class
from raysenti.models.bert import Bert, OverEncoder
from raysenti.models.recurrent import Lstm
from raysenti.reporting.markdown import table
from raysenti.training.fit import fit
from raysenti.training.job import Job

TOLERANCE = 0.02
MEDIAN_TOKENS, LONGEST = 230, 300
"""IMDb's reviews, in BERT's subwords."""


def fitted(model, examples, **job):
    *_, last = fit(Job(model, **job), examples)
    return last


def on_two_workers(rank, model, examples, scratch):
    dist.init_process_group("gloo", (scratch / "meeting").as_uri(), rank=rank, world_size=2)
    for name in model:
        np.save(scratch / f"{name}-{rank}.npy", fitted(model[name], examples[name]).logits["test"])


def without_dropout(name, scratch):
    family = model_class(name)
    if issubclass(family, OverEncoder):
        return family(encoder=made_up.encoder("tiny", scratch), precision="float32", batch_size=16, epochs=1, lr=5e-4)
    return family(batch_size=16, epochs=1, **{"dropout": 0, "word_dropout": 0} if issubclass(family, Lstm) else {})


def agreement(scratch):
    """The largest gaps in test logits after an epoch, and the accuracy of the default recipe."""
    rows, lines = made_up.reviews(1200, 40), []
    models = {name: without_dropout(name, scratch) for name in REGISTRY if name != "cascade"}
    encoded = {name: made_up.examples(model, rows) for name, model in models.items()}
    torch.multiprocessing.spawn(on_two_workers, (models, encoded, scratch), nprocs=2)
    for name, model in models.items():
        examples, checkpoint = encoded[name], Location.of(scratch / f"{name}.pt")
        with patch("torch.cuda.is_available", return_value=False):
            on_cpu = fitted(model, examples).logits["test"]
        with patch("raysenti.training.checkpoints.GAP_PER_SECOND_OF_WRITING", 0):
            trial = fit(Job(model, checkpoint=checkpoint, checkpoint_every=0, is_trial=True), examples)
            next(event for event in trial if getattr(event, "number", 0) == 2)
        others = (
            fitted(model, examples).logits["test"],
            fitted(model.model_copy(update={"cuda_graphs": True}), examples).logits["test"],
            fitted(model, examples, checkpoint=checkpoint).logits["test"],
            np.load(scratch / f"{name}-0.npy"),
        )
        gaps = [np.abs(logits - on_cpu).max() / np.abs(on_cpu).max() for logits in others]
        usual = type(model)(**model.model_dump(include={"encoder", "batch_size", "lr"}))
        accuracy = (fitted(usual, examples).logits["test"].argmax(axis=1) == examples.labels_of("test")).mean()
        is_right = max(gaps) < TOLERANCE and accuracy > 0.9
        lines.append(
            [f"`{name}`", *(f"{gap:.1e}" for gap in gaps), f"{accuracy:.0%}", "passes" if is_right else "FAILS"]
        )
        print(*lines[-1], file=sys.stderr)
    return lines


def rate(model, examples):
    """Without and with `cuda_graphs`. Of the last epoch, by when every shape has been recorded."""
    runs = (fitted(model.model_copy(update={"cuda_graphs": each}), examples) for each in (False, True))
    return [run.history["epochs"][-1]["rows"] / run.history["epochs"][-1]["seconds"] for run in runs]


def lstm_speeds(scratch):
    model = Lstm(embedding=50, hidden=50, head=100, tail=LONGEST - 102, epochs=3, patience=None)
    examples = made_up.examples(model, made_up.reviews(25_000, MEDIAN_TOKENS))
    np.savez(scratch / "padded.npz", examples.tokens.padded(), examples.labels)
    return [
        "`lstm`, 50/50",
        64,
        rate(model, examples),
        run_peer(sys.executable, "padded_lstm.py", scratch / "padded.npz"),
    ]


def encoder_speeds(shape, count, scratch):
    rows = made_up.reviews(count, MEDIAN_TOKENS)
    model = Bert(encoder=made_up.encoder(shape, scratch), max_length=LONGEST, epochs=2, patience=None)
    files = scratch / "train.parquet", scratch / "scored.parquet"
    for file, part in zip(files, (rows, rows[:16]), strict=True):
        pq.write_table(part, file)
    peer = run_peer(sys.executable, "hf_trainer.py", *files, json.dumps(model.model_dump() | {"epochs": 1}))
    return [f"`bert`, {shape}", 16, rate(model, made_up.examples(model, rows)), peer]


def main():
    options = arguments(__doc__).parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("This script needs a CUDA device.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        checks = agreement(scratch)
        shapes = {"BERT-base": 3200, "BERT-large": 1600}
        speeds = [lstm_speeds(scratch), *(encoder_speeds(shape, count, scratch) for shape, count in shapes.items())]
    publish(
        "gpu",
        options.final,
        "# On a GPU",
        "    python benchmarks/gpu.py --final",
        "## Agreement with the CPU",
        "Each model trains for an epoch on made-up reviews, in float32 and without dropout. The figures are the "
        f"largest gap between its test logits and the CPU's, as a share of the largest logit; {TOLERANCE} is allowed. "
        "The two workers share the one GPU, over gloo. The accuracy is with the default dropout, precision and "
        "epochs, and must pass 90%.",
        table(["Model", "One GPU", "With `cuda_graphs`", "Resumed", "Two DDP workers", "Accuracy", "Check"], checks),
        "## Training speed",
        f"Reviews a second in the steady state, from one run each. The reviews are made up, with a median of "
        f"{MEDIAN_TOKENS} tokens and cut at {LONGEST}. The encoders have random weights, and both sides run them in "
        "bfloat16. Each side has its default dropout, which for raysenti's encoders is none. The target is 2×.",
        table(
            ["Model", "Batch", "Peer", "Its speed", "raysenti", "With `cuda_graphs`"],
            (
                [
                    name,
                    size,
                    peer["version"],
                    f"{peer['rate']:,.0f}",
                    *(f"{each:,.0f}, **{each / peer['rate']:.1f}×**" for each in ours),
                ]
                for name, size, ours, peer in speeds
            ),
        ),
    )
    if any(line[-1] != "passes" for line in checks):
        raise SystemExit("A model fails its check.")


if __name__ == "__main__":
    main()
