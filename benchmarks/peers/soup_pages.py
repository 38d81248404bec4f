"""BeautifulSoup and lxml on every core, taking the fields out of IMDb pages. Prints reviews a second."""

import json
import random
import sys
import time
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

from bs4 import BeautifulSoup


def text_of(node):
    return node.get_text("\n").strip() if node else None


def reviews_in(file):
    page, rows = BeautifulSoup(file.read_text(encoding="utf-8"), "lxml"), []
    for item in page.find_all("div", class_="imdb-user-review"):
        parts = ("text", "title", "rating-other-user-rating", "review-date", "actions")
        rows.append([text_of(item.find(class_=name)) for name in parts])
    if content := page.find(id="tn15content"):
        for title in content.find_all("h2"):
            head = title.parent
            stars, notes = head.find("img", alt=True), head.find_all("small")
            texts = map(text_of, (head.find_next_sibling("p"), title, notes[0], notes[-1]))
            rows.append([*texts, stars and stars["alt"]])
    return rows


if __name__ == "__main__":
    files = random.Random(0).sample(sorted(Path(sys.argv[1]).rglob("*.html")), int(sys.argv[2]))
    with get_context("fork").Pool() as pool:  # so that its workers' imports are not timed
        started = time.perf_counter()
        count = sum(map(len, pool.imap(reviews_in, files, 16)))
        rate = count / (time.perf_counter() - started)
    print(json.dumps({"rate": rate, "version": f"BeautifulSoup {version('beautifulsoup4')} + lxml {version('lxml')}"}))
