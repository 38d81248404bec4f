import json
import shutil
import time

import numpy as np
import pytest
from samples import corpus_rows, labelled, reviews, write

import raysenti
from raysenti import UserError
from raysenti.location import Location
from raysenti.workflows.budget import seconds_in
from raysenti.workspace import workspace


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "gru"}, "Unknown model 'gru'.*ngram, rnn, lstm, bilstm, attention, han"),
        ({"settings": {"learning_rate": 1}}, "Unknown setting 'learning_rate'.*epochs.*lr"),
        ({"settings": {"lr": "fast"}}, "lr cannot be 'fast'"),
        ({"model": "lstm", "settings": {"dropout": 1.5}}, "dropout cannot be 1.5"),
        ({"recipe": "best"}, "default, paper"),
        ({"recipe": "paper"}, "no paper recipe"),
        ({"budget": "soon"}, "90s, 10m or 1h30m"),
        ({"workers": 0}, "1 or more"),
        ({"workers": 9999}, "9999 workers need a .PU each"),
        ({"workers": 2, "ray": False}, "need Ray"),
        ({"address": "127.0.0.1:1"}, "Cannot join the Ray cluster"),
        ({"fractions": "60,20,20"}, "Add --split group"),
        ({"fractions": "50,10,10"}, "sum to 1 or to 100"),
        ({"model": "lstm", "settings": {"lr": 1e37}}, "diverged.*lower learning rate"),
    ],
)
def test_a_bad_request_is_explained_and_leaves_nothing(corpus, tmp_path, arguments, message):
    with pytest.raises(UserError, match=message):
        raysenti.train(corpus, tmp_path / "run", **arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (reviews(labels=["positive"]), "Every review is positive"),
        (reviews(8), "too few rows"),
        ([row | {"rating": ""} for row in reviews()], "predict starter"),
    ],
)
def test_data_that_cannot_train_a_model_is_explained(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        raysenti.train(write(tmp_path / "reviews.csv", rows), tmp_path / "run")


def test_an_out_that_holds_something_else_is_left_alone(corpus, tmp_path):
    (tmp_path / "run.json").write_text('{"mine": true}')
    for out in (tmp_path, tmp_path / "run.json", corpus):
        with pytest.raises(UserError, match="not a raysenti run"):
            raysenti.train(corpus, out, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": true}']


def test_the_same_command_is_done_and_a_changed_one_is_refused(tmp_path):
    data, out = write(tmp_path / "reviews.csv", reviews()), tmp_path / "run"
    first = raysenti.train(data, out)
    assert raysenti.train(data, out) == first
    with pytest.raises(UserError, match=r"epochs 2 instead of 1.*--overwrite"):
        raysenti.train(data, out, settings={"epochs": 1})
    write(data, reviews(seed=1))
    with pytest.raises(UserError, match="another input"):
        raysenti.train(data, out)


def test_overwriting_keeps_the_users_files_and_a_failure_keeps_the_old_run(corpus, run, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="diverged"):
        raysenti.train(corpus, out, "rnn", settings={"lr": 1e37}, overwrite=True)
    assert raysenti.load(out).name == "ngram"

    raysenti.train(corpus, out, "rnn", settings={"epochs": 1}, overwrite=True)
    assert raysenti.load(out).name == "rnn"
    assert (out / "notes.txt").read_text() == "mine"
    assert not (out / "ngram_buckets.npy").exists()


def test_a_second_command_on_one_out_is_refused(corpus, tmp_path):
    with workspace(Location.of(tmp_path / "run")), pytest.raises(UserError, match="Another command"):
        raysenti.train(corpus, tmp_path / "run")


@pytest.mark.parametrize("name", ["weights.safetensors", "ngram_buckets.npy", "run.json"])
@pytest.mark.parametrize("damage", [lambda file: file.write_bytes(file.read_bytes()[:-9]), lambda file: file.unlink()])
def test_a_damaged_run_is_explained(run, tmp_path, name, damage):
    damage(shutil.copytree(run, tmp_path / "run") / name)
    with pytest.raises(UserError, match=name):
        raysenti.load(tmp_path / "run")


def test_a_run_from_a_newer_release_asks_for_an_upgrade(run, tmp_path):
    manifest = shutil.copytree(run, tmp_path / "run") / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="Upgrade"):
        raysenti.load(tmp_path / "run")


@pytest.mark.parametrize("model", ["ngram", "lstm", "bilstm"])
def test_nothing_in_a_model_depends_on_test_rows(model, tmp_path):
    rows = [row | {"split": "test" if number < 30 else "train"} for number, row in enumerate(reviews())]
    changed = [
        row | {"text": f"zebra zebra {row['id']}", "rating": 9} if row["split"] == "test" else row for row in rows
    ]
    runs = []
    for name, data in (("a", rows), ("b", changed)):
        raysenti.train(write(tmp_path / f"{name}.csv", data), tmp_path / name, model, settings={"epochs": 1})
        runs.append(raysenti.load(tmp_path / name))
    assert runs[0].temperature == runs[1].temperature
    np.testing.assert_equal(runs[0].weights, runs[1].weights)


def test_a_budget_ends_in_time_with_a_model(corpus, run, tmp_path):
    settings, started = {"epochs": 100_000, "patience": None}, time.monotonic()
    report = raysenti.train(corpus, tmp_path / "run", "lstm", settings=settings, budget="4s")
    assert time.monotonic() - started < 20  # without the budget, hours
    assert report["stopped_by"] == "budget"
    assert report["test"]["accuracy"] > 0.9


def test_early_stopping_keeps_the_best_epoch(tmp_path):
    rows = [row | {"rating": [2, 9][hash((7, number)) % 2]} for number, row in enumerate(reviews())]
    settings = {"epochs": 50, "patience": 2, "schedule": "constant"}
    report = raysenti.train(write(tmp_path / "noise.csv", rows), tmp_path / "run", "lstm", settings=settings)
    losses = [epoch["dev_loss"] for epoch in report["epochs"]]
    assert (report["stopped_by"], len(losses)) == ("patience", report["kept_epoch"] + 2)
    assert report["dev"]["loss"] == pytest.approx(min(losses))


def test_an_automatic_batch_size_is_saved_as_the_number_it_became(corpus, tmp_path):
    raysenti.train(corpus, tmp_path / "run", settings={"batch_size": "auto"})
    assert isinstance(raysenti.load(tmp_path / "run").model.batch_size, int)


def test_the_summary_is_read_only_on_request(tmp_path):
    rows = [row | {"summary": row["text"], "text": f"Review {row['id']}"} for row in labelled(reviews(600))]
    data = write(tmp_path / "reviews.csv", rows)
    assert raysenti.train(data, tmp_path / "without")["test"]["accuracy"] < 0.6
    assert raysenti.train(data, tmp_path / "with", settings={"summary": True})["test"]["accuracy"] > 0.9
    assert raysenti.evaluate(tmp_path / "with", data)["accuracy"] > 0.9


def test_a_corpus_is_split_anew_when_asked(corpus, tmp_path):
    report = raysenti.train(corpus, tmp_path / "run", split="random", fractions=(0.5, 0.25, 0.25))
    assert report["test"]["rows"] > 2 * sum(row["split"] == "test" for row in corpus_rows(corpus))


def test_lengths_of_time():
    assert [seconds_in(each) for each in ("90", "1h30m", "2 min", "1.5H", 45)] == [90, 5400, 120, 5400, 45]
    with pytest.raises(UserError, match="1h30m"):
        seconds_in("1h30")
