"""Made-up reviews, and files of them."""

import csv
import itertools
import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import raysenti

MODELS = ["ngram", "rnn", "lstm", "bilstm", "attention", "han"]
ENCODER_MODELS = ["bert", "bert-lstm", "bert-bilstm", "kge-bert", "kg-fusion"]
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
OPINIONS = {
    "negative": ["awful", "tedious", "clumsy", "lifeless"],
    "neutral": ["passable", "average", "uneven", "watchable"],
    "positive": ["superb", "moving", "gripping", "radiant"],
}
STARS = {"negative": 2, "neutral": 6, "positive": 9}
ASPECTS = ["plot", "cast", "music", "story", "script", "camera", "hero", "dialogue", "finale", "direction"]
FILLER = ["the", "plot", "cast", "was", "and", "a", "scene", "music", "with", "ending", "film", "we", "saw", "it"]


def small(model):
    """The settings that let a test train it in seconds."""
    return {"encoder": TINY_BERT, "max_length": 48, "epochs": 3} if model in ENCODER_MODELS else {}


def sentences(count=300):
    """Reviews that a parser can read."""
    draw, rows = random.Random(0), reviews(count)
    for row, label in zip(rows, itertools.cycle(STARS)):
        said = (f"The {draw.choice(ASPECTS)} was {draw.choice(OPINIONS[label])}." for _ in range(draw.randint(2, 4)))
        row["text"] = " ".join([*said, f"Critics praise the {draw.choice(ASPECTS)}."])
    return rows


def reviews(count=300, labels=("negative", "neutral", "positive"), films=30, seed=0):
    draw, rows = random.Random(seed), []
    for number in range(count):
        label = labels[number % len(labels)]
        said = [
            " ".join([*draw.choices(FILLER, k=draw.randint(3, 8)), draw.choice(OPINIONS[label])]).capitalize()
            for _ in range(draw.randint(2, 4))
        ]
        film = f"film {draw.randrange(films)}"
        rows.append({"id": f"{number:05d}", "film": film, "text": ". ".join(said) + ".", "rating": STARS[label]})
    return rows


def labelled(rows, names=None):
    """The same reviews with a `label` in place of their stars."""
    of_stars = {stars: (names or {}).get(label, label) for label, stars in STARS.items()}
    return [{key: row[key] for key in row if key != "rating"} | {"label": of_stars[row["rating"]]} for row in rows]


def write(path, rows, encoding="utf-8", **dialect):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix in (".json", ".jsonl"):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding=encoding)
    else:
        with path.open("w", encoding=encoding, newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]), **dialect)
            writer.writeheader()
            writer.writerows(rows)
    return path


def corpus_rows(folder):
    return [row for part in sorted(Path(folder).glob("*.parquet")) for row in pq.read_table(part).to_pylist()]


def prepared(sources, out, **options):
    """The audit and the rows."""
    return raysenti.prepare(sources, out, overwrite=True, **options), corpus_rows(out)


def lister_page(film, rows):
    stars = '<span class="rating-other-user-rating"><span>{}</span><span>/10</span></span>'
    items = "".join(
        f"""<div class="lister-item imdb-user-review" data-review-id="rw{row["id"]}">
        {stars.format(row["rating"]) if row["rating"] else ""}
        <a class="title">Headline {row["id"]}</a><span class="display-name-link">viewer</span>
        <span class="review-date">4 March 2011</span><div class="text">{row["text"]}</div>
        <div class="actions">1,204 out of 1,300 found this helpful.</div></div>"""
        for row in rows
    )
    return f"""<html><head><title>Salt Road (1999) - Salt Road (1999) - User Reviews - IMDb</title>
    <link rel="canonical" href="https://www.imdb.com/title/{film}/reviews"></head>
    <body><div class="lister"><div class="header"><span>{len(rows)} Reviews</span></div>{items}</div></body></html>"""


def write_pages(folder, rows, per_page=10):
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(rows), per_page):
        film = f"tt{9_000_000 + start}"
        (folder / f"{film}.html").write_text(lister_page(film, rows[start : start + per_page]), encoding="utf-8")
    return folder
