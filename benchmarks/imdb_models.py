"""The recurrent models with their default recipes on IMDb. Runs that are already done are reused."""

from harness import arguments, publish

import raysenti
from raysenti.reporting.attention_paper import SCORE_TITLES, score_cells
from raysenti.reporting.markdown import table

MODELS = ["lstm", "bilstm", "attention", "han"]


def main():
    options = arguments(__doc__, "corpus", "runs").parse_args()
    split = "test" if options.final else "dev"
    runs = {model: raysenti.train(options.corpus, options.runs / model, model, ray=False) for model in MODELS}
    best = min(runs, key=lambda model: runs[model]["dev"]["loss"])
    sizes = runs[best]["data"]["splits"]
    publish(
        "imdb",
        options.final,
        "# The recurrent models on IMDb",
        "    python benchmarks/imdb_models.py IMDB RUNS --final",
        f"Default recipes, seed 0, one process. They train on {sizes['train']:,} reviews and are scored on the "
        f"{sizes[split]:,} of the official {split} split. Intervals are 95%, from resampling films.",
        table(["Model", *SCORE_TITLES], ([f"`{model}`", *score_cells(run, split)] for model, run in runs.items())),
        f"By dev loss, the best is `{best}`. The target for it is 91%.",
    )


if __name__ == "__main__":
    main()
