"""Pictures of runs and sweeps, as PNG."""

import io

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from raysenti.storage import Json
from raysenti.training.job import LOOKS

PANEL_INCHES = (3.4, 3.0)
COLOURS = {"stopped": "0.7", "finished": "C0", "best": "C3"}


def learning_curves(groups: dict[str, dict[str, Json]]) -> bytes:
    """A row of panels for each group of named runs."""
    figures = {"loss": "training loss", "dev_loss": "dev loss", "dev_accuracy": "dev accuracy"}
    figure = _figure(len(groups), len(figures))
    for panels, (title, runs) in zip(figure.subplots(len(groups), 3, squeeze=False), groups.items(), strict=True):
        for panel, (key, label) in zip(panels, figures.items(), strict=True):
            for name, run in runs.items():
                epochs = run["epochs"]
                panel.plot([each["epoch"] for each in epochs], [each[key] for each in epochs], ".-", label=name)
            panel.set(title=f"{title}: {label}", xlabel="epoch")
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panels[-1].yaxis.set_major_formatter(PercentFormatter(1))
        panels[0].legend(fontsize="small")
    return png(figure)


def sweep_plot(sweep: Json) -> bytes:
    """Each trial's curve, and its last dev loss against each setting."""
    trials, names = [trial for trial in sweep["trials"] if trial["status"] != "failed"], list(sweep["space"])
    figure = _figure(1, len(names) + 1)
    curves, *panels = figure.subplots(1, len(names) + 1, sharey=True)
    kinds = ["best" if trial == sweep["best"] else trial["status"] for trial in trials]
    for trial, kind in zip(trials, kinds, strict=True):
        looks = trial["looks"]
        done, losses = [look["look"] / LOOKS for look in looks], [look["dev_loss"] for look in looks]
        curves.plot(done, losses, ".-", label=kind, color=COLOURS[kind], zorder=list(COLOURS).index(kind))
    for name, panel in zip(names, panels, strict=True):
        values, choices = [trial["settings"][name] for trial in trials], sweep["space"][name].split(",")
        is_range = ".." in choices[0]
        places = values if is_range else [choices.index(str(value)) for value in values]
        panel.scatter(places, [trial["dev_loss"] for trial in trials], c=[COLOURS[kind] for kind in kinds])
        panel.set_xlabel(name)
        if not is_range:
            panel.set_xticks(range(len(choices)), choices)
            panel.set_xlim(-0.5, len(choices) - 0.5)
        elif 0 < min(values) * 10 < max(values):
            panel.set_xscale("log")
    curves.set(xlabel="share of the trial", ylabel="dev loss")
    curves.xaxis.set_major_formatter(PercentFormatter(1))
    lines = {line.get_label(): line for line in curves.lines}
    curves.legend(lines.values(), lines.keys(), fontsize="small")
    return png(figure)


def _figure(rows: int, columns: int) -> Figure:
    return Figure(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
