"""Whether what makes fine-tuning fast costs accuracy: a longer run beside the Hugging Face Trainer, untimed."""

import tempfile
from pathlib import Path

from encoder_speed import compared, shuffled
from harness import arguments, publish

from raysenti.reporting.markdown import table


def main():
    parser = arguments(__doc__, "corpus")
    parser.add_argument("runs", nargs="+", metavar="ENCODER:TRAIN:SCORED", help="an encoder, and how many reviews")
    options = parser.parse_args()
    split, lines = "test" if options.final else "dev", []
    train, scored = shuffled(options.corpus, split)
    for encoder, *sizes in (run.rsplit(":", 2) for run in options.runs):
        some, others = train[: int(sizes[0])], scored[: int(sizes[1])]
        with tempfile.TemporaryDirectory() as name:
            accuracies = compared(encoder, some, others, Path(name))[2]
        lines.append([encoder.rpartition("/")[2], f"{len(some):,}", f"{len(others):,}", *accuracies])
    publish(
        "encoder-accuracy",
        options.final,
        "# Accuracy of `bert` beside the Trainer",
        f"    python benchmarks/encoder_accuracy.py IMDB {' '.join(options.runs)} --final",
        f"Both sides are set up as in [encoder-speed.md](encoder-speed.md), and scored on random reviews of {split}. "
        "Our lead is in points, with its paired 95% interval. There is one seed, whose luck the interval leaves out.",
        table(["Encoder", "Trained on", "Scored", "Our accuracy", "Trainer's", "Lead"], lines),
    )


if __name__ == "__main__":
    main()
