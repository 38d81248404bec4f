import shutil

import pytest
from playwright.sync_api import sync_playwright
from samples import reviews, write

import raysenti

MARKUP = "</p></script><script>document.title='ran'</script><video src=x onerror=\"document.title='ran'\"> {{7*7}} $x^$"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=QUIET) as launched:
        yield launched


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("pages"), reviews(400, films=20)
    for number, row in enumerate(rows):
        row["text"] += f" The acting was superb in {MARKUP} {'long' * 60}"
        row["film"] = f"Amélie {row['film']} {MARKUP}"
        row["date"] = f"20{number % 20:02}-01-01"
        row["rating"] = 9 if number % 7 == 0 else row["rating"]
    data, runs = write(folder / "in.csv", rows), [folder / "<img src=x>$a^$", folder / "_second"]
    for seed, run in enumerate(runs):
        raysenti.train(data, run, settings={"epochs": 2 + seed}, fractions="50,20,30")
    raysenti.report(runs, folder / "report.html")
    raysenti.insights(runs[0], data, folder / "insights.html")
    return folder


@pytest.mark.parametrize("name", ["report.html", "insights.html"])
def test_a_page_loads_nothing_fits_a_phone_prints_and_keeps_text_as_text(browser, pages, name):
    page, loaded, problems = browser.new_page(viewport=PHONE, offline=True), [], []
    page.on("request", lambda request: loaded.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.goto((pages / name).as_uri())
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")

    assert ([url for url in loaded if not url.startswith("data:")], problems) == ([(pages / name).as_uri()], [])
    assert (page.title() != "ran", page.locator("video, img:not([src^='data:'])").count()) == (True, 0)
    assert "<script>document.title='ran'</script>" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert all(page.locator("img").evaluate_all("all => all.map(each => each.naturalWidth)"))
    assert page.pdf().startswith(b"%PDF")


def test_films_can_be_found_and_ordered(browser, pages):
    page = browser.new_page()
    page.goto((pages / "insights.html").as_uri())
    page.select_option("#order", "liked")
    lows = page.locator(".film").evaluate_all("all => all.map(each => +each.dataset.low)")
    assert (len(lows), lows) == (20, sorted(lows, reverse=True))
    page.fill("#search", "amelie FILM 17")
    assert page.locator(".film:visible").count() == 1
