"""The manual's `raysenti`, `curl` and Python examples, run as they stand but for what would take long."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from commands import start, wait_for
from samples import TINY_BERT, reviews, sentences, small, write, write_pages

import raysenti
from raysenti.location import Location

ROOT = Path(__file__).parents[2]
QUICKER = {
    r"--budget \w+": "--budget 20s",
    r"encoder=\S+": f"encoder={TINY_BERT}",
    "^raysenti tune": r"\g<0> --trials 2",
}
SERVERS = ("serve", "dashboard")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands_in(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith(("raysenti ", "curl "))]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def finish(process):
    out, progress = process.communicate(timeout=600)
    assert process.returncode == 0, progress
    return out


def run_commands(page, folder, bucket):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    with ExitStack() as servers:
        for line in commands_in(page):
            for pattern, instead in (QUICKER | {r"\b8000\b": str(port), "s3://bucket": bucket}).items():
                line = re.sub(pattern, instead, line)
            program, *words = shlex.split(line, comments=True)
            if "--out" in words:  # another page may have made it
                Location.of(folder / words[words.index("--out") + 1]).delete()
            if program == "curl":
                answer = subprocess.check_output([program, "--fail", "--silent", "--noproxy", "*", *words])
                assert json.loads(answer)["predictions"]
            elif words[0] in SERVERS:
                process = servers.enter_context(start(*words, "--port", port, cwd=folder))
                servers.callback(process.terminate)
                assert process.stdout.readline(), process.stderr.read()
                wait_for(lambda: is_listening(port))
            else:
                assert finish(start(*words, cwd=folder))


@pytest.fixture(scope="module")
def after_the_readme(bucket, tmp_path_factory):
    """A folder in which the README was followed, with what the other pages take for granted."""
    folder = tmp_path_factory.mktemp("manual")
    write(folder / "reviews.csv", sentences())
    for seed, name in enumerate(["new.csv", "new-reviews.csv", "exports/2026/may.jsonl", "more/more.csv"], 1):
        write(folder / name, reviews(90, seed=seed))
    Location.of(shutil.make_archive(folder / "more", "zip", folder / "more")).copy_to(Location(f"{bucket}/more.zip"))
    write_pages(folder / "pages", reviews(120, seed=5))
    run_commands(ROOT / "README.md", folder, bucket)
    raysenti.train(folder / "corpus", folder / "runs/bert", "bert", settings=small("bert"))
    raysenti.train(folder / "corpus", folder / "runs/last-week", settings={"epochs": 1})
    shutil.copytree(folder / "runs/first", folder / "runs/this-week")
    return folder


@pytest.fixture
def folder(after_the_readme, tmp_path):
    return shutil.copytree(after_the_readme, tmp_path / "manual")


@pytest.mark.parametrize("page", sorted(filter(commands_in, ROOT.glob("docs/*.md"))), ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, folder, bucket):
    run_commands(page, folder, bucket)


def test_the_python_example_runs(folder):
    (example,) = (block for page in ROOT.glob("docs/*.md") for block in blocks(page, "python"))
    shutil.rmtree(folder / "corpus")
    done = subprocess.run([sys.executable, "-c", example], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "positive" in done.stdout


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("results/*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name
                )
