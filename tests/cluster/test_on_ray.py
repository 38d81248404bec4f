import importlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
import ray
from commands import assert_same_weights, is_mid_epoch, wait_for
from samples import MODELS, prepared, reviews, sentences, small, write, write_pages

import raysenti
from raysenti import UserError
from raysenti.cluster import data
from raysenti.cluster.capacity import Capacity
from raysenti.graph.store import Graph
from raysenti.workflows import predict as predicting

pytestmark = pytest.mark.usefixtures("private_ray")


@pytest.mark.parametrize("model", [*MODELS, "bert-bilstm", "kge-bert", "kg-fusion"])
def test_one_and_two_workers_reach_the_same_weights(model, tmp_path):
    # 57 rows in batches of 7: every batch divides unevenly, and the last leaves one worker without a row.
    splits = ["train"] * 57 + ["dev"] * 9 + ["test"] * 7
    file = write(
        tmp_path / "reviews.csv", [row | {"split": split} for row, split in zip(sentences(73), splits, strict=True)]
    )
    raysenti.prepare(file, tmp_path / "corpus", ray=False)
    settings = small(model) | {"batch_size": 7, "epochs": 2}
    if model != "ngram":  # with three passes at most, the workers differ in how many they make
        settings |= {"dropout": 0, "word_dropout": 0} if model in MODELS else {"accumulation": 3}
    one = raysenti.train(tmp_path / "corpus", tmp_path / "one", model, settings=settings, ray=False)
    two = raysenti.train(tmp_path / "corpus", tmp_path / "two", model, settings=settings, workers=2)

    assert (one["workers"], two["workers"]) == (1, 2)
    assert ([epoch["rows"] for epoch in two["epochs"]], two["dev"]["rows"], two["test"]["rows"]) == ([57, 57], 9, 7)
    for split in ("dev", "test"):  # a row scored twice or not at all would show in the loss
        assert two[split]["loss"] == pytest.approx(one[split]["loss"], abs=1e-3)
    assert_same_weights(tmp_path / "one", tmp_path / "two", tolerance=2e-4)


