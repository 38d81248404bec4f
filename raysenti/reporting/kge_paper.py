"""Hussain and Ihsan's four tables, with ours beside them, and the ablation of `kge-bert`."""

from collections.abc import Sequence

from raysenti.reporting.markdown import page, table, verdict, with_interval
from raysenti.storage import Json

PAGE, TITLE = "kge-bert.md", "# Hussain and Ihsan's models, and whether a graph helps"
COMMAND = "    python jobs/reproduce_kge_bert.py DATA"
THEIRS = {
    "kge-bert": {"accuracy": "54", "negative": "55 / 48 / 51", "positive": "54 / 61 / 57"},
    "bert": {"accuracy": "94", "negative": "93 / 95 / 94", "positive": "95 / 93 / 94"},
    "bert-lstm": {"accuracy": "91", "negative": "94 / 88 / 91", "positive": "88 / 94 / 91"},
    "bert-bilstm": {"accuracy": "92", "negative": "94 / 91 / 92", "positive": "91 / 94 / 92"},
}
THEIR_EPOCHS = {"kge-bert": 5, "bert": 10, "bert-lstm": 10, "bert-bilstm": 10}
SPLITS = {"random": "Ours, random 80/20", "own": "Ours, the data's own split"}


def text(report: Json, flags: Sequence[str], pictures: Sequence[str]) -> str:
    ablations, ours = report["ablations"], report["default"]
    graphs = {run["graph"]["graph"]: run["graph"] for run in ablations.values() if run["graph"]}
    lead_titles = ["Encoder", "Epochs", "Dev accuracy", "Accuracy", "Lead, in points", "Verdict"]
    return page(
        TITLE,
        " ".join([COMMAND, *flags]),
        "The paper's own size, BERT-large for its 5 or 10 epochs, needs GPUs:",
        f"{COMMAND} --full-size",
        " ".join(_split(name, report[split]["bert"]) for split, name in (("random", "random"), ("own", "data's own")))
        + f" Intervals are 95%. The models were trained on a {ours['bert']['device'].upper()}.",
        "## Their four tables",
        "Each cell has precision / recall / F1. In a random split, a film's reviews fall on both sides.",
        *(part for model in THEIRS for part in (f"### `{model}`", _their_table(model, report))),
        "## What holds `kge-bert` back",
        "Each row changes the paper's recipe, which keeps subject–predicate–object triples and cleans the text before "
        "it is parsed. All use the data's own split. The lead is over the first row, on the same reviews, and the "
        f"verdict allows for {len(ablations) - 1} comparisons (Bonferroni), but not for the luck of the seed.",
        table(["", *lead_titles], (_lead_row(name, run, len(ablations) - 1) for name, run in ablations.items())),
        "The graphs behind those rows, each with TransE's filtered ranks of its held-out triples:",
        table(
            ["Extractor", "Cleaning", "Triples a review", "Reviews with none", "Entities", "MRR", "Hits@10"],
            map(_graph_row, graphs.values()),
        ),
        "## Does the graph add to the text?",
        "Both rows have the default recipe, the same seed and the same batches.",
        table(["", *lead_titles], (_lead_row(f"`{name}`", run, 1) for name, run in ours.items())),
        *(f"![The default graph]({name})" for name in pictures),
    )


def _split(name: str, run: Json) -> str:
    sizes = "{train:,} reviews in train, {dev:,} in dev and {test:,} in test".format(**run["data"]["splits"])
    return f"The {name} split ({run['data']['split_method']}) has {sizes}."


def _their_table(model: str, report: Json) -> str:
    theirs, rows = THEIRS[model], []
    for split, name in SPLITS.items():
        run = report[split][model]
        scores = [*run["test"]["per_class"].values(), run["test"]["macro"], run["test"]["weighted"]]
        cells = [" / ".join(f"{100 * each[key]:.1f}" for key in ("precision", "recall", "f1")) for each in scores]
        rows.append([name, *_size(run), _accuracy(run), *cells])
    return table(
        ["", "Encoder", "Epochs", "Accuracy", "Negative", "Positive", "Macro", "Weighted"],
        [["The paper, random 80/20", "BERT-large", THEIR_EPOCHS[model], *theirs.values(), "", ""], *rows],
    )


def _lead_row(name: str, run: Json, comparisons: int) -> list[str]:
    lead = run.get("lead", {})
    is_compared = any(lead.get("interval", []))
    compared = [with_interval(lead["lead"], lead["interval"]), verdict(lead, comparisons)] if is_compared else ["", ""]
    return [name, *_size(run), f"{100 * run['dev']['accuracy']:.1f}", _accuracy(run), *compared]


def _graph_row(graph: Json) -> list[str]:
    return [
        graph["extractor"] + ", shuffled" * graph["shuffled"],
        graph["cleaning"],
        f"{graph['triples'] / graph['reviews']:.1f}",
        f"{graph['reviews_without_triples'] / graph['reviews']:.1%}",
        f"{graph['entities']:,}",
        f"{graph['mrr']:.3f}",
        f"{graph['hits_at_10']:.1%}",
    ]


def _size(run: Json) -> list[str]:
    return [run["settings"]["encoder"].rstrip("/").rpartition("/")[2], str(len(run["epochs"]))]


def _accuracy(run: Json) -> str:
    return with_interval(run["test"]["accuracy"], run["test"]["interval"])
