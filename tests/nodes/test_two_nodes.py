"""Each node has one CPU, so two workers are one on each. The last test kills a node."""

import json

import pytest
from commands import assert_same_weights, is_mid_epoch, wait_for
from samples import corpus_rows, reviews, write, write_pages

import raysenti
from raysenti.location import Location

pytestmark = pytest.mark.nodes
SLOW = ["--set", "batch_size=2", "--set", "epochs=2", "--set", "patience=none", "--checkpoint-every", "0.1s"]


def result(command):
    report, progress = command.communicate(timeout=300)
    assert command.returncode == 0, progress
    return json.loads(report) | {"progress": progress}


@pytest.fixture(scope="module")
def on_s3(cluster, bucket):
    """A corpus from pages that only the head can see, in enough batches to reach both nodes."""
    pages = write_pages(cluster.files / "pages", reviews(300))
    for page in pages.iterdir():
        page.write_text(page.read_text() + " " * 4_000_000)
    report = result(cluster.raysenti("prepare", "pages", "--out", f"{bucket}/corpus"))
    assert (report["rows"], report["skipped"]) == (300, {})
    assert f"dashboard is at {cluster.dashboard}" in report["progress"]
    return report["corpus"]


def test_training_without_shared_storage_is_refused_before_any_work(cluster):
    write(cluster.files / "reviews.csv", reviews())
    for name in ("train", "tune"):
        command = cluster.raysenti(name, "reviews.csv", "--out", "local/run")
        progress = command.communicate()[1]
        assert command.returncode == 2
        assert "need shared storage" in progress and "Read 300" not in progress
    assert not list((cluster.files / "local").iterdir())


def test_a_killed_driver_resumes_with_a_worker_on_each_node(cluster, bucket, on_s3, tmp_path):
    def train(name):
        return cluster.raysenti("train", on_s3, "--out", f"{bucket}/{name}", "--model", "lstm", "--workers", 2, *SLOW)

    assert result(train("unbroken"))["workers"] == 2
    with train("broken") as command:
        wait_for(lambda: is_mid_epoch(f"{bucket}/broken"))
        command.kill()
    resumed = result(train("broken"))
    assert resumed["workers"] == 2 and "Resuming from the checkpoint" in resumed["progress"]
    assert_same_weights(f"{bucket}/broken", f"{bucket}/unbroken")


def test_jobs_prepare_and_tune_into_lasting_storage_and_the_sweep_predicts(cluster, bucket):
    Location.of(write_pages(cluster.files / "few", reviews(9000), per_page=3000)).copy_to(Location(f"{bucket}/pages"))
    submit = ["job", "submit", "--working-dir", ".", "--", "python", "jobs/prepare_reviews.py", f"{bucket}/pages"]
    assert f"{bucket}/lasting/corpus" in cluster.ray(*submit)
    file = write(cluster.files / "small.csv", reviews())
    log = cluster.ray("job", "submit", "--", "python", "jobs/tune_lstm.py", file, "--trials", 3)
    assert f"The sweep is in {bucket}/lasting/tune-lstm" in log and "Trial 3 (" in log and "failed" not in log

    sweep, corpus = f"{bucket}/lasting/tune-lstm", f"{bucket}/lasting/corpus"
    predicted = result(cluster.raysenti("predict", sweep, corpus, "--out", "answers/all.parquet"))
    here = raysenti.predict(sweep, corpus)["predictions"]
    assert predicted["rows"] == len(here) > 8000
    there = corpus_rows(cluster.files / "answers")
    assert [row["id"] for row in there] == [row["id"] for row in here]
    assert [row["p_neutral"] for row in there] == pytest.approx([row["p_neutral"] for row in here], abs=1e-5)


def test_the_other_worker_goes_on_when_a_node_dies(cluster, bucket, on_s3, tmp_path):
    out = f"{bucket}/survivor"
    command = cluster.raysenti("train", on_s3, "--out", out, "--workers", 2, *SLOW, "--set", "epochs=20")
    wait_for(lambda: is_mid_epoch(out))
    cluster.worker.kill()
    report = result(command)
    assert report["workers"] == 1 and "Resuming from the checkpoint" in report["progress"]

    raysenti.train(on_s3, tmp_path / "unbroken", settings={"batch_size": 2, "epochs": 20, "patience": None})
    assert_same_weights(out, tmp_path / "unbroken", tolerance=1e-4)
