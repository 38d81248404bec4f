import json
import re
import urllib.parse
import urllib.request
from functools import partial
from pathlib import Path

import pytest
import ray
import torch
from commands import assert_same_weights, start, wait_for

import raysenti
from raysenti import UserError

pytestmark = pytest.mark.usefixtures("private_ray")
QUICK = {"epochs": 2, "batch_size": 4, "hidden": 16}


@pytest.fixture(scope="module")
def sweep(corpus, private_ray, tmp_path_factory):
    space = {"lr": [0.005, 1e-6, 1e37, 0.02], "stem": "false,true"}
    return raysenti.tune(corpus, tmp_path_factory.mktemp("tune") / "sweep", "lstm", settings=QUICK, space=space)


def test_bad_trials_fail_or_stop_and_dev_picks_among_the_rest(sweep):
    trials = sweep["trials"]
    assert len({str(trial["settings"]) for trial in trials}) == len(trials) == 8
    assert ["diverged" in trial["error"] for trial in trials if trial["status"] == "failed"] == [True, True]
    assert "stopped" in {trial["status"] for trial in trials if trial["settings"]["lr"] == 1e-6}
    assert all(trial["looks"][-1]["step"] >= 40 for trial in trials if trial["status"] == "stopped")
    finished = [trial for trial in trials if trial["status"] == "finished"]
    assert sweep["best"] == min(finished, key=lambda trial: trial["dev_loss"])
    assert sweep["dev"]["loss"] == pytest.approx(sweep["best"]["dev_loss"], abs=1e-5)
    assert not any("test" in json.dumps(trial) for trial in trials)


def test_a_sweep_is_the_model_that_its_best_settings_train(sweep, corpus, tmp_path, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)  # as in a trial, so that sums are taken in the same order
    settings = QUICK | sweep["best"]["settings"]
    raysenti.train(corpus, tmp_path / "run", "lstm", settings=settings, ray=False)
    assert_same_weights(sweep["sweep"], tmp_path / "run", tolerance=1e-3)
    assert raysenti.evaluate(sweep["sweep"], corpus, ray=False)["accuracy"] == sweep["test"]["accuracy"]
    assert [path.name for path in Path(sweep["sweep"]).parent.iterdir()] == ["sweep"]


def test_a_sweeps_report_plots_its_trials_by_each_setting(sweep, tmp_path):
    raysenti.report(sweep["sweep"], tmp_path / "x.html")
    assert re.findall(r'alt="Dev loss against (\w+)"', (tmp_path / "x.html").read_text()) == ["lr", "stem"]


def test_the_same_sweep_is_done_and_a_changed_one_is_refused(sweep, corpus):
    same = {"settings": QUICK, "space": sweep["space"]}
    assert raysenti.tune(corpus, sweep["sweep"], "lstm", **same) == sweep
    with pytest.raises(UserError, match="trials None instead of 3"):
        raysenti.tune(corpus, sweep["sweep"], "lstm", trials=3, **same)


def test_tensorboard_has_every_trials_settings_and_curves(sweep):
    with start("dashboard", sweep["sweep"], "--port", 0, "--json") as command:
        try:
            url = json.loads(command.stdout.readline())["url"]

            def ask(path):
                return json.load(urllib.request.urlopen(f"{url}data/{path}"))

            def groups():
                query = json.dumps({"allowedStatuses": ["STATUS_UNKNOWN"], "sliceSize": 99})
                return ask(f"plugin/hparams/session_groups?request={urllib.parse.quote(query)}")["sessionGroups"]

            wait_for(lambda: len(ask("runs")) == 8 and len(groups()) == 8)
            assert url.startswith("http://127.0.0.1:")
            assert {group["hparams"]["lr"] for group in groups()} == {0.005, 1e-6, 1e37, 0.02}
            path = f"plugin/scalars/scalars?tag=dev_loss&run=trial-{sweep['best']['number']:03d}"
            curve = wait_for(lambda: len(points := ask(path)) == 9 and points)
            assert [point[2] for point in curve] == pytest.approx([look["dev_loss"] for look in sweep["best"]["looks"]])
        finally:
            command.kill()


def test_a_budget_ends_a_sweep_with_a_model(corpus, tmp_path):
    settings = {"epochs": 100_000, "patience": None}
    report = raysenti.tune(corpus, tmp_path / "sweep", settings=settings, budget="16s")
    assert (report["model"], report["stopped_by"]) == ("ngram", "budget")


def test_a_sweep_in_which_every_trial_fails_leaves_nothing(corpus, tmp_path):
    with pytest.raises(UserError, match=r"No trial ran to its end.*diverged"):
        raysenti.tune(corpus, tmp_path / "sweep", "rnn", space={"lr": [1e37]})
    assert not list(tmp_path.iterdir())


def test_a_killed_sweep_keeps_its_finished_trials(corpus, tmp_path):
    out, address = tmp_path / "sweep", ray.get_runtime_context().gcs_address

    def ended():
        trials = json.loads((out / "sweep.json").read_text())["trials"] if (out / "sweep.json").exists() else []
        return [trial for trial in trials if trial["status"] == "finished"]

    with start("tune", corpus, "--out", out, "--model", "lstm", "--trials", 6, "--address", address) as command:
        wait_for(ended)
        command.kill()
    before = ended()
    with pytest.raises(UserError, match="not finished"):
        raysenti.load(out)

    trials = raysenti.tune(corpus, out, "lstm", trials=6)["trials"]
    assert [trial["status"] in ("finished", "stopped") for trial in trials] == [True] * 6
    assert all(trial.items() <= trials[trial["number"] - 1].items() for trial in before)


def test_a_trial_of_two_workers_frees_its_cpus_when_it_is_stopped(corpus, tmp_path):
    space = {"lr": [0.005, 1e-6]}
    report = raysenti.tune(corpus, tmp_path / "sweep", "lstm", settings=QUICK, space=space, workers=2)
    assert ([trial["status"] for trial in report["trials"]], report["workers"]) == (["finished", "stopped"], 2)
    assert wait_for(lambda: ray.available_resources().get("CPU") == ray.cluster_resources()["CPU"], seconds=30)


def test_the_reproduction_writes_every_row_and_both_plots(corpus, tmp_path):
    report = raysenti.reproduce_attention(corpus, tmp_path, sweep_budget=1, ray=False)
    page = Path(report["page"]).read_text()
    for name, run in (*report["paper"].items(), *report["default"].items()):
        assert re.search(rf"`{name}` .*\| {100 * run['test']['accuracy']:.1f} \(", page)
    assert raysenti.load(report["paper"]["attention-75"]["run"]).model.attention_units == 75
    first, (lstm, attention) = report["leads"][0], (report["paper"][name]["test"] for name in ("lstm", "attention-25"))
    assert first["lead"] == pytest.approx(attention["accuracy"] - lstm["accuracy"])
    assert [(tmp_path / "results" / name).read_bytes()[1:4] for name in re.findall(r"\]\((.*)\)", page)] == [b"PNG"] * 2
