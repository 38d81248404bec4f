"""What `raysenti auto` reaches in an hour. Runs that are already done are reused."""

from harness import arguments, publish

import raysenti
from raysenti.reporting.attention_paper import SCORE_TITLES, score_cells
from raysenti.reporting.markdown import table

BUDGET = "1h"
TARGETS = {"IMDb": "94.5", "Ratings": "84.5, macro-F1 74"}


def candidate_line(data, candidate):
    settings = candidate["settings"]
    encoder = "{encoder}, {freeze} frozen layers, {max_length} tokens".format(**settings) if settings else ""
    scores = f"{candidate['dev_loss']:.3f}", f"{100 * candidate['dev_accuracy']:.1f}"
    return [data, f"`{candidate['model']}`", encoder, f"{candidate['rows']:,}", *scores]


def cost_line(data, run, split):
    int8 = run.get("int8", {})
    return [
        data,
        f"{run['training_seconds']:,.0f}",
        f"{run['seconds'] - run['training_seconds']:,.0f}",
        f"`{run.get('front', run['model'])}`",
        f"{run[split].get('encoder_share', 0):.0%}",
        f"yes, at an expected loss of {100 * int8['loss']:.2f} points" if int8.get("kept") else "no",
    ]


def main():
    options = arguments(__doc__, "imdb", "ratings", "runs").parse_args()
    split = "test" if options.final else "dev"
    runs = {
        data: raysenti.auto(corpus, options.runs / data.lower(), budget=BUDGET)
        for data, corpus in zip(TARGETS, (options.imdb, options.ratings), strict=True)
    }
    publish(
        "auto",
        options.final,
        "# `auto` in an hour",
        "    python benchmarks/auto_accuracy.py IMDB RATINGS RUNS --final",
        f"One run each of `raysenti auto --budget {BUDGET}`, with seed 0, scored on the whole {split} split. No "
        "encoder was tuned for sentiment before. Intervals are 95%, from resampling films.",
        table(
            ["Data", "Kept", "Reviews", *SCORE_TITLES, "Target"],
            (
                [data, f"`{run['model']}`", f"{run[split]['rows']:,}", *score_cells(run, split), TARGETS[data]]
                for data, run in runs.items()
            ),
        ),
        "## What it tried",
        "A review counts once for each epoch that read it.",
        table(
            ["Data", "Model", "Encoder", "Reviews read", "Dev loss", "Dev accuracy"],
            (candidate_line(data, each) for data, run in runs.items() for each in run["candidates"] if "rows" in each),
        ),
        "## Time",
        table(
            ["Data", "Seconds to train", "To score test", "Reads every review", "The encoder reads", "As int8"],
            (cost_line(data, run, split) for data, run in runs.items()),
        ),
    )


if __name__ == "__main__":
    main()
