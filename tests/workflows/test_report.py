import shutil

import pyarrow.parquet as pq
import pytest
from samples import labelled, reviews, write

import raysenti


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`good` and `twin` differ in their seed alone. `blind` reads only the first word. The corpus is gone."""
    folder, rows = tmp_path_factory.mktemp("runs"), reviews(900, films=60)
    for row in rows[::20]:
        row["rating"] = 9 if row["rating"] < 7 else 2
    raysenti.prepare(write(folder / "in.csv", rows), folder / "corpus", fractions="60,15,25")
    raysenti.train(folder / "corpus", folder / "good")
    raysenti.train(folder / "corpus", folder / "twin", seed=1)
    raysenti.train(folder / "corpus", folder / "blind", "lstm", settings={"head": 1, "tail": 0, "epochs": 1})
    shutil.rmtree(folder / "corpus")
    return folder


def test_a_real_lead_is_told_from_luck(runs, tmp_path):
    report = raysenti.report([runs / "blind", runs / "good"], tmp_path / "real.html")
    (found,) = report["comparisons"]
    assert (report["answer"][0], found["chosen_on"]) == ("Use good. Its lead is real.", "dev")
    blind, good = (run["accuracy"] for run in found["runs"])
    assert found["leads"]["blind"]["lead"] == pytest.approx(good - blind)
    assert "resampling films" in report["answer"][2]
    assert sum(part["rows"] for part in found["slices"]["words"].values()) == found["rows"]
    assert list(found["slices"]["stars"]) == ["2", "6", "9"]

    tie = raysenti.report([runs / "good", runs / "twin", runs / "blind"], tmp_path / "luck.html")
    assert ", but it" in tie["answer"][0]
    assert tie["best"] in ("good", "twin")


def test_the_most_confident_mistakes_are_the_wrong_labels_with_their_words(runs, tmp_path):
    raysenti.report(runs / "good", tmp_path / "x.html")
    mistakes = (tmp_path / "x.html").read_text().split("<article>")[1:]
    assert mistakes
    assert all(int(each.split("<bdi>")[2][:5]) % 20 == 0 and "<mark" in each for each in mistakes[:3])


def test_runs_with_other_test_rows_are_compared_only_on_common_ones(runs, tmp_path):
    later = reviews(300, labels=("negative", "positive"), seed=5)
    raysenti.train(write(tmp_path / "later.csv", later), tmp_path / "good")
    both = [runs / "good", tmp_path / "good"]
    apart = raysenti.report(both, tmp_path / "apart.html")
    assert (apart["best"], [each["leads"] for each in apart["comparisons"]]) == (None, [{}, {}])
    assert "--on" in apart["answer"][-1]

    tested = pq.read_table(tmp_path / "good/test_predictions.parquet")["id"].to_pylist()
    seen = [row for row in later if row["id"] not in tested][:7]
    fresh = write(tmp_path / "fresh.csv", labelled(reviews(90, seed=9) + seen + reviews(1, seed=9)))
    report = raysenti.report(both, tmp_path / "on.html", on=fresh)
    (found,) = report["comparisons"]
    assert [(run["name"].split("/")[-1], run["rows"]) for run in found["runs"]] == [("good", 60)] * 2
    assert len({run["name"] for run in found["runs"]}) == 2
    assert "7 trained on, 30 neutral, 1 duplicate" in report["answer"][-2]
    assert [run["labels"] for run in found["runs"]] == [["negative", "positive"]] * 2


def test_runs_that_share_a_name_are_all_named_with_their_folders(runs, tmp_path):
    shutil.copytree(runs / "twin", tmp_path / "later/good")
    (found,) = raysenti.report([runs / "good", runs / "twin", tmp_path / "later/good"], tmp_path / "x.html")[
        "comparisons"
    ]
    assert {run["name"] for run in found["runs"]} == {f"{runs.name}/good", f"{runs.name}/twin", "later/good"}


def test_a_page_is_done_once_and_replaces_only_its_own(runs, tmp_path):
    first = raysenti.report(runs / "good", tmp_path / "x.html")
    assert raysenti.report([runs / "good", f"{runs}/good/"], tmp_path / "x.html") == first
    with pytest.raises(raysenti.UserError, match="another run"):
        raysenti.report(runs / "twin", tmp_path / "x.html")
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(raysenti.UserError, match="left alone"):
        raysenti.report(runs / "twin", tmp_path / "mine.html", overwrite=True)
    with pytest.raises(raysenti.UserError, match=r"\.html"):
        raysenti.report(runs / "twin", tmp_path / "x.pdf")
