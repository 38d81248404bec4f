import pytest
from samples import labelled, prepared, reviews, write

from raysenti import UserError


def rated(stars, column="rating", name="review", **more):
    return [{"text": f"{name} {number}", column: value, **more} for number, value in enumerate(stars)]


def labels(tmp_path, rows, **options):
    return [row["label"][:3] for row in prepared(write(tmp_path / "a.csv", rows), tmp_path / "corpus", **options)[1]]


def test_ten_stars_to_three_classes_or_two(tmp_path):
    rows = rated([1, 4, 4.5, 5, 6, 6.5, 7, 10])
    assert labels(tmp_path, rows) == ["neg"] * 3 + ["neu"] * 3 + ["pos"] * 2
    assert labels(tmp_path, rows, classes=2) == ["neg"] * 3 + ["pos"] * 2


def test_five_stars_are_doubled_when_the_scale_is_clear(tmp_path):
    stars, expected = [1, 2, 2.5, 3, 3.5, 5], ["neg", "neg", "neu", "neu", "pos", "pos"]
    assert labels(tmp_path, rated(stars), scale=5) == expected
    assert labels(tmp_path, rated(stars * 9)) == expected * 9
    assert labels(tmp_path, rated([*stars, 0], "overall", asin="B01")) == expected


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (rated([1, 3, 5]), {}, "--scale 5 or --scale 10"),
        (rated([0, 1] * 50), {}, "--scale 5 or --scale 10"),
        (rated([1, 8]), {"scale": 5}, "Line 3 has the rating '8', outside 0 to 5"),
        (rated([20, 85, 5]), {}, "outside 0 to 10"),
        (rated([1, 2, 3, 4, 5], "label"), {}, "--rating-col"),
        (rated([0, 1] * 150 + [9], "label"), {}, "150 of 0, 150 of 1, 1 of 9.*--classes 3"),
        (rated([2, 4, 5] * 50 + [8]), {}, "Only 1 of 151 ratings"),
        (rated([1, 1], "label"), {}, "only labels are 1"),
        (rated(["happy", "sad", "pos"], "label"), {}, "'happy', 'sad'"),
    ],
)
def test_what_is_unclear_is_asked(tmp_path, rows, options, message):
    with pytest.raises(UserError, match=message):
        labels(tmp_path, rows, **options)


def test_a_label_column_beats_stars_unless_stars_are_asked_for(tmp_path):
    rows = rated([1, 9], sentiment="Positive")
    assert labels(tmp_path, rows) == ["pos", "pos"]
    assert labels(tmp_path, rows, rating_col="rating") == ["neg", "pos"]


def test_the_scale_is_settled_for_each_source_and_never_for_one_small_file(tmp_path):
    write(tmp_path / "pile" / "Good film.csv", rated([9], name="good"))
    write(tmp_path / "pile" / "Poor film.csv", rated([4, 5], "Rating", name="poor"))
    write(tmp_path / "pile" / "books.jsonl", rated([4, 5], "overall", name="book", asin="B01"))
    audit, rows = prepared(tmp_path / "pile", tmp_path / "corpus")
    assert [source["scale"] for source in audit["sources"]] == [10, 5]
    assert [row["rating"] for row in rows] == [9, 4, 5, 8, 10]


def test_a_large_five_star_file_is_not_taken_for_ten_because_of_its_neighbour(tmp_path):
    files = [write(tmp_path / "a.csv", rated([9] * 30)), write(tmp_path / "b.csv", rated([1, 2, 3, 4, 5] * 20))]
    with pytest.raises(UserError, match=r"b\.csv look out of five"):
        prepared(files, tmp_path / "corpus")


def test_sources_whose_classes_differ_ask_for_classes(tmp_path):
    two = labelled(reviews(20, labels=["negative", "positive"], seed=1))
    files = [write(tmp_path / "a.csv", reviews(30)), write(tmp_path / "b.csv", two)]
    with pytest.raises(UserError, match="--classes 2"):
        prepared(files, tmp_path / "corpus")
    assert prepared(files, tmp_path / "corpus", classes=2)[0]["labels"] == {"negative": 20, "positive": 20}


def test_stated_scores_are_counted_and_can_be_hidden(tmp_path):
    texts = ["Fine. 8/10!", "I give it 3.5 out of 5 stars", "A two-stars film", "*** out of ****"]
    others = ["Seen on 3/10/2004", "After 9/11", "1/2 of it", "It stars nobody"]
    file = write(tmp_path / "a.csv", [{"text": text, "rating": 9} for text in texts + others])
    audit, rows = prepared(file, tmp_path / "corpus", mask_scores=True)
    assert audit["states_score"] == 0.5
    assert [row["text"] for row in rows] == [
        "Fine. [score]!",
        "I give it [score]",
        "A [score] film",
        "[score]",
        *others,
    ]


def test_files_that_number_their_labels_differently_are_not_pooled(tmp_path):
    files = [write(tmp_path / f"{first}.csv", rated([first, first + 1] * 20, "label", str(first))) for first in (0, 1)]
    with pytest.raises(UserError, match="may be two classes"):
        prepared(files, tmp_path / "corpus")
