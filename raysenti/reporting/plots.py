"""Pictures of runs and sweeps. A `draw_` function fills one panel, for a page or for a PNG of several."""

import io
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from raysenti.storage import Json
from raysenti.training.job import LOOKS

PANEL_INCHES = (3.4, 3.0)
COLOURS = {"stopped": "0.7", "finished": "C0", "best": "C3"}
CURVES = {"loss": "training loss", "dev_loss": "dev loss", "dev_accuracy": "dev accuracy"}


def learning_curves(groups: dict[str, dict[str, Json]]) -> bytes:
    """A row of panels for each group of named runs."""
    figure = panels(len(groups), len(CURVES))
    for row, (title, runs) in zip(figure.subplots(len(groups), 3, squeeze=False), groups.items(), strict=True):
        for panel, key in zip(row, CURVES, strict=True):
            draw_curves(panel, runs, key)
            panel.set_title(title)
        row[0].legend(fontsize="small")
    return png(figure)


def sweep_plot(sweep: Json) -> bytes:
    figure = panels(1, len(sweep["space"]) + 1)
    curves, *others = figure.subplots(1, len(sweep["space"]) + 1, sharey=True)
    draw_trials(curves, sweep)
    for name, panel in zip(sweep["space"], others, strict=True):
        draw_setting(panel, sweep, name)
    return png(figure)


def draw_curves(panel: Axes, runs: Mapping[str, Json], key: str) -> None:
    for name, run in runs.items():
        epochs = run.get("epochs", [])
        panel.plot([each["epoch"] for each in epochs], [each[key] for each in epochs], "o-", markersize=4, label=name)
    panel.set(xlabel="epoch", ylabel=CURVES[key])
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if key == "dev_accuracy":
        panel.yaxis.set_major_formatter(PercentFormatter(1))


def draw_trials(panel: Axes, sweep: Json) -> None:
    for trial, kind in _trials(sweep):
        looks = trial["looks"]
        done, losses = [look["look"] / LOOKS for look in looks], [look["dev_loss"] for look in looks]
        panel.plot(done, losses, ".-", label=kind, color=COLOURS[kind], zorder=list(COLOURS).index(kind))
    panel.set(xlabel="share of the trial", ylabel="dev loss")
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    lines = {str(line.get_label()): line for line in panel.lines}
    panel.legend(lines.values(), lines.keys(), fontsize="small")


def draw_setting(panel: Axes, sweep: Json, name: str) -> None:
    """Each trial's last dev loss against it."""
    trials, kinds = zip(*_trials(sweep), strict=True)
    values, choices = [trial["settings"][name] for trial in trials], sweep["space"][name].split(",")
    is_range = ".." in choices[0]
    places = values if is_range else [choices.index(str(value)) for value in values]
    panel.scatter(places, [trial["dev_loss"] for trial in trials], c=[COLOURS[kind] for kind in kinds])
    panel.set(xlabel=name, ylabel="dev loss")
    if not is_range:
        panel.set_xticks(range(len(choices)), choices, parse_math=False)
        panel.set_xlim(-0.5, len(choices) - 0.5)
    elif 0 < min(values) * 10 < max(values):
        panel.set_xscale("log")


def _trials(sweep: Json) -> list[tuple[Json, str]]:
    trials = (trial for trial in sweep["trials"] if trial["status"] != "failed")
    return [(trial, "best" if trial == sweep["best"] else trial["status"]) for trial in trials]


def panels(rows: int, columns: int) -> Figure:
    return Figure(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
