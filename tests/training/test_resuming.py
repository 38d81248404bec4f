import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from commands import assert_same_weights, is_mid_epoch, start, wait_for
from samples import ENCODER_MODELS, MODELS, small

import raysenti
from raysenti import UserError
from raysenti.corpus.store import Corpus
from raysenti.location import Location
from raysenti.mapping import map_here
from raysenti.models import model_class
from raysenti.training import checkpoints
from raysenti.training.fit import fit
from raysenti.training.job import LOOKS, Job, Look
from raysenti.workflows.material import Material

SLOW = {"batch_size": 1, "epochs": 4, "patience": "none"}
FLAGS = ["--model", "lstm", "--checkpoint-every", "0.05s", *(f"--set={name}={value}" for name, value in SLOW.items())]


def job_and_examples(name, corpus, folder, **settings):
    model = model_class(name)(**small(name) | {"batch_size": 16, "epochs": 3} | settings)
    examples = Material(Corpus.open(corpus)).encode(model, map_here, folder / "tokens")
    return Job(model, checkpoint=Location.of(folder / "checkpoint.pt"), checkpoint_every=0), examples


@pytest.mark.parametrize("model", MODELS + ENCODER_MODELS)
def test_each_model_resumes_to_the_very_same_weights(model, parsable_corpus, graph, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "GAP_PER_SECOND_OF_WRITING", 0)
    settings = {"graph": str(graph), "dropout": 0.1} if model.startswith("kg") else {}
    job, examples = job_and_examples(model, parsable_corpus, tmp_path, **settings)
    *_, unbroken = fit(replace(job, checkpoint=None), examples)

    next(event for event in fit(replace(job, is_trial=True), examples) if getattr(event, "number", 0) == 5)
    first, *_, resumed = fit(job, examples)
    assert first.startswith("Resuming")
    np.testing.assert_equal(resumed.weights, unbroken.weights)
    for key in ("rows", "loss", "dev_loss"):
        figures = ([epoch[key] for epoch in fitted.history["epochs"]] for fitted in (resumed, unbroken))
        assert next(figures) == pytest.approx(next(figures))


def test_a_trial_looks_at_dev_at_even_steps_and_never_at_test(corpus, tmp_path):
    job, examples = job_and_examples("lstm", corpus, tmp_path)
    examples = replace(examples, rows=examples.rows | {"test": np.array([10**9])})
    looks = [event for event in fit(replace(job, is_trial=True), examples) if isinstance(event, Look)]
    assert [look.number for look in looks] == list(range(1, LOOKS + 1))


def test_a_checkpoint_that_the_disk_lost_is_passed_over(corpus, tmp_path):
    job, examples = job_and_examples("ngram", corpus, tmp_path)
    list(fit(replace(job, is_trial=True), examples))
    job.checkpoint.write(job.checkpoint.read()[:-100])
    assert next(fit(job, examples)).startswith("epoch 1/3")


@pytest.fixture(scope="module")
def unbroken(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken") / "run"
    raysenti.train(corpus, out, "lstm", settings=SLOW)
    return out


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_same_command_resumes_a_stopped_one(corpus, unbroken, tmp_path, stop):
    out = tmp_path / "run"
    with start("train", corpus, "--out", out, *FLAGS) as command:
        wait_for(lambda: is_mid_epoch(out))
        with pytest.raises(UserError, match="Another command"):
            raysenti.train(corpus, out)
        command.send_signal(stop)
        assert ("run the same command again" in command.communicate()[1]) == (stop == signal.SIGINT)
    assert not out.exists()
    with pytest.raises(UserError, match=r"was begun with epochs 4 instead of 5.*--overwrite"):
        raysenti.train(corpus, out, "lstm", settings=SLOW | {"epochs": 5})

    report, progress = start("train", corpus, "--out", out, *FLAGS, "--json").communicate()
    assert "Resuming from the checkpoint" in progress
    assert len({epoch["rows"] for epoch in json.loads(report)["epochs"]}) == 1
    assert_same_weights(out, unbroken)
    assert list(tmp_path.iterdir()) == [out]


def test_overwrite_drops_the_checkpoint_of_other_settings(corpus, run, tmp_path):
    with start("train", corpus, "--out", tmp_path / "run", *FLAGS) as command:
        wait_for(lambda: is_mid_epoch(tmp_path / "run"))
        command.kill()
    raysenti.train(corpus, tmp_path / "run", overwrite=True)
    assert_same_weights(tmp_path / "run", run)


def test_a_kill_during_a_write_leaves_the_file_before(tmp_path):
    file, size = tmp_path / "checkpoint.pt", 30_000_000
    script = f"""from raysenti.location import Location
for byte in range(256): Location({str(file)!r}).write(bytes([byte]) * {size})"""
    with subprocess.Popen([sys.executable, "-c", script]) as writer:
        wait_for(file.exists)
        deadline = time.monotonic() + 20
        while not any(tmp_path.glob(".*.draft")):
            assert time.monotonic() < deadline
        writer.kill()
    contents = file.read_bytes()
    assert contents == contents[:1] * size
