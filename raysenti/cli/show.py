"""Results as people read them."""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from raysenti import progress
from raysenti.corpus.findings import findings
from raysenti.progress import as_typed, spelled, tallied
from raysenti.storage import Json

PREVIEW_ROWS, BEST_TRIALS_SHOWN, FILMS_SHOWN = 20, 10, 10

console = Console(markup=False, emoji=False, highlight=False)


def result(report: Json, readable: Callable[[Json], None], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, default=str), flush=True)
    else:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        readable(report)


def error(message: str) -> None:
    progress.console.print(f"Error: {progress.printable(message)}", style="red")


def corpus(report: Json) -> None:
    for line in findings(report):
        _line(line)
    if report["skipped"]:
        _line(f"Each skipped row is listed in {report['corpus']}/_skipped.csv")
    _line(f"The corpus is in {report['corpus']}")
    _next("train", report["corpus"], "--out", "runs/first")


def training(report: Json) -> None:
    stop = {"budget": ", when the budget ran out", "patience": ", when dev stopped improving"}
    seconds = report.get("training_seconds", report["seconds"])
    _line(
        f"{report['model']} trained for {seconds:.0f} s{stop.get(report['stopped_by'], '')}. "
        f"Dev accuracy {report['dev']['accuracy']:.1%}, with the weights of epoch {report['kept_epoch']}."
    )
    _scores(report["test"], "the test split")
    _page(report)
    _next("predict", report["run"], "--text", "A slow start, but what an ending!")


def candidates(report: Json) -> None:
    _table(
        ["model", "reviews read", "dev loss", "dev accuracy"],
        (
            [each["model"], f"{each['rows']:,}", f"{each['dev_loss']:.4f}", f"{each['dev_accuracy']:.1%}"]
            for each in report["candidates"]
            if "error" not in each
        ),
    )
    training(report)


def sweep(report: Json) -> None:
    trials = [trial for trial in report["trials"] if trial["status"] != "failed"]
    trials.sort(key=lambda trial: (-trial["looks"][-1]["look"], trial["dev_loss"]))
    _table(
        ["trial", *report["space"], "status", "dev loss", "dev accuracy"],
        (
            [
                str(trial["number"]),
                *(spelled(trial["settings"][name]) for name in report["space"]),
                trial["status"],
                f"{trial['dev_loss']:.4f}",
                f"{trial['dev_accuracy']:.1%}",
            ]
            for trial in trials[:BEST_TRIALS_SHOWN]
        ),
    )
    counts = tallied(Counter(trial["status"] for trial in report["trials"]))
    _line(f"Trials: {counts}, in {report['seconds']:.0f} s. Trial {report['best']['number']} has the lowest dev loss.")
    if report["stopped_by"] == "budget":
        _line("The budget cut that trial short, so a larger --budget should give a better model.")
    _scores(report["test"], "the test split")
    _line(f"The sweep is in {report['sweep']}")
    _next("predict", report["sweep"], "--text", "A slow start, but what an ending!")


def graph(report: Json) -> None:
    _line(
        f"{report['triples']:,} triples from {report['reviews']:,} training reviews, of which "
        f"{report['reviews_without_triples']:,} gave none"
    )
    _line(f"{report['entities']:,} entities and {report['relations']:,} relations are common enough for a vector")
    _line("TransE on {held_out:,} held-out triples: MRR {mrr:.3f}, hits@10 {hits_at_10:.1%}".format(**report))
    _line(f"The graph and its two pictures are in {report['graph']}")


def dashboard(report: Json) -> None:
    _line(f"TensorBoard is at {report['url']}, with the settings under HPARAMS. Ctrl-C ends it.")


def evaluation(report: Json) -> None:
    _scores(report, report["scored"])
    if left_out := tallied(report["left_out"]):
        _line(f"Left out: {left_out}")


def predictions(report: Json) -> None:
    if rows := report.get("predictions"):
        shown, columns = rows[:PREVIEW_ROWS], report.get("text_columns", ["text"])
        texts = [str(next(filter(None, map(row.get, columns)), "")) for row in shown]
        (_explained if "explanation" in rows[0] else _previews)(shown, texts)
    if "labels" not in report:
        return
    _line(
        f"{report['rows']:,} reviews: " + ", ".join(f"{count:,} {label}" for label, count in report["labels"].items())
    )
    for file, problem in report["unreadable"].items():
        _line(f"Unreadable: {file}: {problem}")
    if report["ignored_files"]:
        _line(f"{report['ignored_files']:,} files hold no reviews, and were passed over")
    _line(f"Written to {report['out']}" if "out" in report else "Add --out predictions.csv to save every row.")


def comparison(report: Json) -> None:
    for line in report["answer"]:
        _line(line)
    _line(f"The report is {report['out']}")