def test_actors_and_two_workers_build_the_same_graph(parsable_corpus, graph, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("RAYSENTI_CACHE", str(tmp_path / "cache"))
    report = raysenti.build_graph(parsable_corpus, tmp_path / "graph", workers=2)
    assert (report["workers"], "Parsing" in capfd.readouterr().err) == (2, True)
    assert pq.read_table(tmp_path / "graph/triples.parquet") == pq.read_table(graph / "triples.parquet")
    for name, vectors in Graph.open(graph).vectors.items():
        np.testing.assert_allclose(Graph.open(tmp_path / "graph").vectors[name], vectors, atol=1e-3)


def test_ray_data_predicts_from_raw_text_with_a_graph_model(parsable_corpus, graph, tmp_path):
    settings = small("kge-bert") | {"graph": str(graph), "epochs": 1}
    raysenti.train(parsable_corpus, tmp_path / "run", "kge-bert", settings=settings, ray=False)
    file = write(tmp_path / "in.csv", sentences(20))
    on_ray, here = (raysenti.predict(tmp_path / "run", file, ray=choice)["predictions"] for choice in (True, False))
    assert [row["p_neutral"] for row in on_ray] == pytest.approx([row["p_neutral"] for row in here], abs=1e-5)


def test_a_killed_worker_is_replaced_and_the_weights_are_the_same(corpus, tmp_path, capsys):
    def train(name):
        settings = {"batch_size": 2, "epochs": 3, "patience": None}
        return raysenti.train(corpus, tmp_path / name, "lstm", settings=settings, workers=2, checkpoint_every=0.05)

    with ThreadPoolExecutor() as thread:
        broken = thread.submit(train, "broken")
        wait_for(lambda: broken.done() or is_mid_epoch(tmp_path / "broken"))
        ours = psutil.Process().children(recursive=True)
        next(process for process in ours if "RayTrainWorker" in " ".join(process.cmdline())).kill()
        assert broken.result()["workers"] == 2
    assert "Resuming from the checkpoint" in capsys.readouterr().err
    train("unbroken")
    assert_same_weights(tmp_path / "broken", tmp_path / "unbroken")


def test_workers_stop_together_when_the_budget_ends(corpus, tmp_path):
    settings = {"epochs": 100_000, "patience": None}
    report = raysenti.train(corpus, tmp_path / "run", "lstm", settings=settings, workers=2, budget=20)
    assert report["stopped_by"] == "budget"


def test_a_loss_that_goes_nan_on_workers_is_explained(corpus, tmp_path):
    with pytest.raises(UserError, match=r"^Training diverged"):
        raysenti.train(corpus, tmp_path / "run", "lstm", settings={"lr": 1e37}, workers=2)
    assert not list(tmp_path.iterdir())


def test_more_workers_than_the_cluster_has_fail_at_once(corpus, tmp_path):
    with pytest.raises(UserError, match="9999 workers"):
        raysenti.train(corpus, tmp_path / "run", workers=9999)


@pytest.mark.parametrize(
    ("capacity", "workers", "cpus_each"),
    [(Capacity(2, 0, 2), 2, 1), (Capacity(12, 0, 6), 4, 3), (Capacity(64, 0, 64), 4, 4), (Capacity(32, 8, 4), 8, 1)],
)
def test_default_workers_fit_the_nodes(capacity, workers, cpus_each):
    assert (capacity.workers(None, gains=True), capacity.cpus_for_each(workers)) == (workers, cpus_each)


def test_ray_data_prepares_the_same_corpus(tmp_path):
    (write_pages(tmp_path / "pile", reviews(200)) / "broken.html").write_text("<p>Not found")
    write(tmp_path / "pile" / "more.csv", reviews(5000, seed=1))
    here, on_ray = (prepared(tmp_path / "pile", tmp_path / "corpus", ray=choice) for choice in (False, True))
    assert on_ray == here
    assert (here[0]["read"], here[0]["skipped"]) == (5201, {"unreadable": 1})


def test_ray_data_predicts_and_evaluates_the_same(run, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(data, "LARGEST_WINDOW", 500_000)
    file = write(
        tmp_path / "in.csv", [row | {"note": None if n < 3000 else "x"} for n, row in enumerate(reviews(9000))]
    )
    assert raysenti.predict(run, file, ray=True) == raysenti.predict(run, file, ray=False)
    assert raysenti.evaluate(run, corpus, ray=True) == raysenti.evaluate(run, corpus, ray=False)


def test_actors_find_the_same_insights_and_explanations(run, tmp_path):
    data = write(tmp_path / "in.csv", sentences(150))
    here, there = (raysenti.insights(run, data, tmp_path / f"{ray}.html", ray=ray)["films"] for ray in (False, True))
    assert here == there and here[0]["aspects"]
    assert raysenti.predict(run, data, explain=True, ray=True) == raysenti.predict(run, data, explain=True, ray=False)


def test_a_mistake_found_on_a_worker_is_explained(tmp_path):
    file = write(tmp_path / "in.parquet", [*reviews(3), reviews(1)[0] | {"text": "long " * 300_000}])
    with pytest.raises(UserError, match=r"^\S+, line 4: the review is longer than the limit"):
        raysenti.prepare(file, tmp_path / "corpus", ray=True)


def test_no_prediction_is_lost_or_doubled_when_a_worker_dies(run, tmp_path, monkeypatch):
    died = tmp_path / "died"

    def die_once(batch, **how):
        if "04000" in batch["id"].to_pylist() and not died.exists():
            died.touch()
            os._exit(1)
        return importlib.import_module("raysenti.workflows.predict")._answer(batch, **how)  # a worker's is unpatched

    rows = reviews(9000)
    monkeypatch.setattr(predicting, "_answer", die_once)
    raysenti.predict(run, write(tmp_path / "in.csv", rows), tmp_path / "out.parquet", ray=True)
    assert died.exists()
    assert pq.read_table(tmp_path / "out.parquet")["id"].to_pylist() == [row["id"] for row in rows]


def run_job(script, *arguments):
    command = [sys.executable, Path(__file__).parents[2] / "jobs" / script, *arguments, "--json"]
    address = ray.get_runtime_context().gcs_address
    done = subprocess.run(command, env=os.environ | {"RAY_ADDRESS": address}, capture_output=True, text=True)
    assert f"Joining the Ray cluster at {address}" in done.stderr
    return json.loads(done.stdout)


def test_the_jobs_join_the_cluster_in_ray_address(run, tmp_path, monkeypatch):
    monkeypatch.setenv("RAYSENTI_STORAGE", str(tmp_path))
    pages = write_pages(tmp_path / "pages", sentences(120))
    assert run_job("prepare_reviews.py", pages)["rows"] == 120
    assert run_job("score_reviews.py", run, pages)["out"] == str(tmp_path / "predictions.parquet")
    assert run_job("build_graph.py", tmp_path / "corpus")["triples"] > 300
