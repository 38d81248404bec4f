"""Predicting with a cascade, and with its encoder alone, beside the Hugging Face pipeline with that encoder."""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of

import raysenti
from raysenti import metrics
from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import table, with_interval
from raysenti.runs.plain import write_plain

ROWS = 2000


def timed(run, texts):
    run.predict(texts[:20])  # neither side's loading is timed
    started = time.perf_counter()
    labels = [answer["prediction"] for answer in run.predict(texts)]
    return {"rate": len(texts) / (time.perf_counter() - started), "labels": labels}


def main():
    options = arguments(__doc__, "corpus", "cascade").parse_args()
    split, cascade = "test" if options.final else "dev", raysenti.load(options.cascade)
    rows = split_of(Corpus.open(options.corpus), split)
    rows, alone = rows.take(np.random.default_rng(0).permutation(len(rows))[:ROWS]), replace(cascade, front=None)
    with tempfile.TemporaryDirectory() as name:
        write_plain(alone, cascade.model.max_length, Path(name))
        pq.write_table(rows, Path(name, "rows.parquet"))
        peer = run_peer(sys.executable, "hf_pipeline.py", name, Path(name, "rows.parquet"))
    texts, truth = rows.to_pydict().values()
    sides = {peer["version"]: peer, "The encoder alone": timed(alone, texts), "`cascade`": timed(cascade, texts)}

    lines = []
    for (name, side), target in zip(sides.items(), ("", "2.2×", "8×"), strict=True):
        right = np.equal(side["labels"], truth)
        lead = metrics.lead(right, np.equal(peer["labels"], truth), np.arange(len(truth)))
        compared = [f"**{side['rate'] / peer['rate']:.1f}×**", target, with_interval(lead["lead"], lead["interval"])]
        lines.append([name, f"{side['rate']:.1f}", f"{100 * right.mean():.1f}", *(compared if target else [""] * 3)])
    publish(
        "predict-speed",
        options.final,
        "# Speed of predicting with an encoder",
        "    python benchmarks/predict_speed.py IMDB CASCADE --final",
        f"All three have the same fine-tuned `{cascade.model.encoder}`, at up to {cascade.model.max_length} tokens, "
        f"and label the same {len(rows):,} reviews of {split} from their text, once, on all cores. raysenti uses "
        f"{'its int8 copy' if cascade.int8 else 'the original, having no int8 copy'} and keeps the end of a long "
        "review. The lead is in points over the pipeline, with its paired 95% interval.",
        table(["", "Reviews a second", "Accuracy", "Ratio", "Target", "Lead"], lines),
    )


if __name__ == "__main__":
    main()
