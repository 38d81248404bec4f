import csv
import json

import pyarrow.parquet as pq
import pytest
from samples import reviews, write, write_pages

import raysenti
from raysenti import UserError

ANSWER = ["prediction", "confidence", "p_negative", "p_neutral", "p_positive"]


def read(file):
    if file.suffix == ".parquet":
        return pq.read_table(file).to_pylist()
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream) if file.suffix == ".csv" else map(json.loads, stream))


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_every_row_comes_out_in_order_with_its_columns_unchanged(run, tmp_path, suffix):
    rows = [{"id": row["id"], "Review": row["text"]} for row in reviews(5000)]
    rows[1:5] = [{"id": "007", "Review": text} for text in ("", "superb " * 20_000, 'A "moving"<br>one,\nété', "")]
    report = raysenti.predict(run, write(tmp_path / "in.csv", rows), tmp_path / f"out{suffix}")

    written = read(tmp_path / f"out{suffix}")
    assert report["rows"] == len(rows)
    assert list(written[0]) == ["id", "Review", *ANSWER]
    assert [{"id": row["id"], "Review": row["Review"]} for row in written] == rows
    expected = raysenti.load(run).predict([row["Review"] for row in rows])
    assert [float(row["p_positive"]) for row in written] == pytest.approx([row["p_positive"] for row in expected])


def test_a_formula_stays_text_in_a_spreadsheet(run, tmp_path):
    texts = ["=1+1", "+ superb", "- awful", "@home", "\t=cmd", "a=b"]
    raysenti.predict(
        run, write(tmp_path / "in.csv", [{"text": text, "=n": "-1"} for text in texts]), tmp_path / "o.csv"
    )
    written = read(tmp_path / "o.csv")
    assert [row["text"] for row in written] == [f"'{text}" for text in texts[:-1]] + ["a=b"]
    assert written[0]["'=n"] == "-1"


def test_sources_of_different_shapes_share_one_output(run, tmp_path):
    first = write(tmp_path / "a.parquet", [{"id": 1, "text": "superb", "prediction": "old"}])
    second = write(tmp_path / "b.csv", [{"ID": "x", "body": "awful"}])
    rows = raysenti.predict(run, [first, second])["predictions"]
    assert [(row["id"], row["input_prediction"], row["prediction"]) for row in rows] == [
        ("1", "old", "positive"),
        ("x", None, "negative"),
    ]


def test_files_keep_their_order_when_shapes_alternate(run, tmp_path):
    files = [write(tmp_path / f"{n}.csv", [{"id": n, ("text", "review")[n % 2]: "superb"}]) for n in range(4)]
    assert [row["id"] for row in raysenti.predict(run, files)["predictions"]] == ["0", "1", "2", "3"]


def test_only_its_own_output_is_ever_replaced(run, tmp_path):
    data, out = write(tmp_path / "in.csv", reviews(5)), tmp_path / "out.csv"
    with pytest.raises(UserError, match="both the input and the output"):
        raysenti.predict(run, data, data, overwrite=True)

    assert raysenti.predict(run, tmp_path, out) == raysenti.predict(run, tmp_path, out)
    write(data, reviews(6))
    with pytest.raises(UserError, match="another input"):
        raysenti.predict(run, data, out)
    assert raysenti.predict(run, data, out, overwrite=True)["rows"] == 6

    out.write_text("my notes")
    with pytest.raises(UserError, match="left alone"):
        raysenti.predict(run, data, out, overwrite=True)


def test_a_row_that_cannot_be_read_stops_it_and_leaves_no_output(run, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,fine\n2,slow, but moving\n")
    with pytest.raises(UserError, match="line 3: 3 cells under 2"):
        raysenti.predict(run, tmp_path / "in.csv", tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_broken_page_is_reported_and_the_rest_are_answered(run, tmp_path):
    (write_pages(tmp_path, reviews(30)) / "broken.html").write_text("<h1>Too many requests</h1>")
    report = raysenti.predict(run, tmp_path)
    assert (report["rows"], list(report["unreadable"])) == (30, [f"{tmp_path}/broken.html"])


def test_the_starter_needs_no_labels(tmp_path):
    (tmp_path / "mine.txt").write_text("A wonderful film, I loved it.\n\nBoring, a waste of time.\n")
    rows = raysenti.predict("starter", tmp_path / "mine.txt")["predictions"]
    assert [row["prediction"] for row in rows] == ["positive", "negative"]


@pytest.mark.parametrize(("name", "header"), [("a.txt", []), ("a.csv", ["review"])])
def test_a_review_is_never_taken_for_a_header(run, tmp_path, name, header):
    lines = ["Superb", "Comment", "Good acting, content, movie", "Slow, long, awful", "Dull", "Fine"]
    (tmp_path / name).write_text("\n".join(header + lines))
    report = raysenti.predict(run, tmp_path / name)
    assert [row[report["text_columns"][0]] for row in report["predictions"]] == lines


def test_nor_is_a_first_sentence_with_the_name_of_a_column_in_it(run, tmp_path):
    lines = ["Great plot, message, and acting.", "Dull", "Slow, long"]
    for number, line in enumerate(lines):
        (tmp_path / f"{number}.txt").write_text(line)
    assert [row["text"] for row in raysenti.predict(run, tmp_path)["predictions"]] == lines
    (tmp_path / "all.txt").write_text("\n".join(lines))
    assert [row["text"] for row in raysenti.predict(run, tmp_path / "all.txt")["predictions"]] == lines
    (tmp_path / "table.txt").write_text("text, notes\nSuperb, seen twice\n")
    assert [row["text"] for row in raysenti.predict(run, tmp_path / "table.txt")["predictions"]] == ["Superb"]


def test_a_blank_line_in_one_column_is_an_empty_review(run, tmp_path):
    (tmp_path / "a.csv").write_text("review\nsuperb\n\nawful\n\n")
    assert [row["review"] for row in raysenti.predict(run, tmp_path / "a.csv")["predictions"]] == [
        "superb",
        "",
        "awful",
    ]


def test_lists_objects_and_bytes_are_carried_through(run, tmp_path):
    rows = [{"text": "superb", "tags": ["a", 1], "_file": "x"}, {"text": "awful", "tags": {"b": None}, "_file": None}]
    files = [write(tmp_path / "a.jsonl", rows), write(tmp_path / "b.parquet", [{"text": "fine", "key": b"\xff\x00"}])]
    for suffix in (".jsonl", ".csv", ".parquet"):
        assert raysenti.predict(run, files, tmp_path / f"out{suffix}")["rows"] == 3
    assert [row["tags"] for row in read(tmp_path / "out.jsonl")] == [["a", 1], {"b": None}, None]
    assert read(tmp_path / "out.csv")[2]["key"] == "ff00"
    assert raysenti.predict(run, tmp_path)["rows"] == 3  # its own earlier output is not input
