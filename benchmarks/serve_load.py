"""Throughput and latency of `serve` on loopback, from clients that each wait for their answer."""

import http.client
import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import arguments, publish, split_of

import raysenti
from raysenti import progress
from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import table

SECONDS = 10
LOADS = [(1, 1), (16, 1), (4, 32)]
"""Clients, and the reviews in a request."""


def under_load(url, texts, clients, size):
    bodies = itertools.cycle([json.dumps({"texts": texts[at : at + size]}) for at in range(0, len(texts) - size, size)])

    def client(until):
        connection, latencies = http.client.HTTPConnection(url.removeprefix("http://")), []
        while (started := time.perf_counter()) < until:
            connection.request("POST", "/predict", next(bodies).encode(), {"Content-Type": "application/json"})
            if len(json.load(connection.getresponse())["predictions"]) != size:
                raise SystemExit("An answer is incomplete.")
            latencies.append(time.perf_counter() - started)
        return latencies

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as threads:
        latencies = np.concatenate(list(threads.map(client, [started + SECONDS] * clients)))
    rate = len(latencies) * size / (time.perf_counter() - started)
    return [
        clients,
        size,
        f"{len(latencies):,}",
        f"{rate:,.0f}",
        *(f"{1000 * np.percentile(latencies, p):,.0f}" for p in (50, 99)),
    ]


def main():
    parser = arguments(__doc__, "corpus")
    parser.add_argument("runs", nargs="+")
    options, lines = parser.parse_args(), []
    progress.console.quiet = True
    texts = split_of(Corpus.open(options.corpus), "dev")["text"].to_pylist()
    for run in options.runs:
        encoder = getattr(raysenti.load(run).model, "encoder", "").rpartition("/")[2]
        with raysenti.serve(run, port=0) as server:
            lines += [[f"`{server['model']}` {encoder}", *under_load(server["url"], texts, *load)] for load in LOADS]
    publish(
        "serve",
        options.final,
        "# Serving",
        "    python benchmarks/serve_load.py IMDB RUN... --final",
        f"One replica, for {SECONDS} seconds a row. Each client sends its next request when it has its answer, over "
        "one connection, and shares the server's cores.",
        table(["Model", "Clients", "Reviews a request", "Requests", "Reviews a second", "p50, ms", "p99, ms"], lines),
    )


if __name__ == "__main__":
    main()
