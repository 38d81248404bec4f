import gzip
import io
import json
import shutil
import tarfile
import zipfile
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import start, wait_for
from samples import prepared, reviews, sentences, write, write_pages

import raysenti
from raysenti import UserError
from raysenti.corpus.columns import PROBLEM
from raysenti.corpus.files import find_files
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.sources import sort_files
from raysenti.location import Location
from raysenti.mapping import map_here


def texts(sources, tmp_path):
    return sorted(row["text"] for row in prepared(sources, tmp_path / "corpus")[1])


@pytest.fixture
def pile(tmp_path):
    rows = reviews(60)
    write(tmp_path / "pile" / "a [1].csv", rows[:20])
    write(tmp_path / "pile" / "deep" / "b.parquet", rows[20:40])
    write_pages(tmp_path / "pile" / "pages", rows[40:])
    return tmp_path / "pile", sorted(row["text"] for row in rows)


def test_folders_globs_and_archives_give_the_same_reviews(pile, tmp_path):
    folder, expected = pile
    assert texts(folder, tmp_path) == expected
    assert (
        texts([folder / "a [1].csv", f"{folder}/**/*.parquet", f"{folder}/p*", folder / "pages"], tmp_path) == expected
    )
    for kind in ("zip", "gztar"):
        assert texts(shutil.make_archive(tmp_path / "packed", kind, folder), tmp_path) == expected


def test_s3(pile, bucket, tmp_path):
    Location.of(pile[0]).copy_to(Location(f"{bucket}/pile"))
    assert texts(f"{bucket}/pile/", tmp_path) == pile[1]
    assert len(texts(f"{bucket}/pile/pages/*.html", tmp_path)) == 20
    with pytest.raises(UserError, match="does not exist"):
        texts(f"{bucket}/missing.csv", tmp_path)


def test_a_killed_prepare_leaves_no_corpus_and_does_not_hinder_the_next(tmp_path):
    file = write(tmp_path / "reviews.parquet", [row | {"text": row["text"] * 20} for row in reviews(30_000)])
    with start("prepare", file, "--out", tmp_path / "corpus") as command:
        wait_for((tmp_path / ".corpus.partial" / "draft").exists)
        command.kill()
    assert not (tmp_path / "corpus").exists()
    assert raysenti.prepare(file, tmp_path / "corpus")["read"] == 30_000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus", "reviews.parquet"]


def test_other_files_in_a_folder_are_passed_over_and_broken_ones_counted(pile, tmp_path):
    folder, expected = pile
    for name, contents in {".DS_Store": "", "counts.json": '{"reviews": 3}', "a.png": "", "c.parquet": "cut"}.items():
        (folder / name).write_text(contents)
    audit, _ = prepared(folder, tmp_path / "corpus")
    assert (audit["rows"], audit["skipped"], audit["ignored_files"]) == (len(expected), {"unreadable": 1}, 2)


@pytest.mark.parametrize(
    ("names", "are_films"),
    [
        (["Zulu 1964", "Heat 1995"], True),
        (["Rocky 1976", "Rocky 2 1979", "Heat 1995", "Up"], True),
        (["tt0000001", "tt0000002"], True),
        (["Zulu 1964"], False),
        (["part-00000-ab12", "part-00001-cd34"], False),
        (["imdb_1", "imdb_2", "imdb_3"], False),
        (["reviews_jan", "reviews_february"], False),
        (["pos", "neg"], False),
        (["25f547dcab12cd34ef56-0", "9b1e77aa01ffee23cc41-0"], False),
    ],
)
def test_a_files_name_is_its_film_only_among_like_files(tmp_path, names, are_films):
    for name in names:
        write(tmp_path / "in" / f"{name}.csv", [{"review": f"On {name}", "rating": 9}])
    _, rows = prepared(tmp_path / "in", tmp_path / "corpus")
    assert {row["group"] for row in rows} == (set(names) if are_films else {None})


def test_title_is_the_film_where_it_repeats_and_otherwise_the_headline(tmp_path):
    rows = [{"title": row["film"], "text": row["text"], "rating": 9} for row in reviews(100, films=20)]
    assert prepared(write(tmp_path / "a.csv", rows), tmp_path / "corpus")[0]["split_method"] == "by film"
    _, few = prepared(write(tmp_path / "a.csv", rows[:3]), tmp_path / "corpus")
    assert (few[0]["group"], few[0]["summary"]) == (None, rows[0]["title"])


def test_a_letterboxd_export(tmp_path):
    row = {"Name": "Heat", "Letterboxd URI": "", "Rating": "3.5", "Review": "Long\nbut good"}
    _, (read,) = prepared(write(tmp_path / "a.csv", [row]), tmp_path / "corpus")
    assert (read["group"], read["rating"], read["text"]) == ("Heat", 7, "Long\nbut good")


def test_files_named_train_and_test_bring_their_split(tmp_path):
    rows = reviews(100)
    files = [
        write(tmp_path / "train.csv", rows[:80]),
        write(tmp_path / "test.jsonl", [row | {"note": ""} for row in rows[80:]]),
    ]
    files.append(write(tmp_path / "extra.csv", reviews(1, seed=1)))
    _, read = prepared(files, tmp_path / "corpus")
    assert [row["id"] for row in read if row["split"] == "test" and "extra" not in row["source"]] == [
        row["id"] for row in rows[80:]
    ]


