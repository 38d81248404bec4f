import io
import json

import pyarrow.parquet as pq
import pytest
from commands import assert_same_weights
from samples import reviews, write

import raysenti
from raysenti import UserError, workspace
from raysenti.location import Location


@pytest.fixture
def place(bucket, request):
    return Location.of(bucket) / request.node.name


def test_corpus_run_and_predictions_on_s3(place, run, tmp_path):
    file = write(tmp_path / "reviews.csv", reviews())
    first = raysenti.prepare(file, place / "corpus")
    trained = raysenti.train(place / "corpus", place / "run")
    predicted = raysenti.predict(place / "run", place / "corpus", place / "out.parquet")

    assert_same_weights(place / "run", run)
    assert raysenti.evaluate(place / "run", place / "corpus")["loss"] == pytest.approx(
        trained["test"]["loss"], abs=1e-5
    )
    assert len(pq.read_table(io.BytesIO((place / "out.parquet").read()))) == predicted["rows"] == 300
    assert raysenti.prepare(file, place / "corpus") == first
    assert raysenti.train(place / "corpus", place / "run") == trained
    assert raysenti.predict(place / "run", place / "corpus", place / "out.parquet") == predicted
    assert sorted(child.name for child in place.children()) == ["corpus", "out.parquet", "run"]


def test_overwriting_keeps_the_users_files_and_refreshes_the_cache(place, corpus):
    raysenti.train(corpus, place / "run")
    assert raysenti.load(place / "run").name == "ngram"
    (place / "run/vocabulary.json").write(b"mine")
    raysenti.train(corpus, place / "run", "rnn", settings={"epochs": 1}, overwrite=True)
    assert raysenti.load(place / "run").name == "rnn"
    assert (place / "run/kept-vocabulary.json").read() == b"mine"
    assert not (place / "run/ngram_buckets.npy").exists()
    with pytest.raises(UserError, match="not a raysenti run"):
        raysenti.train(corpus, place, overwrite=True)


def test_a_broken_upload_is_no_corpus_until_the_command_is_run_again(place, tmp_path, monkeypatch):
    file, copy_to = write(tmp_path / "reviews.csv", reviews()), Location.copy_to
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Location, "copy_to", lambda self, to: 1 / 0 if to.name == "corpus.json" else copy_to(self, to))
        raysenti.prepare(file, place / "corpus")
    with pytest.raises(UserError, match="not finished"):
        raysenti.train(place / "corpus", tmp_path / "run")
    assert raysenti.prepare(file, place / "corpus")["rows"] == 300


def test_a_living_lease_is_respected_and_a_dead_one_taken_over(place, corpus, monkeypatch):
    monkeypatch.setattr(workspace, "RENEW_LEASE_EVERY_SECONDS", 0.2)
    with workspace.workspace(place / "run"), pytest.raises(UserError, match="Another command"):
        raysenti.train(corpus, place / "run")
    (place / ".run.partial/lease-killed").write(b"")
    raysenti.train(corpus, place / "run")
    assert [child.name for child in place.children()] == ["run"]


def test_a_manifest_cannot_name_a_file_outside_its_folder(place, run):
    manifest = json.loads((run / "run.json").read_text()) | {"files": {"../../elsewhere": ""}}
    (place / "run/run.json").write(json.dumps(manifest).encode())
    with pytest.raises(UserError, match="damaged"):
        raysenti.load(place / "run")


@pytest.mark.parametrize(
    ("out", "message"), [("s3://reviews", "not a raysenti|whole bucket"), ("s3://no/run", "Cannot")]
)
def test_a_bad_place_is_explained(bucket, corpus, out, message):
    with pytest.raises(UserError, match=message):
        raysenti.train(corpus, out)
