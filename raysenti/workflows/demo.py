"""Real reviews through Ray Data and Ray Train to two models, on nothing but this machine."""

from raysenti.corpus.demo_reviews import demo_file
from raysenti.location import Location, PathLike
from raysenti.storage import Json
from raysenti.workflows.loading import load
from raysenti.workflows.placement import placed
from raysenti.workflows.prepare import prepare
from raysenti.workflows.report import report_in
from raysenti.workflows.train import train

LSTM_WORKERS = 2
EXAMPLES = [
    "A quiet, beautifully acted film that stayed with me for days.",
    "Two hours of my life that I will never get back.",
    "I expected to hate it, but it is not bad at all.",
    "The cast is great. Sadly, the script gives them nothing to do.",
]


def demo(out: PathLike = "raysenti-demo", *, overwrite: bool = False, address: str | None = None) -> Json:
    folder = Location.of(out)
    with placed(True, address) as placement:
        placement.use_ray(gains=True)  # one Ray for every step below
        from raysenti.cluster.capacity import cluster_capacity

        corpus = prepare(demo_file(), folder / "corpus", overwrite=overwrite)
        workers = min(LSTM_WORKERS, cluster_capacity().most_workers)
        runs = [
            train(folder / "corpus", folder / "ngram", "ngram", overwrite=overwrite),
            train(folder / "corpus", folder / "lstm", "lstm", workers=workers, overwrite=overwrite),
        ]
    best = max(runs, key=lambda run: run["dev"]["accuracy"])
    answers = load(best["run"]).predict(EXAMPLES)
    predictions = [{"text": text, **answer} for text, answer in zip(EXAMPLES, answers, strict=True)]
    page = report_in(folder, [run["run"] for run in runs], overwrite)
    return {"corpus": corpus, "runs": runs, "best": best["run"], "predictions": predictions, **page}
