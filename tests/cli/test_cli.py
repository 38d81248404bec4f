import json
import resource
import subprocess
import sys

import pytest
from samples import reviews, write


def raysenti(*arguments, python=(), **options):
    command = [sys.executable, *python, "-m", "raysenti", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def as_json(*arguments):
    done = raysenti(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_from_a_csv_to_predictions_with_one_json_object_a_command(tmp_path):
    data, corpus, run = write(tmp_path / "reviews.csv", reviews() + reviews(3)), tmp_path / "corpus", tmp_path / "run"
    prepared = as_json("prepare", data, "--out", corpus, "--classes", "2", "--fractions", "80,10,10")
    assert (prepared["read"], prepared["rows"], prepared["skipped"]) == (303, 200, {"neutral": 101, "duplicate": 2})
    assert sum(prepared["labels"].values()) == sum(prepared["splits"].values()) == 200

    trained = as_json("train", corpus, "--model", "lstm", "--set", "epochs=2", "--set", "lr=0.01", "--out", run)
    assert (trained["model"], trained["workers"], len(trained["epochs"])) == ("lstm", 1, 2)
    scored = as_json("evaluate", run, corpus)
    assert {"rows", "accuracy", "macro_f1", "loss", "per_class", "confusion", "interval"} <= scored.keys()
    assert scored["confusion"] == trained["test"]["confusion"]
    assert as_json("predict", run, data, "--out", tmp_path / "out.csv")["rows"] == 303


def test_results_are_printed_for_people(run, corpus, tmp_path):
    data = write(tmp_path / "in.csv", [{"text": "[bold]superb\x1b[2J :smile:"}])
    assert "[bold]superb [2J :smile:" in raysenti("predict", run, data).stdout
    assert "For positive: superb" in raysenti("predict", run, "--text", "It was superb", "--explain").stdout
    assert "is right on" in raysenti("report", run, "--on", corpus, cwd=tmp_path).stdout
    assert "1 title" in raysenti("insights", run, data, cwd=tmp_path).stdout
    assert "Majority baseline" in raysenti("evaluate", run, corpus).stdout
    assert "Dev accuracy" in raysenti("train", corpus, "--out", run).stdout
    assert "Split as given" in raysenti("prepare", corpus, "--out", tmp_path / "again").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prepare", "missing.csv", "--out", "corpus"], "missing.csv does not exist"),
        (["prepare", "missing.csv", "--out", "corpus", "--scale", "7"], "5 or 10"),
        (["train", "missing.csv", "--out", "run", "--set", "lr"], "lr=VALUE"),
        (["predict", "missing", "--text", "fine"], "missing is not a run"),
        (["predict", "starter"], "--text"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(tmp_path, arguments, message):
    done = raysenti(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


def test_help_and_ngram_predictions_import_neither_torch_nor_ray(run):
    for arguments in (["--help"], ["predict", run, "--text", "superb"]):
        done = raysenti(*arguments, python=["-X", "importtime"])
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert (done.returncode, "typer" in imported, imported & {"torch", "ray"}) == (0, True, set())


def test_a_full_disk_leaves_nothing_that_looks_like_a_corpus(tmp_path):
    data = write(tmp_path / "reviews.csv", reviews(20_000))
    done = raysenti(
        "prepare",
        data,
        "--out",
        tmp_path / "corpus",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert (done.returncode, "disk" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert list(tmp_path.iterdir()) == [data]
