"""Tables as people save them give the corpus of the clean file, or a message that names the cause."""

import csv
import gzip
import json
import tempfile
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import prepared, reviews, write

import raysenti
from raysenti import UserError
from raysenti.corpus.files import find_files
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers.delimited import read_delimited

CLEAN = """\
film,review,rating,date
Amélie,"Très bien, a ""radiant"" film",8.5,2020-01-15
Heat,"Slow; then
tedious",2,2021-03-04
Up,Passable – just,5,2021-03-24
"""
ROWS = list(csv.DictReader(CLEAN.splitlines(keepends=True)))
EXPECTED = [
    ("Amélie", 'Très bien, a "radiant" film', 8.5, "positive", date(2020, 1, 15)),
    ("Heat", "Slow; then\ntedious", 2, "negative", date(2021, 3, 4)),
    ("Up", "Passable – just", 5, "neutral", date(2021, 3, 24)),
]


def essentials(file, **options):
    _, rows = prepared(file, file.parent / "corpus", **options)
    return [tuple(row[name] for name in ("group", "text", "rating", "label", "date")) for row in rows]


def saved(folder, contents, name="reviews.csv"):
    (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder / name


def with_column(name, values):
    return [row | {name: value} for row, value in zip(ROWS, values, strict=True)]


SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "header": CLEAN.replace("film,review,rating,date", " Film ,REVIEW TEXT,Star Rating ,Date"),
    "title": f"Reviews,,,\nExported: 2024\n\n{CLEAN}",
    "separator line": f"sep=,\n{CLEAN}",
    "empty rows": CLEAN.replace("\nUp", "\n\n,,,\n  \nUp") + ",,,\n\n",
    "header again": CLEAN.replace("\nUp", "\nfilm,review,rating,date\nUp"),
    "backslashes": CLEAN.replace('""', '\\"'),
    "spaces": CLEAN.replace(',"', ', "').replace("film,review,rating,date", "film, review, rating, date"),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving_a_csv(tmp_path, way):
    assert essentials(saved(tmp_path, SAVED[way])) == EXPECTED


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("a.csv", {"delimiter": ";"}),
        ("a.CSV", {"delimiter": "|", "quoting": csv.QUOTE_ALL}),
        ("a.tsv", {"delimiter": "\t"}),
        ("a.txt", {"delimiter": "\t", "encoding": "utf-16"}),
        ("a.parquet", {}),
        ("a.jsonl", {}),
        ("a.json", {"encoding": "utf-8-sig"}),
    ],
)
def test_kinds_of_table(tmp_path, name, dialect):
    assert essentials(write(tmp_path / name, ROWS, **dialect)) == EXPECTED


@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"exported": "today", "reviews": ROWS},
        {name: [row[name] for row in ROWS] for name in ROWS[0]},
        {name: {str(number): row[name] for number, row in enumerate(ROWS)} for name in ROWS[0]},
    ],
)
def test_json_documents(tmp_path, document):
    assert essentials(saved(tmp_path, json.dumps(document, indent=1), "a.json")) == EXPECTED


def test_a_gzipped_file(tmp_path):
    assert essentials(saved(tmp_path, gzip.compress(CLEAN.encode()), "a.csv.gz")) == EXPECTED


def test_a_workbook_with_notes_a_title_and_reviews_on_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    for rows in (EXPECTED[:2], EXPECTED[2:]):
        sheet = book.create_sheet()
        for row in (["Our films"], [], list(ROWS[0]), *([*row[:3], row[4]] for row in rows)):
            sheet.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    assert essentials(tmp_path / "a.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("rating", ["8,5", "2,0", " 5 "]),
        ("rating", ["8.5/10", "1 out of 5 stars", "50/100"]),
        ("rating", ["8.5 stars", "★☆☆☆☆", "５"]),
        ("date", ["15/01/2020", "04/03/2021", "24/03/2021"]),
        ("date", ["1/15/20", "3/4/21", "3/24/21"]),
        ("date", ["15 January 2020", "Mar 4th, 2021", "2021-03-24T23:30:00Z"]),
        ("date", ["43845", "1614816000", "1616544000000"]),
    ],
)
def test_spellings_of_stars_and_dates(tmp_path, column, values):
    assert essentials(write(tmp_path / "a.csv", with_column(column, values))) == EXPECTED


def test_dates_that_could_be_read_both_ways_ask_for_the_order(tmp_path):
    file = write(tmp_path / "a.csv", with_column("date", ["01/02/2024"] * 3))
    with pytest.raises(UserError, match=r"'01/02/2024'.*--date-order"):
        essentials(file)
    assert essentials(file, date_order="dmy")[0][-1] == date(2024, 2, 1)


def test_stray_quotes_in_a_tsv_merge_no_rows(tmp_path):
    lines = ['"Quoted at first, never closed\t0', "Plain\t1", 'Ends on a quote"\t0', '"Both" ends "quoted"\t1']
    for count in (3, 4):
        file = saved(tmp_path, "\n".join(["sentence\tsentiment", *lines[:count]]), "a.txt")
        assert [row[1] for row in essentials(file)] == [line[:-2] for line in lines[:count]]


