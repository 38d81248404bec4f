import json

import pytest
from samples import corpus_rows, labelled, reviews, write

import raysenti
from raysenti import UserError

FRESH = [row | {"rating": 9} if number % 7 == 0 else row for number, row in enumerate(reviews(90, seed=5))]


def test_a_corpus_gives_the_test_figures_of_the_run(run, corpus):
    test, report = json.loads((run / "metrics.json").read_text())["test"], raysenti.evaluate(run, corpus)
    assert (report["rows"], report["confusion"]) == (test["rows"], test["confusion"])
    assert report["loss"] == pytest.approx(test["loss"], abs=1e-5)


@pytest.mark.parametrize(
    "names",
    [
        {},
        {"negative": "NEG", "neutral": " Neutral", "positive": "Pos"},
        {"negative": 0, "neutral": 1, "positive": 2},
        {"negative": -1.0, "neutral": 0.0, "positive": 1.0},
    ],
)
def test_labels_in_another_order_or_spelling_give_the_same_score(run, tmp_path, names):
    expected = raysenti.evaluate(run, write(tmp_path / "stars.csv", FRESH))
    rows = labelled(sorted(FRESH, key=lambda row: -row["rating"]), names)
    report = raysenti.evaluate(run, write(tmp_path / "labels.csv", rows))
    assert 0.8 < expected["accuracy"] < 1
    assert (report["confusion"], report["interval"]) == (expected["confusion"], expected["interval"])


def test_texts_that_the_model_has_seen_are_left_out_and_counted(run, tmp_path):
    report = json.loads((run / "metrics.json").read_text())
    shouted = [row | {"text": row["text"].upper()} for row in reviews()]
    scores = raysenti.evaluate(run, write(tmp_path / "all.csv", shouted))
    assert scores["rows"] == report["test"]["rows"]
    assert scores["left_out"] == {"trained_on": 300 - scores["rows"]}


def test_a_two_class_model_leaves_neutral_rows_out(corpus, tmp_path):
    raysenti.train(corpus, tmp_path / "run", classes=2)
    scores = raysenti.evaluate(tmp_path / "run", write(tmp_path / "fresh.csv", reviews(90, seed=5)))
    assert (scores["rows"], scores["left_out"]["neutral"], scores["majority_baseline"]) == (60, 30, 0.5)


def test_nothing_left_to_score_is_explained(run, corpus, tmp_path):
    rows = [{"text": row["text"], "label": row["label"]} for row in corpus_rows(corpus) if row["split"] == "train"]
    with pytest.raises(UserError, match="trained on"):
        raysenti.evaluate(run, write(tmp_path / "train.csv", rows))
