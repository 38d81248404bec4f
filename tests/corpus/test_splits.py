import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import prepared, reviews, write

from raysenti import UserError


def splits_of(rows, key):
    found = {}
    for row in rows:
        found.setdefault(row[key], set()).add(row["split"])
    return found


@settings(max_examples=25)
@given(st.integers(12, 80), st.integers(0, 1000), st.integers(1, 4), st.booleans())
def test_no_film_or_text_is_in_two_splits_in_any_order_or_partitioning(films, seed, parts, keep_duplicates):
    rows = reviews(200, films=films, seed=seed)
    rows += [
        row | {"film": f"film {number % films}", "text": row["text"].upper()} for number, row in enumerate(rows[:30])
    ]
    shuffled = random.Random(seed).sample(rows, len(rows))
    options = {"seed": seed, "keep_duplicates": keep_duplicates}
    with tempfile.TemporaryDirectory() as name:
        audit, whole = prepared(write(Path(name, "all.csv"), rows), Path(name, "a"), **options)
        shards = [write(Path(name, f"part-{part}.parquet"), shuffled[part::parts]) for part in range(parts)]
        _, in_parts = prepared(shards, Path(name, "b"), **options)

    assert (audit["split_method"], list(audit["splits"])) == ("by film", ["train", "dev", "test"])
    for key in ("group", "fingerprint"):
        assert all(len(splits) == 1 for splits in splits_of(whole, key).values())
        assert splits_of(whole, key) == splits_of(in_parts, key)


@pytest.mark.parametrize(("options", "shares"), [({}, [0.9, 0.05, 0.05]), ({"fractions": "60,30,10"}, [0.6, 0.3, 0.1])])
def test_the_splits_have_their_shares(tmp_path, options, shares):
    audit, _ = prepared(write(tmp_path / "a.csv", reviews(8000, films=4000)), tmp_path / "corpus", **options)
    assert [count / audit["rows"] for count in audit["splits"].values()] == pytest.approx(shares, abs=0.02)


def test_old_films_keep_their_split_as_a_folder_grows(tmp_path):
    before = {}
    for films in (10, 14, 30, 90):
        for film in range(films):
            write(tmp_path / "films" / f"tt{film:07d}.csv", [{"text": f"About {film}", "rating": 9}])
        now = splits_of(prepared(tmp_path / "films", tmp_path / "films" / "corpus")[1], "group")
        assert len(now) == films
        assert before.items() <= now.items()
        before = now


@pytest.mark.parametrize(
    ("rows", "reason"),
    [(reviews(films=4), "too few films"), ([{"text": row["text"], "rating": 9} for row in reviews()], "no column")],
)
def test_without_enough_films_it_splits_by_review_and_says_so(tmp_path, rows, reason):
    audit, _ = prepared(write(tmp_path / "a.csv", rows), tmp_path / "corpus")
    assert audit["split_method"].startswith("by review") and reason in audit["split_method"]
    assert len(audit["splits"]) == 3


def test_a_given_split_stays_and_dev_is_carved_from_train_by_film(tmp_path):
    train = [row | {"split": "Train"} for row in reviews(films=60)]
    test = [row | {"id": "t", "film": "new", "split": "test"} for row in (train[0], train[0], train[1] | {"rating": 9})]
    test.append(reviews(1, seed=9)[0] | {"id": "t", "film": train[5]["film"], "split": "test"})
    audit, rows = prepared(write(tmp_path / "a.csv", train + test), tmp_path / "corpus")

    assert [row["id"] for row in rows if row["split"] == "test"] == ["t"] * 4
    assert (audit["skipped"], audit["films_in_several_splits"]) == ({"conflicting": 1, "duplicate": 1}, 1)
    carved = splits_of([row for row in rows if row["id"] != "t"], "group").values()
    assert {"dev"} in carved and {"train", "dev"} not in carved


def test_a_source_without_a_split_does_not_take_another_sources(tmp_path):
    given = [row | {"split": ["train", "dev", "test"][number % 3]} for number, row in enumerate(reviews(30))]
    files = [write(tmp_path / "a.csv", given), write(tmp_path / "b.csv", reviews(600, films=200, seed=1))]
    _, rows = prepared(files, tmp_path / "corpus")
    assert [row["split"] for row in rows[:30]] == [row["split"] for row in given]
    assert {row["split"] for row in rows[30:]} == {"train", "dev", "test"}


def test_a_split_by_time_tests_on_the_newest(tmp_path):
    dated = [row | {"date": f"{1900 + number}-01-01"} for number, row in enumerate(reviews(100))]
    _, rows = prepared(write(tmp_path / "a.csv", dated), tmp_path / "corpus", split="time")
    assert [row["split"] for row in rows] == ["train"] * 90 + ["dev"] * 5 + ["test"] * 5


@pytest.mark.parametrize("split", ["given", "time"])
def test_a_split_without_its_column_is_explained(tmp_path, split):
    with pytest.raises(UserError, match=f"--split {split} needs"):
        prepared(write(tmp_path / "a.csv", reviews()), tmp_path / "corpus", split=split)


def test_copies_are_dropped_and_conflicting_ones_all_go(tmp_path):
    pairs = [("Great film!", 9), ("great<br>FILM", 10), ("Great film 😀", 9), ("So-so", 9), ("so so", 1)]
    audit, rows = prepared(write(tmp_path / "a.csv", [{"text": a, "rating": b} for a, b in pairs]), tmp_path / "corpus")
    assert [row["text"] for row in rows] == ["Great film!", "Great film 😀"]
    assert audit["skipped"] == {"conflicting": 2, "duplicate": 1}
