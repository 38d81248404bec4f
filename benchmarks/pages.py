"""A large folder of IMDb review pages, made from the reviews of a corpus."""

from html import escape
from itertools import count, islice

REVIEWS_A_PAGE, PAGES_A_FOLDER, UNRATED_EVERY = 40, 1000, 10


def classic(number, review, stars):
    picture = f'<img src="/stars/{stars}.gif" alt="{stars}/10" width="102" height="12"><br>' if stars else ""
    return f"""<div><small>{number % 9} out of 12 people found the following review useful:</small><br>
    <h2>{review["summary"]}</h2>{picture}<b>Author:</b> <a href="/user/ur{number}/">viewer{number}</a>
    <small>from Nowhere</small><br><small>{review["date"]}</small><br></div>
    <p>{review["text"]}</p>
    <div class="yn" id="vote{number}"><form action="/vote" method="get">Did this review help you?</form></div>
    <hr width="50%" size="1" align="center" noshade="1">"""


def lister(number, review, stars):
    bar = f"""<div class="ipl-ratings-bar"><span class="rating-other-user-rating">
    <svg width="24" height="24" class="ipl-star-icon"><path fill="none" d="M12 2l3 7h7l-6 5 2 8-6-4z"/></svg>
    <span>{stars}</span><span class="point-scale">/10</span></span></div>"""
    return f"""<div data-review-id="rw{number}" class="lister-item imdb-user-review mode-detail">
    <div class="review-container"><div class="lister-item-content">{bar if stars else ""}
    <a class="title" href="/review/rw{number}/">{review["summary"]}</a>
    <div class="display-name-date"><span class="display-name-link"><a href="/user/ur{number}/">viewer{number}</a></span>
    <span class="review-date">{review["date"]}</span></div>
    <div class="content"><div class="text">{review["text"]}</div>
    <div class="actions">{number % 9} out of 12 found this helpful. <span>Did it help you?
    <a href="/vote">Log in</a> and say so.</span></div></div></div></div></div>"""


LAYOUTS = [(classic, 'id="tn15content"'), (lister, 'class="lister"')]


def recurring(corpus):
    """Each round of the corpus has a word of its own, so that its reviews are not duplicates."""
    for round_ in count():
        for batch in corpus.batches(["text", "summary", "rating", "date"]):
            for row in batch.to_pylist():
                text = escape(f"{row['text']} round{round_}").replace("\n", "<br/>")
                date = f"{row['date']:%d %B %Y}" if row["date"] else ""
                yield {"text": text, "summary": escape(row["summary"]), "stars": round(row["rating"]), "date": date}


def write_pages(corpus, reviews, folder):
    numbered = enumerate(recurring(corpus))
    for page in range(reviews // REVIEWS_A_PAGE):
        (layout, marks), film = LAYOUTS[page % len(LAYOUTS)], f"tt{page + 1:07d}"
        items = (
            layout(number, review, review["stars"] if number % UNRATED_EVERY else None)
            for number, review in islice(numbered, REVIEWS_A_PAGE)
        )
        file = folder / str(page // PAGES_A_FOLDER) / f"{film}.html"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            f"""<!DOCTYPE html><html><head><meta charset="utf-8"><title>Film {page} - User Reviews - IMDb</title>
            <link rel="canonical" href="https://www.imdb.com/title/{film}/reviews"></head>
            <body><div {marks}>{"".join(items)}</div></body></html>""",
            encoding="utf-8",
        )
    return folder
