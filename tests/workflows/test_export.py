import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from samples import corpus_rows, small

import raysenti
from raysenti import UserError
from raysenti.models import bert_network
from raysenti.workflows import fast_path

TEXTS = ["The cast was superb.", "The plot was awful.", "", "The music was average. " * 4]


@pytest.fixture(scope="module")
def bert(parsable_corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("bert") / "run"
    raysenti.train(parsable_corpus, out, "bert", settings=small("bert") | {"int8": True})
    return out


@pytest.fixture(scope="module")
def exported(bert):
    return shutil.move(raysenti.export(bert, bert.with_name("made"))["export"], bert.with_name("export"))


def positive(model, texts=TEXTS, **options):
    return [row["p_positive"] for row in raysenti.load(model, **options).predict(texts)]


def test_predictions_take_the_checked_int8_copy_unless_exact_ones_are_asked_for(bert):
    assert json.loads((bert / "metrics.json").read_text())["int8"]["kept"]
    assert 1e-7 < np.abs(np.subtract(positive(bert), positive(bert, exact=True))).max() < 0.05
    assert positive(bert) == [positive(bert, [text])[0] for text in TEXTS]


def test_a_copy_that_answers_differently_or_cannot_be_made_is_dropped(parsable_corpus, tmp_path, monkeypatch):
    def train(name):
        return raysenti.train(parsable_corpus, tmp_path / name, "bert", settings=small("bert") | {"int8": True})["int8"]

    monkeypatch.setattr(fast_path, "as_int8", lambda _: b"no model")
    assert "error" in train("broken")
    monkeypatch.setattr(fast_path, "onnx_scorer", lambda _: lambda tokens: np.zeros((len(tokens), 3)))
    assert train("wrong")["loss"] > 0.5
    assert not list(tmp_path.glob("*/int8.onnx"))


def test_the_cards_examples_run_without_raysenti_and_agree_with_the_run(bert, exported):
    card = (exported / "README.md").read_text().replace("FOLDER", str(exported))
    script = "\n".join(
        [
            "import json, sys; sys.modules['raysenti'] = None",
            *re.findall(r"```python\n(.*?)```", card, re.DOTALL),
            f"print(json.dumps(classify({[*TEXTS, 'long ' * 2000]!r}, top_k=None)))",
        ]
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    *_, by_onnx, by_transformers = done.stdout.splitlines()
    scores = [{each["label"]: each["score"] for each in row} for row in json.loads(by_transformers)]
    assert [row["positive"] for row in scores[:-1]] == pytest.approx(positive(bert, exact=True), abs=1e-4)
    assert by_onnx == raysenti.load(bert, exact=True).predict("What an ending!")[0]["prediction"]
    assert all(f"## {part}" in card for part in ("Data", "Metrics", "Limits"))


def test_an_export_is_a_model_too(bert, exported, parsable_corpus):
    assert positive(exported) == pytest.approx(positive(bert, exact=True), abs=1e-5)
    test_rows = sum(row["split"] == "test" for row in corpus_rows(parsable_corpus))
    assert raysenti.evaluate(exported, parsable_corpus)["rows"] == test_rows
    assert raysenti.export(bert, exported)["labels"] == ["negative", "neutral", "positive"]


def test_a_machine_that_predicts_in_bfloat16_still_exports(bert, tmp_path, monkeypatch):
    monkeypatch.setattr(bert_network, "fastest_precision", lambda _: torch.bfloat16)
    monkeypatch.setattr(bert_network, "NARROWEST_FOR_BFLOAT16_ON_CPU", 0)
    assert max(raysenti.export(bert, tmp_path / "out")["gaps"].values()) < 1e-5


def test_other_models_and_other_folders_are_refused(bert, run, tmp_path):
    with pytest.raises(UserError, match="Only `bert`"):
        raysenti.export(run, tmp_path / "out")
    with pytest.raises(UserError, match="left alone"):
        raysenti.export(bert, bert, overwrite=True)
