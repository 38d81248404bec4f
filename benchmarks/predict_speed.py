"""Predicting with a cascade, and with its encoder alone, beside the Hugging Face pipeline with that encoder."""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of, with_token_test

import raysenti
from raysenti import metrics
from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import table, with_interval
from raysenti.runs.plain import write_plain

ENCODERS = {
    "FacebookAI/roberta-base": {"freeze": 6, "budget": "8m", "rows": 1000},
    "sentence-transformers/all-MiniLM-L6-v2": {"freeze": 0, "budget": "3m", "rows": 2000},
}
MAX_LENGTH = 256


def timed(run, texts):
    run.predict(texts[:20])  # neither side's loading is timed
    started = time.perf_counter()
    labels = [answer["prediction"] for answer in run.predict(texts)]
    return {"rate": len(texts) / (time.perf_counter() - started), "labels": labels}


def compared(cascade, rows, scratch):
    alone, (texts, truth) = replace(cascade, front=None), rows.to_pydict().values()
    scratch.mkdir()
    write_plain(alone, MAX_LENGTH, scratch)
    pq.write_table(rows, scratch / "rows.parquet")
    peer = run_peer(sys.executable, "hf_pipeline.py", scratch, scratch / "rows.parquet")
    sides = {peer["version"]: peer, "The encoder alone": timed(alone, texts), "`cascade`": timed(cascade, texts)}

    lines = []
    for (name, side), target in zip(sides.items(), ("", "2.2×", "8×"), strict=True):
        right = np.equal(side["labels"], truth)
        lead = metrics.lead(right, np.equal(peer["labels"], truth), np.arange(len(truth)))
        ratio = [f"**{side['rate'] / peer['rate']:.2f}×**", target, with_interval(lead["lead"], lead["interval"])]
        lines.append([name, f"{side['rate']:.1f}", f"{100 * right.mean():.1f}", *(ratio if target else [""] * 3)])
    return table(["", "Reviews a second", "Accuracy", "Ratio", "Target", "Lead"], lines)


def main():
    options = arguments(__doc__, "corpus", "runs").parse_args()
    split, corpus, sections = "test" if options.final else "dev", Corpus.open(options.corpus), []
    rows = split_of(corpus, split)
    rows = rows.take(np.random.default_rng(0).permutation(len(rows)))
    with tempfile.TemporaryDirectory() as scratch:
        for encoder, plan in ENCODERS.items():
            name, scored = encoder.partition("/")[2], rows[: plan["rows"]]
            settings = {
                "encoder": encoder,
                "freeze": plan["freeze"],
                "max_length": MAX_LENGTH,
                "epochs": 1,
                "int8": True,
            }
            if not (run := options.runs / f"cascade-{name}").exists():
                data = with_token_test(corpus, Path(scratch, "corpus"))
                raysenti.train(data, run, "cascade", settings=settings, budget=plan["budget"])
            cascade = raysenti.load(run)
            is_asked = cascade.front.gate.is_unsure(cascade.front.run.logits(scored))
            sections += [
                f"## {name}",
                f"Trained with `--budget {plan['budget']}` and {plan['freeze']} frozen layers. In the cascade it reads "
                f"{is_asked.mean():.0%} of these {len(scored):,} reviews. raysenti uses "
                f"{'its int8 copy' if cascade.int8 else 'the original, having no int8 copy'}.",
                compared(cascade, scored, Path(scratch, name)),
            ]
    publish(
        "predict-speed",
        options.final,
        "# Speed of predicting with an encoder",
        "    python benchmarks/predict_speed.py IMDB RUNS --final",
        f"The rows of a table have the same fine-tuned encoder, at up to {MAX_LENGTH} tokens, and label the same "
        f"reviews of {split} from their text, once, on all cores. raysenti keeps the end of a long review. The lead is "
        "in points over the pipeline, with its paired 95% interval. The encoders are those that `auto` picks on CPUs.",
        *sections,
    )


if __name__ == "__main__":
    main()
