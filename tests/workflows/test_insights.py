import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from samples import reviews, write

import raysenti
from raysenti.corpus.by_film import FilmReviews

ROWS = [
    {"movie_id": "tt1", "movie_title": "Salt Road", "date": f"{2020 + day % 2}-03-{day:02}", "text": text}
    for day in range(1, 7)
    for text in [f"The acting was {['superb', 'awful'][day % 2]}. We saw it {day} times."]
] + [{"movie_id": "tt2", "movie_title": "=Low Tide", "date": "", "text": "Superb music, tedious plot, superb songs."}]


def table(report, name):
    with Path(report["tables"][name]).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_films_by_name_with_shares_trend_aspects_and_their_sentences(run, tmp_path):
    copy = ROWS[0] | {"text": ROWS[0]["text"].upper()}
    data = write(tmp_path / "in.csv", [*ROWS, copy, ROWS[0] | {"text": ""}, ROWS[0] | {"movie_id": "tt2"}])
    report = raysenti.insights(run, data, tmp_path / "x.html")
    assert (report["read"], report["rows"], report["skipped"]) == (10, 8, {"empty": 1, "duplicate": 1})
    assert not report["sampled"]

    film = report["films"][0]
    assert (film["name"], film["reviews"], list(film["labels"])) == (
        "Salt Road",
        6,
        ["negative", "neutral", "positive"],
    )
    assert film["labels"]["positive"] == {
        "count": 3,
        "share": 0.5,
        "interval": pytest.approx([0.1876, 0.8124], abs=1e-4),
    }
    assert [(each["period"], each["share"]) for each in film["trend"]] == [("2020", 1), ("2021", 0)]
    assert {(row["name"], row["aspect"], row["praised"], row["faulted"]) for row in table(report, "aspects")} == {
        ("Salt Road", "acting", "3", "3"),
        ("'=Low Tide", "music", "1", "0"),
        ("'=Low Tide", "plot", "0", "1"),
        ("'=Low Tide", "acting", "0", "1"),
    }
    faults = [row["quote"] for row in table(report, "mentions") if row["verdict"] == "faulted" and row["film"] == "tt1"]
    assert faults == ["The acting was awful."] * 3


def test_films_are_told_apart_by_id_and_punctuation_but_not_by_case(run, tmp_path):
    films = [("1", "Dune"), ("2", "Dune"), ("", "Up"), ("", "UP"), ("", "Up!"), ("", "")]
    rows = [{"movie_id": key, "film": name, "text": f"Review {n}"} for n, (key, name) in enumerate(films)]
    found = raysenti.insights(run, write(tmp_path / "in.csv", rows), tmp_path / "x.html")["films"]
    assert [film["name"] for film in found] == ["Up", "Dune (1)", "Dune (2)", "Reviews that name no film", "Up!"]


def test_labels_are_not_read_and_a_file_without_films_is_one_film(run, tmp_path):
    rows = [{"text": f"The battery is awful, {n} times.", "class": "economy", "split": "x", "rating": 3} for n in "123"]
    rows.append(rows[0] | {"text": "The cable is great."})
    (film,) = raysenti.insights(run, write(tmp_path / "Torch.csv", rows), tmp_path / "x.html")["films"]
    assert (film["name"], film["stars"]) == ("Torch", None)
    assert film["aspects"] == [{"aspect": "battery", "in_ontology": False, "praised": 0, "faulted": 3}]


def test_a_short_budget_samples_every_film_and_says_so(run, tmp_path):
    report = raysenti.insights(run, write(tmp_path / "in.csv", reviews(900)), tmp_path / "x.html", budget=0.001)
    assert (report["sampled"], report["overall"]["parsed"]) == (True, 64)
    assert {film["parsed"] for film in report["films"]} == {2, 3}
    assert "counted in 64 of 900 reviews" in (tmp_path / "x.html").read_text()
    assert report["against_stars"]["spearman"] > 0.2


@pytest.mark.parametrize("seed", range(5))
def test_every_beginning_of_the_order_is_a_fair_sample(seed):
    random = np.random.default_rng(seed)
    films = np.unique(random.geometric(0.2, 500), return_inverse=True)[1]
    prints, sizes = random.integers(2**63, size=500, dtype=np.uint64), np.bincount(films)
    pile, taken = FilmReviews(None, None, films, prints, None, None, [], {}), random.integers(50, 450)
    even, by_size = (np.bincount(films[pile.shuffled(how)[:taken]], minlength=len(sizes)) for how in (True, False))
    assert sorted(pile.shuffled(True)) == list(range(500))
    assert (even >= np.minimum(sizes, even.max() - 1)).all()
    assert (abs(by_size - sizes * taken / 500) < 1 + sizes * len(sizes) / 500).all()


def test_it_is_done_once_and_never_writes_over_someone_elses_file(run, tmp_path):
    folder = write(tmp_path / "reviews/in.csv", ROWS).parent
    first = raysenti.insights(run, folder, folder / "x.html")
    assert raysenti.insights(run, folder, folder / "x.html") == first
    assert raysenti.insights(run, folder, folder / "again.html", budget=None)["overall"] == first["overall"]
    with pytest.raises(raysenti.UserError, match="budget"):
        raysenti.insights(run, folder, folder / "x.html", budget="1m")
    shutil.copy(folder / "in.csv", tmp_path / "y-films.csv")
    with pytest.raises(raysenti.UserError, match="left alone"):
        raysenti.insights(run, folder / "in.csv", tmp_path / "y.html", overwrite=True)
    assert not (tmp_path / "y.html").exists()
