"""How right `insights` is on the test films: its mentions against model-made labels, its ranking against the stars."""

import csv
import hashlib
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from harness import HERE, arguments, publish, split_of

import raysenti
from raysenti.corpus.store import Corpus
from raysenti.graph.ontology import Ontology
from raysenti.metrics import share
from raysenti.reporting.markdown import table, with_interval

LABELS = HERE / "mention_labels.csv"
MENTIONS = 200


def sampled(mentions):
    """By a key that holds none of the text, so that the labels can be kept without it."""
    known = set(Ontology.read(None).aspects.values())
    with Path(mentions).open(encoding="utf-8-sig", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["aspect"] in known]
    keyed = {hashlib.sha256("{aspect} {verdict} {quote}".format(**row).encode()).hexdigest()[:12]: row for row in rows}
    return len(rows), dict(sorted(keyed.items())[:MENTIONS])


def labels_of(sample):
    with LABELS.open(newline="") as stream:
        labels = {row["key"]: row for row in csv.DictReader(stream)}
    if lacking := [
        [key, row["aspect"], row["verdict"], row["quote"]] for key, row in sample.items() if key not in labels
    ]:
        with Path("unlabelled.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([["key", "aspect", "verdict", "quote"], *lacking])
        raise SystemExit(f"Label the {len(lacking)} mentions in unlabelled.csv, and add them to {LABELS}.")
    return [(labels[key]["aspect_is_right"] == "1", labels[key]["verdict_is_right"] == "1") for key in sample]


def main():
    options = arguments(__doc__, "corpus", "run").parse_args()
    split, corpus = "test" if options.final else "dev", Corpus.open(options.corpus)
    with tempfile.TemporaryDirectory() as name:
        reviews, page = Path(name, "reviews.parquet"), Path(name, "page.html")
        pq.write_table(split_of(corpus, split, ["group", "group_name", "text", "rating"]), reviews)
        found = raysenti.insights(options.run, reviews, page, budget="1h")
        mentions, sample = sampled(found["tables"]["mentions"])
        starter = raysenti.insights("starter", reviews, page, budget="15s", overwrite=True)

    aspects, verdicts = zip(*labels_of(sample), strict=True)
    rights = {"The aspect": aspects, "Praise or fault": verdicts, "Both": list(map(min, aspects, verdicts))}
    shares = {name: share(sum(right), len(right)) for name, right in rights.items()}
    models = {f"`{found['model']}`, trained on the other films": found, "`starter`": starter}
    publish(
        "insights",
        options.final,
        "# How right `insights` is",
        "    python benchmarks/insights_quality.py RATINGS RUN --final",
        f"The {found['rows']:,} reviews of the {len(found['films'])} {split} films give {mentions:,} mentions of the "
        f"ontology's aspects, of which {len(sample)} were drawn by a hash. They are model-labelled: a language model "
        "read each sentence and said whether it is about that aspect of this film, and whether it praises or faults "
        f"what it speaks of. The labels are in `benchmarks/{LABELS.name}`. The rules and word lists were made on "
        "made-up sentences and the training reviews of `IMDB`. Recall was not measured.",
        table(
            ["What is right", "Precision, with its 95% interval"],
            ([name, with_interval(each["share"], each["interval"])] for name, each in shares.items()),
        ),
        "A film's sentiment is the mean over its reviews of p(positive) − p(negative).",
        table(
            ["Model", "Reviews scored", "Spearman's correlation with the films' mean stars", "Target"],
            (
                [name, f"{each['overall']['scored']:,}", f"{each['against_stars']['spearman']:.3f}", 0.95]
                for name, each in models.items()
            ),
        ),
    )


if __name__ == "__main__":
    main()
