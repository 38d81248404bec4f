"""Time and memory of whole commands on a large folder of IMDb pages, with BeautifulSoup beside `prepare`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import arguments, publish, run_peer
from pages import write_pages

from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import table

SIZES, PEER_PAGES = (180_000, 1_800_000), 1500
MODELS = {"ngram": [], "lstm": ["--set", "epochs=1"]}


def measured(*command):
    """The command's report, its seconds, and the peak memory of all its processes, with shared pages counted once."""
    with tempfile.TemporaryFile() as report:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, "-m", "raysenti", *map(str, command), "--json"], stdout=report)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(True))))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(3)
        seconds = time.perf_counter() - started
        report.seek(0)
        return json.load(report), seconds, peak


def line(name, rows, seconds, peak):
    print(name, rows, seconds, peak, file=sys.stderr)
    return [f"`{name}`", f"{rows:,}", f"{seconds:.0f}", f"{rows / seconds:,.0f}", f"{peak / 1e9:.1f}"]


def main():
    parser = arguments(__doc__, "corpus")
    parser.add_argument(
        "--models", nargs="*", default=["ngram"], choices=MODELS, help="those to train and predict with"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        corpus, scratch, lines = Path(name, "corpus"), Path(name), []
        for size in SIZES:
            pages = write_pages(Corpus.open(options.corpus), size, scratch / f"pages-{size}")
            os.sync()  # or their writing would go on while the command is timed
            audit, seconds, peak = measured("prepare", pages, "--out", corpus, "--ray", "--overwrite")
            lines.append(line("prepare --ray", audit["read"], seconds, peak))
        peer = run_peer(options.peers, "soup_pages.py", pages, PEER_PAGES)
        ratio = audit["read"] / seconds / peer["rate"]
        for model in options.models:
            flags = MODELS[model]
            _, *cost = measured("train", corpus, "--model", model, "--out", scratch / model, *flags)
            lines.append(line(" ".join(["train --model", model, *flags]), audit["splits"]["train"], *cost))
            report, *cost = measured("predict", scratch / model, corpus, "--out", scratch / f"{model}.parquet")
            lines.append(line(f"predict {model}", report["rows"], *cost))

    skipped = ", ".join(f"{count:,} {reason}" for reason, count in audit["skipped"].items())
    publish(
        "scale",
        options.final,
        f"# {audit['read']:,} reviews, from pages to predictions",
        "    python benchmarks/scale.py RATINGS --final",
        "The pages are generated in IMDb's classic and lister layouts, 40 reviews each, from the texts of Ratings. "
        "Each text recurs with a tag word of its own, so no accuracy is reported. Every row is one run of the whole "
        "command, with Ray's start where it is used. Memory is the peak proportional set size of all its processes, "
        "sampled every three seconds, and so includes Ray's object store and the mapped token cache.",
        table(["Command", "Reviews", "Seconds", "Reviews a second", "Peak GB"], lines),
        f"{peer['version']} on every core parse {peer['rate']:,.0f} reviews a second on a sample of {PEER_PAGES:,} "
        f"pages, without labelling, deduplicating or writing them. The whole of `prepare` is **{ratio:.1f}×** that. "
        f"It kept {audit['rows']:,} rows and skipped {skipped}. The targets are 8× and under 6 GB for `prepare`, and "
        "under 4 GB to predict with `ngram`.",
    )


if __name__ == "__main__":
    main()