def films(report: Json) -> None:
    from raysenti.reporting.insights_page import most

    _table(
        ["title", "reviews", "positive", "praised", "faulted"],
        (
            [
                progress.printable(film["name"]),
                f"{film['reviews']:,}",
                f"{film['labels']['positive']['share']:.0%}" if "positive" in film["labels"] else "",
                *(progress.printable(", ".join(most(film, verdict)[:2])) for verdict in ("praised", "faulted")),
            ]
            for film in report["films"][:FILMS_SHOWN]
        ),
    )
    _line(f"{report['rows']:,} reviews of {len(report['films']):,} title{'s' * (len(report['films']) > 1)}.")
    for line in [*report["notes"], *(f"Unreadable: {file}: {why}" for file, why in report["unreadable"].items())]:
        _line(line)
    _line(f"The page is {report['out']}, and its numbers are in the CSV files beside it")


def export(report: Json) -> None:
    _line(f"{report['export']} loads with transformers, and model.onnx in it with ONNX Runtime. See its README.md.")
    _line(f"Their probabilities are within {max(report['gaps'].values()):.0e} of the run's.")


def server(report: Json) -> None:
    _line(
        f"{report['model']} answers POST {report['url']}/predict. The docs are at {report['url']}/docs. Ctrl-C ends it."
    )


def demo(report: Json) -> None:
    _line(f"\n{report['corpus']['rows']:,} IMDb reviews (Maas et al., 2011), split {report['corpus']['split_method']}")
    _table(
        ["model", "workers", "seconds", "dev", "test", "95% interval", "macro-F1"],
        (
            [
                run["model"],
                str(run["workers"]),
                f"{run['seconds']:.0f}",
                *(f"{run[split]['accuracy']:.1%}" for split in ("dev", "test")),
                "{:.1%} to {:.1%}".format(*run["test"]["interval"]),
                f"{run['test']['macro_f1']:.1%}",
            ]
            for run in report["runs"]
        ),
    )
    _line(f"{report['best']} is the better on dev. It says:")
    _previews(report["predictions"], [row["text"] for row in report["predictions"]])
    _page(report)
    _next("predict", report["best"], "--text", "A slow start, but what an ending!")


def reproduction(report: Json, groups: Iterable[str]) -> None:
    _table(
        ["model", "group", "dev", "test"],
        (
            [name, group, *(f"{run[split]['accuracy']:.1%}" for split in ("dev", "test"))]
            for group in groups
            for name, run in report[group].items()
        ),
    )
    _line(f"The page is {report['page']}, and the runs are in {report['out']}")


def download(report: Json) -> None:
    _line(f"{report['file']}: {report['credit']}")
    _next("prepare", report["file"], "--out", "imdb")


def _page(report: Json) -> None:
    if "report" in report:
        _line(f"The report is {report['report']}")


def _scores(scores: Json, rows: str) -> None:
    low, high = scores["interval"]
    _line(
        f"Accuracy {scores['accuracy']:.1%} on {rows}, {scores['rows']:,} reviews "
        f"(95% interval {low:.1%} to {high:.1%}, resampling {scores['resampled']})"
    )
    _line(
        f"Majority baseline {scores['majority_baseline']:.1%}, macro-F1 {scores['macro_f1']:.1%}, "
        f"loss {scores['loss']:.3f}, calibration error {scores['calibration_error']:.3f}"
    )
    if "encoder_share" in scores:
        _line(f"The encoder read {scores['encoder_share']:.1%} of them, and the model in front answered the rest alone")
    figures = scores["per_class"] | {"macro": scores["macro"], "weighted": scores["weighted"]}
    _table(
        ["", "precision", "recall", "F1"],
        ([name, *(f"{row[key]:.1%}" for key in ("precision", "recall", "f1"))] for name, row in figures.items()),
    )
    _table(
        ["true \\ predicted", *scores["labels"]],
        (
            [label, *(f"{count:,}" for count in row)]
            for label, row in zip(scores["labels"], scores["confusion"], strict=True)
        ),
    )


def _previews(rows: list[Json], whole: list[str]) -> None:
    width = max(20, console.width - 32)
    texts = (" ".join(progress.printable(text[: width * 2]).split()) for text in whole)
    _table(
        ["review", "prediction", "confidence"],
        (
            [
                text if len(text) <= width else f"{text[: width - 3]}...",
                row["prediction"],
                f"{row['confidence']:.0%}",
            ]
            for text, row in zip(texts, rows, strict=True)
        ),
    )


def _explained(rows: list[Json], texts: list[str]) -> None:
    from raysenti.cli.colours import explained

    for text, row in zip(texts, rows, strict=True):
        console.print(explained(text, row), end="\n\n")


def _table(titles: list[str], rows: Iterable[list[str]]) -> None:
    table = Table(titles[0], box=box.SIMPLE_HEAD)
    for title in titles[1:]:
        table.add_column(title, justify="right")
    for row in rows:
        table.add_row(*row)
    console.print(table)


def _line(text: str) -> None:
    console.print(progress.printable(text), soft_wrap=True)


def _next(*arguments: str) -> None:
    """Spelled so that it runs as it stands, also where the environment is not activated."""
    script = Path(sys.argv[0])
    program = "raysenti" if shutil.which("raysenti") or script.stem != "raysenti" else sys.argv[0]
    _line(f"Next: {as_typed(program, *arguments)}")
