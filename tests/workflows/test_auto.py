import json
import signal
import subprocess
import sys

import pytest
from commands import start, wait_for
from samples import TINY_BERT, small

import raysenti
from raysenti.tuning import choices as choosing
from raysenti.tuning.choices import Choice, Means, Rung, choices
from raysenti.workflows.auto import LEAST_GAIN

LAPTOP, HOUR = (160e9, 500e3), 3600


@pytest.mark.parametrize(
    ("rows", "means", "expected"),
    [
        (25_000, Means(*LAPTOP, 0, 55), ["ngram"]),
        (25_000, Means(*LAPTOP, 0, 150), ["ngram", "bilstm"]),
        (2_000, Means(*LAPTOP, 0, 600), ["ngram", "cascade all-MiniLM-L6-v2 0"]),
        (25_000, Means(*LAPTOP, 0, HOUR), ["ngram", "bilstm", "cascade roberta-base 6"]),
        (300, Means(*LAPTOP, 0, HOUR), ["ngram", "cascade roberta-base 0"]),
        (1_800_000, Means(*LAPTOP, 0, HOUR), ["ngram", "cascade roberta-base 6"]),
        (150_000, Means(4 * 600e12, 1e6, 4, HOUR), ["ngram", "bert roberta-large 0"]),
    ],
)
def test_the_choices_follow_the_time_the_speed_and_the_rows(rows, means, expected):
    def named(choice):
        encoder = choice.settings.get("encoder", "").rpartition("/")[2]
        return f"{choice.model} {encoder} {choice.settings.get('freeze', '')}".strip()

    chosen = choices(rows, 300, means)
    reserves = [choice for choice in chosen if "encoder" in choice.settings][1:]
    assert [named(choice) for choice in chosen if choice not in reserves] == expected


def test_quick_matrices_do_not_shorten_the_time_for_bilstm():
    plain, with_bfloat16 = (choices(100_000, 300, Means(flops, 500e3, 0, HOUR))[1] for flops in (160e9, 700e9))
    assert (plain.model, plain.seconds) == ("bilstm", with_bfloat16.seconds)


@pytest.mark.parametrize(("rows", "gpus", "size"), [(1_800_000, 8, 128), (25_000, 8, 48), (300, 8, 16)])
def test_the_batch_grows_with_the_gpus_while_the_steps_are_enough(rows, gpus, size):
    assert choices(rows, 300, Means(gpus * 600e12, 1e6, gpus, HOUR))[1].settings["batch_size"] == size


def test_a_minute_gives_ngram_with_the_figures_of_train(corpus, run, tmp_path):
    report, trained = raysenti.auto(corpus, tmp_path / "run", budget="1m"), raysenti.train(corpus, run)
    assert (report["model"], len(report["candidates"])) == ("ngram", 1)
    assert report["test"]["loss"] == pytest.approx(trained["test"]["loss"], abs=1e-5)
    assert raysenti.auto(corpus, tmp_path / "run", budget="1m") == report
    assert "What auto tried" in (tmp_path / "run/report.html").read_text()


def test_the_best_on_dev_is_kept_and_a_missing_encoder_is_passed_over(corpus, tmp_path, monkeypatch):
    ladder = [Rung(encoder, 2, 128, 0, 48, 100) for encoder in ("for GPUs", "no/such/encoder", TINY_BERT, "reserve")]
    monkeypatch.setattr(choosing, "LADDER", ladder)
    report = raysenti.auto(corpus, tmp_path / "run", budget="10m")
    trained = [each for each in report["candidates"] if "error" not in each]
    assert ([each["model"] for each in trained], len(report["candidates"])) == (["ngram", "cascade"], 3)
    assert report["dev"]["loss"] * (1 - LEAST_GAIN) <= min(each["dev_loss"] for each in trained)
    assert raysenti.evaluate(tmp_path / "run", corpus)["loss"] == pytest.approx(report["test"]["loss"])


def test_a_cascade_stands_behind_the_best_model_so_far(corpus, tmp_path, monkeypatch):
    settings = {"bilstm": {"epochs": 1, "evidence": 0, "lr": 0.0005}, "cascade": small("bert") | {"sure": 1}}
    planned = [Choice(model, each, None, "") for model, each in settings.items()]
    monkeypatch.setattr("raysenti.workflows.auto.choices", lambda *_: planned)
    report = raysenti.auto(corpus, tmp_path / "run", budget="10m")
    assert (report["model"], report["front"]) == ("cascade", "bilstm")
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    assert raysenti.evaluate(moved, corpus)["loss"] == pytest.approx(report["test"]["loss"])


def test_an_interrupted_command_keeps_its_choices_and_resumes(corpus, tmp_path):
    """The first choices are planted, so that they are ones that no measurement would give."""
    script = f"""import raysenti, raysenti.workflows.auto as auto
auto.choices = lambda *_: [auto.Choice("lstm", dict(batch_size=1, epochs=6, patience=None), None, "")]
raysenti.auto({str(corpus)!r}, {str(tmp_path / "run")!r}, budget="10m")"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as command:
        wait_for((tmp_path / ".run.partial/checkpoints/0.pt").exists)
        command.send_signal(signal.SIGKILL)
    report, progress = start("auto", corpus, "--out", tmp_path / "run", "--budget", "10m", "--json").communicate()
    assert (json.loads(report)["model"], "Resuming from the checkpoint" in progress) == ("lstm", True)
