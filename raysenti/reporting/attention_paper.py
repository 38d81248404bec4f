"""Li and Kwong's table, with ours beside it."""

from collections.abc import Sequence

from raysenti.reporting.markdown import page, table, verdict, with_interval
from raysenti.reporting.plots import learning_curves, sweep_plot
from raysenti.storage import Json

PAGE, CURVES, SWEEP = "attention.md", "attention-curves.png", "attention-sweep.png"
TITLE = "# Li and Kwong's models, and whether attention helps"
THEIRS = {
    "rnn": (68.76, 0.6963),
    "lstm": (70.16, 0.6675),
    "attention-25": (68.00, 0.7056),
    "attention-50": (68.24, 0.7087),
    "attention-75": (66.58, 0.7228),
}
"""Test accuracy and loss."""
OURS = ["ngram", "rnn", "lstm", "bilstm", "attention", "han"]
SCORE_TITLES = ["Dev accuracy", "Accuracy", "Macro-F1", "Loss", "Calibration error"]


def score_cells(run: Json, split: str = "test") -> list[str]:
    scores = run[split]
    return [
        f"{100 * run['dev']['accuracy']:.1f}",
        with_interval(scores["accuracy"], scores["interval"]),
        with_interval(scores["macro_f1"], scores["macro_f1_interval"]),
        f"{scores['loss']:.3f}",
        f"{scores['calibration_error']:.3f}",
    ]


def files(report: Json, flags: Sequence[str]) -> dict[str, bytes]:
    paper, ours, sweep = report["paper"], report["default"], report["sweep"]
    run = paper["lstm"]
    test, statuses = run["test"], [trial["status"] for trial in sweep["trials"]]
    best = min((name for name in ours if name != "ngram"), key=lambda name: ours[name]["dev"]["loss"])
    workers = " or ".join(map(str, sorted({each["workers"] for each in (*paper.values(), *ours.values())})))
    text = page(
        TITLE,
        " ".join(["    python jobs/reproduce_attention.py DATA", *flags]),
        f"{len(test['labels'])} classes, seed {report['seed']}. {run['device'].upper()} workers: {workers}. "
        f"The models train on {run['data']['splits']['train']:,} reviews and are scored on the {test['rows']:,} of "
        f"test, of which the majority class is {test['majority_baseline']:.1%}. Intervals are 95%, from resampling "
        f"{test['resampled']}. Our losses are taken after calibration.",
        "## Their recipe",
        "Their corpus is not available, so these figures stand beside theirs and are no replication.",
        table(
            ["Model", "Their accuracy", "Their loss", *SCORE_TITLES],
            ([f"`{name}`", f"{THEIRS[name][0]:.2f}", THEIRS[name][1], *score_cells(paper[name])] for name in THEIRS),
        ),
        "## Our default recipes",
        table(["Model", *SCORE_TITLES], ([f"`{name}`", *score_cells(run)] for name, run in ours.items())),
        f"By dev loss, the best recurrent model is `{best}`.",
        f"![Learning curves]({CURVES})",
        "## Does attention help?",
        "Each row is the lead in test accuracy over `lstm` under the same recipe, on the same reviews. The p-value is "
        f"from swapping the two models' answers on random {test['resampled']}, and the verdict allows for "
        f"{len(report['leads'])} comparisons (Bonferroni). Neither covers the luck of the seed. The paper's `lstm` "
        "reads its last state, and our default takes the maximum over all states.",
        table(["Model", "Recipe", "Lead, in points", "p", "Verdict"], _lead_rows(report["leads"])),
        "## Their search",
        f"Within its budget, the sweep of `lstm` tried {len(statuses)} points of the grid: "
        f"{statuses.count('finished')} ran to the end and {statuses.count('stopped')} were stopped early. Dev picked "
        + ", ".join(f"`{name}={value}`" for name, value in sweep["best"]["settings"].items())
        + f", with a test accuracy of {with_interval(sweep['test']['accuracy'], sweep['test']['interval'])}.",
        f"![The sweep's trials]({SWEEP})",
    )
    curves = learning_curves({"Paper": paper, "Default": ours})
    return {CURVES: curves, SWEEP: sweep_plot(sweep), PAGE: text.encode()}


def _lead_rows(leads: list[Json]) -> list[list[str]]:
    return [
        [
            f"`{each['model']}`",
            each["recipe"],
            with_interval(each["lead"], each["interval"]),
            f"{each['p']:.4f}",
            verdict(each, len(leads)),
        ]
        for each in leads
    ]