def test_backslashes_escape_quotes_but_otherwise_stay(tmp_path):
    file = saved(
        tmp_path, 'id\tsentiment\treview\n"1_8"\t1\t"A \\"good\\" and\\or long one"\n"2_1"\t0\t"Bad"\n', "a.tsv"
    )
    assert essentials(file)[0][1:4] == ('A "good" and\\or long one', None, "positive")


def test_a_large_file_with_line_breaks_and_its_first_accent_at_the_end(tmp_path):
    rows = [row | {"text": f"{row['text']}\n{row['id']}"} for row in reviews(15_000)]
    rows[-1]["text"] = "Café… noir"
    _, read = prepared(write(tmp_path / "a.csv", rows, encoding="cp1252"), tmp_path / "corpus")
    assert [row["text"] for row in read] == [row["text"] for row in rows]


def test_another_encoding_is_asked_for_and_never_garbled(tmp_path):
    file = write(tmp_path / "a.csv", [{"text": "Отличный фильм", "rating": 9}], encoding="cp1251")
    with pytest.raises(UserError, match="--encoding"):
        essentials(file)
    assert essentials(file, encoding="cp1251")[0][1] == "Отличный фильм"


@pytest.mark.parametrize("text", ["I didn’t mind", "Amélie is fine"])
def test_utf_8_with_a_stray_byte_is_not_garbled(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(f"text,rating\n{text},9\n".encode() + b"Caf\xe9,2\n")
    with pytest.raises(UserError, match="encoding is unclear"):
        essentials(tmp_path / "a.csv")


@given(
    st.lists(st.text(' ,;\t"\n\\ab\x85é', max_size=12), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(texts, delimiter, quoting):
    rows = [{"id": str(number), "text": text, "stars": "9"} for number, text in enumerate(texts)]
    with tempfile.TemporaryDirectory() as folder:
        (file,) = find_files(write(Path(folder, "a.csv"), rows, delimiter=delimiter, quoting=quoting))
        (batch,) = read_delimited(file, ReadOptions()).batches()
    assert batch["text"].to_pylist() == texts


def test_skipped_rows_are_listed_with_their_file_and_line(tmp_path):
    lines = 'Up,"two\nlines",N/A,\nUp,<br>,9,\nUp,Slow, but good,9,2020-01-01\nUp,Fine,great,\nUp,PASSABLE just,5,\n'
    file = saved(tmp_path, CLEAN + lines)
    audit, _ = prepared(file, tmp_path / "corpus")
    with (tmp_path / "corpus" / "_skipped.csv").open(encoding="utf-8-sig") as stream:
        listed = [(row["file"], int(row["line"]), row["reason"]) for row in csv.DictReader(stream)]
    reasons = {6: "unrated", 8: "empty", 9: "unreadable", 10: "unreadable", 11: "duplicate"}
    assert listed == [(str(file), *each) for each in reasons.items()]
    assert (audit["read"], audit["rows"], sum(audit["skipped"].values())) == (8, 3, 5)


@pytest.mark.parametrize(
    ("name", "contents", "options", "message"),
    [
        ("a.csv", "", {}, "empty"),
        ("a.csv", "review,rating\n", {}, "holds no reviews"),
        ("a.csv", "words,points\nFine,9\n", {}, "'words', 'points'.*--text-col"),
        ("a.csv", CLEAN, {"label_col": "mood"}, "no column 'mood'.*'film', 'review'"),
        ("a.csv", 'review,rating\n"Never closed,9\nFine, really,8\n', {}, "line 2 has a stray or unclosed quote"),
        ("a.txt", "Fine\t1\nBad\t0\n", {}, "add a header row"),
        ("a.csv", "review,rating\n" + "x" * 2_000_000 + ",9\n", {}, "line 2: the review is longer than the limit"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-20], {}, "cannot be read"),
        ("a.parquet", "not Parquet", {}, "cannot be read"),
        ("a.xlsx", "not a workbook", {}, "not a readable workbook"),
        ("a.json", '[{"text": "Fine"},]', {}, "not valid JSON.*line 1"),
        ("a.docx", "", {}, r"\.csv.*\.html"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_explained(tmp_path, name, contents, options, message):
    with pytest.raises(UserError, match=message):
        raysenti.prepare(saved(tmp_path, contents, name), tmp_path / "corpus", **options)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    "document",
    [
        {row["film"]: [{key: row[key] for key in row if key != "film"}] for row in ROWS},
        [
            {"title": row["film"], "rating": 1, "reviews": [{key: row[key] for key in row if key != "film"}]}
            for row in ROWS
        ],
        {"data": {"train": ROWS[:2], "test": ROWS[2:]}},
    ],
)
def test_every_list_of_reviews_in_a_json_document_is_read(tmp_path, document):
    assert essentials(saved(tmp_path, json.dumps(document), "a.json")) == EXPECTED
