"""Every model with its default recipe, trained by two DDP workers. Runs that are already done are reused."""

from harness import arguments, publish, table, with_interval

import raysenti
from raysenti.models import REGISTRY


def main():
    options = arguments(__doc__, "corpus", "runs").parse_args()
    split, lines = "test" if options.final else "dev", []
    for model in REGISTRY:
        report = raysenti.train(options.corpus, options.runs / model, model, workers=2)
        scores = report[split]
        lines.append(
            [
                f"`{model}`",
                f"{100 * report['dev']['accuracy']:.1f}",
                with_interval(scores["accuracy"], scores["interval"]),
                with_interval(scores["macro_f1"], scores["macro_f1_interval"]),
                f"{scores['loss']:.3f}",
                f"{scores['calibration_error']:.3f}",
                f"{report['seconds']:.0f}",
            ]
        )
    data = report["data"]
    publish(
        "models",
        options.final,
        "# The six models on Ratings",
        "    python benchmarks/all_models.py RATINGS RUNS --final",
        f"Three classes, default recipes, seed 0, two Ray Train DDP workers on a core each. They train on "
        f"{data['splits']['train']:,} reviews and are scored on the {scores['rows']:,} of {split}, which come from "
        f"{data['films'][split]} other films. The majority class is {scores['majority_baseline']:.1%} of those. "
        "Intervals are 95%, from resampling films. Seconds cover the whole command, Ray's start included, and were "
        "not taken on an idle machine.",
        table(["Model", "Dev accuracy", "Accuracy", "Macro-F1", "Loss", "Calibration error", "Seconds"], lines),
    )


if __name__ == "__main__":
    main()