def test_acl_imdb_with_its_films_stars_and_split(tmp_path):
    contents = {
        "README": "About",
        "train/urls_pos.txt": "\n".join(f"/title/tt{line}/usercomments" for line in range(11)),
        "train/pos/10_7.txt": "Tenth<br />one",
        "train/pos/2_9.txt": "Second",
        "train/unsup/0_0.txt": "No class",
        "test/urls_neg.txt": "/title/tt77/usercomments",
        "test/neg/0_1.txt": "Held out",
    }
    for name, text in contents.items():
        (tmp_path / "acl" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "acl" / name).write_text(text)
    audit, rows = prepared(tmp_path / "acl", tmp_path / "corpus")
    assert audit["skipped"] == {"unrated": 1}
    assert [(row["text"], row["group"], row["rating"], row["label"], row["split"] == "test") for row in rows] == [
        ("Held out", "tt77", 1, "negative", True),
        ("Tenth\none", "tt10", 7, "positive", False),
        ("Second", "tt2", 9, "positive", False),
    ]


def test_plain_pos_and_neg_folders(tmp_path):
    for name in ("Pos/1_2.txt", "negative/a.txt"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        (tmp_path / "in" / name).write_text(f"review\n{name}")
    _, rows = prepared(tmp_path / "in", tmp_path / "corpus")
    assert [(row["label"], row["rating"]) for row in rows] == [("positive", None), ("negative", None)]


def test_an_archive_member_never_lands_outside_its_folder(tmp_path):
    data, outside = b"text,rating\nFine,9\n", tmp_path / "escaped.csv"
    climbing = f"../../../../../../../..{outside}"
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo(climbing)
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(climbing, data)

    with pytest.raises(UserError, match="refused"):
        raysenti.prepare(tmp_path / "a.tar.gz", tmp_path / "corpus")
    assert texts(tmp_path / "a.zip", tmp_path) == ["Fine"]
    assert not outside.exists()


def test_an_archive_whose_files_would_replace_each_other_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "text,label\nFine,positive\n")
        archive.writestr("/a.csv", "text,label\nDull,negative\n")
    with pytest.raises(UserError, match="cannot tell apart"):
        raysenti.prepare(tmp_path / "a.zip", tmp_path / "corpus")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_a_damaged_archive_is_named_however_it_was_packed(method, tmp_path):
    file = tmp_path / "a.zip"
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("a.csv", "text,rating\n" + "".join(f"Fine {number},9\n" for number in range(500)))
    assert len(texts(file, tmp_path)) == 500

    whole = file.read_bytes()
    file.write_bytes(whole[:45] + bytes(45) + whole[90:])
    with pytest.raises(UserError, match=r"a\.zip cannot be unpacked"):
        raysenti.prepare(file, tmp_path / "other")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(260 << 20))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(bytes(260 << 20), 6))
    for name in ("a.zip", "a.csv.gz"):
        with pytest.raises(UserError, match="unpacks to more than the limit"):
            raysenti.prepare(tmp_path / name, tmp_path / "corpus")


def test_real_files_are_read_as_exactly_their_reviews_and_ratings(real_data, tmp_path):
    for name, expected in json.loads((real_data / "expected.json").read_text()).items():
        (source,) = sort_files(find_files(real_data / name), ReadOptions(), tmp_path).sources
        rows = pa.concat_tables(source.map(lambda batch: batch, map_here)).to_pylist()
        assert len(rows) == expected["reviews"], name
        assert all(row[source.columns.text] and not row[PROBLEM] for row in rows), name
        if "ratings_in_order" in expected:
            stars = [row["rating"] and int(row["rating"].partition("/")[0]) for row in rows]
            assert stars == expected["ratings_in_order"], name
        else:
            column = source.columns.label or source.columns.rating
            assert Counter(str(row[column]) for row in rows) == expected["values"], name


def test_a_folder_gives_the_split_whatever_the_films_are_called(tmp_path):
    for name in ("train/The Test", "train/Heat", "train/Up", "test/Training Day", "test/Zulu"):
        write(tmp_path / "in" / f"{name}.csv", [{"text": name, "rating": 9}])
    _, rows = prepared(tmp_path / "in", tmp_path / "corpus")
    assert {row["group"] for row in rows if row["split"] == "test"} == {"Training Day", "Zulu"}


def test_partition_folders_supply_their_columns(tmp_path):
    rows = [row | {"split": "test" if row["film"] == "film 1" else "train"} for row in reviews()]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "in", partition_cols=["split", "film"])
    audit, read = prepared(tmp_path / "in", tmp_path / "corpus")
    assert {row["group"] for row in read if row["split"] == "test"} == {"film 1"}
    assert (audit["rows"], sum(audit["films"].values())) == (300, 30)


def test_a_stray_quote_in_one_file_of_many_keeps_the_rows_before_it(tmp_path):
    with write(tmp_path / "in" / "a.csv", reviews(50)).open("a") as stream:
        stream.write('x,y,"Jaws" is, great,9\n')
    with pytest.raises(UserError, match="line 52"):  # it is still most of the input
        prepared(tmp_path / "in", tmp_path / "corpus")
    write(tmp_path / "in" / "b.csv", reviews(2000, seed=1))
    audit, _ = prepared(tmp_path / "in", tmp_path / "corpus")
    assert (audit["rows"], audit["skipped"]) == (2050, {"unreadable": 1})
    assert "line 52" in audit["unreadable"][0]["detail"]


def test_what_was_made_from_a_folder_and_left_in_it_is_not_read_as_reviews(graph, run, tmp_path):
    write(tmp_path / "reviews.csv", sentences(30))
    shutil.copytree(graph, tmp_path / "graph")
    raysenti.insights(run, tmp_path, tmp_path / "insights.html")
    raysenti.report([run], tmp_path / "report.html")
    assert raysenti.predict(run, tmp_path)["rows"] == raysenti.prepare(tmp_path, tmp_path / "corpus")["read"] == 30
