"""`ngram` beside fastText: time to fit, speed of prediction, and accuracy."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.parquet as pq
from harness import arguments, publish, run_peer, split_of, with_token_test

import raysenti
from raysenti import progress
from raysenti.corpus.store import Corpus
from raysenti.metrics import lead
from raysenti.reporting.markdown import table, with_interval
from raysenti.runs.scores import class_numbers, scores

ROUNDS, TIMED_ROWS = 3, 25_000
FASTTEXT = {"epochs": 5, "lr": 0.5}  # its default epochs; more gain nothing on dev, and its default rate underfits


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def compare(name, folder, split, peers, scratch):
    corpus = Corpus.open(folder)
    train, scored = split_of(corpus, "train"), split_of(corpus, split, ["text", "label", "group"])
    files = {"train": train, "scored": scored, "timed": train[:TIMED_ROWS]}
    for stem, rows in files.items():
        pq.write_table(rows, scratch / f"{stem}.parquet")
    with_token_test(corpus, scratch / name)  # fastText is not asked to score a test split either

    texts, theirs, ours = files["timed"]["text"].to_pylist(), [], []
    for round_ in range(ROUNDS + 1):  # the first imports torch and loads the compiled code
        fit, _ = timed(lambda: raysenti.train(scratch / name, scratch / "run", overwrite=True))
        run = raysenti.load(scratch / "run")
        seconds, _ = timed(lambda run=run: run.predict(texts))
        if round_:
            ours.append({"fit": fit, "rate": len(texts) / seconds})
            paths = [scratch / f"{stem}.parquet" for stem in files]
            theirs.append(run_peer(peers, "fasttext_bigrams.py", *paths, *FASTTEXT.values()))

    labels = {"ngram": [row["prediction"] for row in run.predict(scored["text"].to_pylist())]}
    labels[theirs[0]["version"]] = theirs[0]["labels"]
    lines, right, speeds = [], [], []
    for (model, predicted), rounds in zip(labels.items(), (ours, theirs), strict=True):
        numbers = np.array([run.labels.index(label) for label in predicted])
        score = scores(np.eye(len(run.labels))[numbers], scored, run.labels)
        right.append(numbers == class_numbers(scored, run.labels))
        speeds.append([median(each[key] for each in rounds) for key in ("fit", "rate")])
        accuracy = with_interval(score["accuracy"], score["interval"])
        lines.append(
            [model, f"{speeds[-1][0]:.2f}", f"{speeds[-1][1]:,.0f}", accuracy, f"{100 * score['macro_f1']:.1f}"]
        )
    paired = lead(*right, scored["group"].to_numpy())
    ahead = with_interval(paired["lead"], paired["interval"])
    (our_fit, our_rate), (their_fit, their_rate) = speeds
    lines.append(
        ["Ratio, or paired lead", f"**{their_fit / our_fit:.1f}×**", f"**{our_rate / their_rate:.1f}×**", ahead, ""]
    )
    return [
        f"## {name}: {len(train):,} reviews to train, {len(scored):,} in {split}",
        table(["", "Fit, seconds", "Predictions a second", "Accuracy (95% interval)", "Macro-F1"], lines),
    ]


def main():
    options = arguments(__doc__, "imdb", "ratings").parse_args()
    progress.console.quiet = True
    split, sections = "test" if options.final else "dev", []
    with tempfile.TemporaryDirectory() as scratch:
        for name, folder in (("IMDb", options.imdb), ("Ratings", options.ratings)):
            sections += compare(name, folder, split, options.peers, Path(scratch))
    publish(
        "ngram",
        options.final,
        "# `ngram` beside fastText",
        "    python benchmarks/ngram_speed.py IMDB RATINGS --final",
        f"Times are medians of {ROUNDS} rounds, after imports. Our fit is the whole of `raysenti.train` on a corpus: "
        "reading, hashing, training, calibrating on dev and saving. Our prediction is `run.predict` on a list of "
        f"up to {TIMED_ROWS:,} texts, on a freshly loaded run. fastText has bigrams, {FASTTEXT['epochs']} epochs, a "
        f"learning rate of {FASTTEXT['lr']} and all cores, of which its `predict` uses one; the cleaning of its input "
        "and the saving of its model are not timed.",
        *sections,
        "The targets are 3× to fit and 4× to predict on IMDb, 91.8% there, and a lead in both scores on Ratings.",
    )


if __name__ == "__main__":
    main()
