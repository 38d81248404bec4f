import random
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from samples import OPINIONS, corpus_rows, small, write

import raysenti
from raysenti.calibration import calibrated
from raysenti.runs.gate import fit_gate
from raysenti.runs.run import Run


def far_apart(count, labels):
    """In a third of them, only the order of two distant words tells the label, which no n-gram can see."""
    draw, rows = random.Random(0), []
    for number in range(count):
        label, other = draw.sample(labels, 2)
        first = "a" if number % 3 else draw.choice(OPINIONS[other])
        rows.append(
            {
                "text": f"it is {first} film {number} , so I say it is {draw.choice(OPINIONS[label])} to me",
                "label": label,
            }
        )
    return rows


@pytest.fixture(scope="module", params=[("negative", "positive"), ("negative", "neutral", "positive")], ids=["2", "3"])
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cascade")
    raysenti.prepare(write(folder / "in.csv", far_apart(900, request.param)), folder / "corpus", fractions="60,20,20")
    report = raysenti.train(folder / "corpus", folder / "made", "cascade", settings=small("bert"))
    return shutil.move(folder / "made", folder / "run"), folder / "corpus", report


def test_a_moved_cascade_predicts_and_evaluates_as_when_it_was_trained(trained):
    run, corpus, report = trained
    now = raysenti.load(run).predict([row["text"] for row in corpus_rows(corpus) if row["split"] == "test"])
    then = pq.read_table(run / "test_predictions.parquet")["p_positive"].to_pylist()
    assert [row["p_positive"] for row in now] == pytest.approx(then, abs=1e-4)
    assert raysenti.evaluate(run, corpus)["encoder_share"] == pytest.approx(report["test"]["encoder_share"])
    assert report["test"]["accuracy"] > 0.9


def test_the_encoder_reads_only_what_ngram_is_unsure_of(trained, monkeypatch):
    run, corpus, report = trained
    read, logits = [], Run._logits
    monkeypatch.setattr(
        Run, "_logits", lambda self, texts: read.extend(texts if self.front else []) or logits(self, texts)
    )
    scored = raysenti.evaluate(run, corpus)
    assert len(read) == round(scored["encoder_share"] * scored["rows"])
    assert 0 < report["test"]["encoder_share"] < 0.7


def test_the_gate_follows_what_the_encoder_adds():
    random = np.random.default_rng(0)
    margins = random.normal(0, 3, 4000)
    labels = (random.random(4000) < 1 / (1 + np.exp(-margins))).astype(int)
    quick, truth = np.column_stack([np.zeros(4000), margins]), np.eye(2)[labels]
    is_hard = abs(margins) < 1

    helped = fit_gate(quick, 3 * truth * is_hard[:, None], labels, np.bincount(labels), 0)
    assert helped.is_unsure(quick)[is_hard].mean() > 0.9 and helped.is_unsure(quick).mean() < 0.5
    assert fit_gate(quick, random.normal(0, 3, (4000, 2)), labels, np.bincount(labels), 0).encoder_weight < 0.03


def test_the_gate_gives_a_rare_class_its_share_and_more_with_balance():
    random, shares = np.random.default_rng(0), np.array([0.45, 0.1, 0.45])
    labels = random.choice(3, 6000, p=shares)
    quick, slow = (np.eye(3)[labels] + random.normal(0, 1, (6000, 3)) + np.log(shares) for _ in range(2))

    def share_of_the_rare(balance):
        gate = fit_gate(quick, slow, labels, np.bincount(labels), balance)
        return calibrated(gate.combined(quick, slow), 1)[:, 1].mean()

    assert share_of_the_rare(0) == pytest.approx(0.1, abs=0.01)
    assert share_of_the_rare(0.5) > 0.13
