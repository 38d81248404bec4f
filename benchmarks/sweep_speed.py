"""How soon `raysenti tune` reaches the best dev loss that Tune's random search finds without early stopping."""

import math
import tempfile
import time
from pathlib import Path
from statistics import median

import ray
from harness import arguments, publish, sample_of
from ray import tune

import raysenti
from raysenti import progress
from raysenti.cluster.session import connected
from raysenti.mapping import map_here
from raysenti.models.recurrent import Lstm
from raysenti.reporting.markdown import table
from raysenti.training.fit import fit
from raysenti.training.job import Job
from raysenti.workflows.material import Material

ROWS, SEEDS, RANDOM_TRIALS = 14_000, 3, 20
FIXED = {"epochs": 3, "head": 24, "tail": 24}
SPACE = {"lr": tune.loguniform(0.0005, 0.02), "dropout": tune.uniform(0, 0.6), "hidden": tune.choice([32, 64, 128])}
TARGET, NEAR = 3, 0.005


def random_trial(settings, examples, seed):
    *_, fitted = fit(Job(Lstm(**FIXED, **settings), seed), examples)
    tune.report({"dev_loss": min(epoch["dev_loss"] for epoch in fitted.history["epochs"]), "ended": time.time()})


def random_search(corpus, seed, scratch):
    """When each trial ended, and its dev loss. Like ours, it tokenises once and reuses its actors."""
    started = time.time()
    examples = Material(corpus).encode(Lstm(**FIXED), map_here, scratch / f"tokens-{seed}")
    results = tune.Tuner(
        tune.with_parameters(random_trial, examples=examples, seed=seed),
        param_space=SPACE,
        tune_config=tune.TuneConfig(
            search_alg=tune.search.BasicVariantGenerator(random_state=seed),
            num_samples=RANDOM_TRIALS,
            reuse_actors=True,
        ),
        run_config=tune.RunConfig(storage_path=str(scratch / "random"), verbose=0),
    ).fit()
    return [(result.metrics["ended"] - started, result.metrics["dev_loss"]) for result in results]


def our_search(corpus, seed, budget, scratch):
    report = raysenti.tune(corpus.folder, scratch / f"ours-{seed}", "lstm", settings=FIXED, budget=budget, seed=seed)
    finished = [
        (trial["ended_after"], trial["dev_loss"]) for trial in report["trials"] if trial["status"] == "finished"
    ]
    return finished, len(report["trials"])


def reached(trials, loss):
    return min((seconds for seconds, each in trials if each <= loss), default=math.inf)


def main():
    options = arguments(__doc__, "corpus").parse_args()
    progress.console.quiet, lines, ratios = True, [], []
    with tempfile.TemporaryDirectory() as name, connected(None):
        scratch = Path(name)
        corpus = sample_of(options.corpus, ROWS, (0.9, 0.09, 0.01), scratch)
        ray.get([ray.remote(lambda: Lstm).remote() for _ in range(2)])  # neither side pays for a cold disk
        for seed in range(SEEDS):
            theirs = random_search(corpus, seed, scratch)
            whole, best = max(seconds for seconds, _ in theirs), min(loss for _, loss in theirs)
            ours, tried = our_search(corpus, seed, whole * 0.75, scratch)
            matched, near = reached(ours, best), reached(ours, best * (1 + NEAR))
            ratios.append((whole / matched, whole / near, reached(theirs, best) / matched))
            seconds = [
                f"{each:.0f}" if each < math.inf else "never" for each in (reached(theirs, best), whole, matched, near)
            ]
            lines.append(
                [seed, f"{best:.4f}", *seconds[:2], tried, f"{min(loss for _, loss in ours):.4f}", *seconds[2:]]
            )
            print(lines[-1], flush=True)

    to_match, to_near, of_first = map(median, zip(*ratios, strict=True))
    publish(
        "sweep",
        options.final,
        "# A sweep beside random search",
        "    python benchmarks/sweep_speed.py RATINGS --final",
        f"Both search the default space of `lstm` on {ROWS:,} reviews, cut to 48 words, with a trial on each core of "
        f"a Ray that is already running. Tune's random search runs {RANDOM_TRIALS} trials to their end. `raysenti "
        "tune` then gets three quarters of that time as its budget; its first trial is the default recipe, which was "
        "chosen on the whole of this data. Only dev is compared. Times are in seconds.",
        table(
            ["Seed", "Random: best loss", "Found", "Ended", "Ours: trials", "Best loss", "Matched", "Came near"], lines
        ),
        f"In the median, ours matches random search's best **{to_match:.1f}×** sooner than that search ends; the "
        f"target is {TARGET}×. It comes within {NEAR:.1%} of that loss {to_near:.1f}× sooner. Counted to the moment "
        f"when random search first finds its best, the ratio is {of_first:.1f}×. The best trials differ by little "
        "more than chance, and are often wide, regularised ones that look no better than others early on.",
    )


if __name__ == "__main__":
    main()
