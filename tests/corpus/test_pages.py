import json
from datetime import date

import pytest
from samples import lister_page, prepared, reviews, write_pages

from raysenti import UserError

CLASSIC = """<html><head><meta http-equiv="content-type" content="text/html; charset=iso-8859-1">
<title>Salt Road Reviews &amp; Ratings - IMDb</title><link rel="canonical" href="/title/tt0000042/reviews"></head>
<body><a href="/title/tt0000001/reviews">Another film</a><div id="tn15content">
<div><h2>No stars</h2><b>Author:</b> <a href="/user/1">first</a><br><small>1 May 2003</small></div>
<p>An unrated one.</p><div class="yn">Useful?</div>
<div><small>3 out of 4 people found the following review useful:</small><h2>Café</h2><img alt="9/10">
<b>Author:</b> <a href="/user/2">second</a> <small>from Lyon</small><br><small>2 May 2003</small>
<p><b>*** This review may contain spoilers ***</b></p></div>
<p>
It’s worth
watching<br>this, I &lt;3 it &lt;b&gt;</p><div class="yn">Useful?</div></div></body></html>"""

NEXT_JS_REVIEW = """<article class="x user-review-item"><span class="review-rating"><span>{stars}</span>
<span>/<!-- -->10</span></span><div data-testid="review-summary"><a href="/review/rw{stars}/?ref=a">Same</a></div>
{text}<span class="ipc-voting__label__count--up">1.2K</span><span class="ipc-voting__label__count--down">5</span>
<li class="review-date">Aug 24, 2013</li></article>"""


def read(tmp_path, markup, encoding="utf-8", **options):
    (tmp_path / "page.html").write_bytes(markup.encode(encoding))
    return prepared(tmp_path / "page.html", tmp_path / "corpus", **options)


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_the_classic_layout(tmp_path, encoding):
    audit, rows = read(tmp_path, CLASSIC, encoding)
    assert audit["skipped"] == {"unrated": 1}
    assert pick(rows, "group", "group_name", "summary", "text", "rating", "date", "helpful", "votes") == [
        ("tt0000042", "Salt Road", "Café", "It’s worth watching\nthis, I <3 it <b>", 9, date(2003, 5, 2), 3, 4)
    ]


def test_authors_are_read_only_on_request(tmp_path):
    assert "second" not in str(read(tmp_path, CLASSIC))
    assert pick(read(tmp_path, CLASSIC, with_authors=True)[1], "author", "location") == [("second", "Lyon")]


def test_the_lister_layout_whole_or_as_a_fragment(tmp_path):
    given = [{"id": "1", "rating": None, "text": "Unrated"}, {"id": "2", "rating": 3, "text": "Poor<br/>stuff"}]
    page = lister_page("tt0000042", given)
    assert pick(read(tmp_path, page)[1], "id", "group_name", "summary", "text", "rating", "helpful") == [
        ("rw2", "Salt Road (1999)", "Headline 2", "Poor\nstuff", 3, 1204)
    ]
    fragment = page.partition("<body>")[2].removesuffix("</body></html>") + '<a href="/title/tt0000042/review/rw2">'
    assert pick(read(tmp_path, fragment)[1], "group", "rating") == [("tt0000042", 3)]


def test_the_next_js_layout_takes_spoilers_from_its_data(tmp_path):
    shown = NEXT_JS_REVIEW.format(stars=8, text='<div class="ipc-html-content-inner-div">In plain sight</div>')
    data = {"props": {"reviews": [{"review": {"reviewId": "rw2", "reviewText": "He&#39;s a<br/>ghost"}}]}}
    page = shown + NEXT_JS_REVIEW.format(stars=2, text="") + f'<script id="__NEXT_DATA__">{json.dumps(data)}</script>'
    assert pick(read(tmp_path, page)[1], "text", "rating", "date", "votes") == [
        ("In plain sight", 8, date(2013, 8, 24), 1205),
        ("He's a\nghost", 2, date(2013, 8, 24), 1205),
    ]


def test_schema_org_reviews(tmp_path):
    given = [
        {"@type": "Review", "name": "Sturdy", "reviewBody": "Boils fast", "reviewRating": {"ratingValue": 4}},
        {"@type": "Review", "reviewBody": "Leaks", "reviewRating": {"ratingValue": "20", "bestRating": "100"}},
    ]
    data = {"@graph": [{"@type": "Product", "name": "Kettle", "review": given}]}
    _, rows = read(tmp_path, f'<script type="application/ld+json">{json.dumps(data)}</script>')
    assert pick(rows, "group", "summary", "text", "rating") == [
        ("Kettle", "Sturdy", "Boils fast", 8),
        ("Kettle", "", "Leaks", 2),
    ]


def test_a_users_own_selectors(tmp_path):
    page = """<h1>Salt Road</h1><p>Not a review</p><review><p>Unrated</p></review>
    <review><stars value="8/10"></stars><p>First <i>part</i></p><p>Second</p></review>"""
    select = {"review": "review", "text": "p", "rating": "stars @value", "film": "h1"}
    assert pick(read(tmp_path, page, select=select)[1], "group", "text", "rating") == [
        ("Salt Road", "First part\nSecond", 8)
    ]
    with pytest.raises(UserError, match="not a valid CSS selector"):
        read(tmp_path, page, select=select | {"text": "p["})


def test_broken_pages_are_reported_and_an_empty_one_is_not(tmp_path):
    pages, whole = write_pages(tmp_path / "pages", reviews(40)), lister_page("tt0000002", reviews(2, seed=1))
    (pages / "empty.html").write_text(lister_page("tt0000001", []))
    (pages / "cut.html").write_text(whole[: whole.rindex('<div class="actions">') - 30])
    (pages / "other.html").write_text(whole.replace("imdb-user-review", "renamed"))
    (pages / "zeros.html").write_bytes(bytes(100))
    audit, _ = prepared(pages, tmp_path / "corpus")
    assert (audit["rows"], audit["skipped"]) == (41, {"unreadable": 3})
    assert [row["file"].rpartition("/")[2] for row in audit["unreadable"]] == ["cut.html", "other.html", "zeros.html"]


def test_it_fails_when_most_pages_cannot_be_read(tmp_path):
    pages = write_pages(tmp_path / "pages", reviews(10))
    for name in "ab":
        (pages / f"{name}.html").write_text("<h1>Please sign in</h1>")
    with pytest.raises(UserError, match=r"2 of 3 files.*--select"):
        prepared(pages, tmp_path / "corpus")


def test_a_page_past_the_limit_is_refused(tmp_path):
    with pytest.raises(UserError, match="larger than the 64 MB"):
        read(tmp_path, " " * (65 << 20))
