"""fastText with bigrams, as its tutorial sets it up. Prints its times and its labels for the texts to score."""

import json
import os
import random
import re
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import fasttext
import pyarrow.parquet as pq


def normalised(text):
    """The tutorial's cleaning: lower case, and spaces around punctuation."""
    return re.sub(r"([.!?,'/()])", r" \1 ", text).lower().replace("\n", " ")


if __name__ == "__main__":
    train, scored, timed = (pq.read_table(file).to_pydict() for file in sys.argv[1:4])
    epochs, lr = int(sys.argv[4]), float(sys.argv[5])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "train.txt")
        lines = [f"__label__{label} {normalised(text)}\n" for text, label in zip(*train.values(), strict=True)]
        # It learns from the file in order, so a file sorted by film or by label would wrong it.
        random.Random(0).shuffle(lines)
        file.write_text("".join(lines), encoding="utf-8")
        started = time.perf_counter()
        model = fasttext.train_supervised(
            str(file), wordNgrams=2, epoch=epochs, lr=lr, thread=os.cpu_count(), verbose=0
        )
        fit = time.perf_counter() - started

    # Its cleaning is left out of both times, though raysenti's is counted.
    texts = [normalised(text) for text in timed["text"]]
    started = time.perf_counter()
    model.predict(texts)
    rate = len(texts) / (time.perf_counter() - started)
    labels = [best[0].removeprefix("__label__") for best in model.predict(list(map(normalised, scored["text"])))[0]]
    print(json.dumps({"fit": fit, "rate": rate, "labels": labels, "version": f"fastText {version('fasttext')}"}))
