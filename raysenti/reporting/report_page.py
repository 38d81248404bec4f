"""The page of `report`. Its plots are one panel each, so that a phone can stack them. Names stay out of them."""

import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps, colors
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from raysenti.corpus.findings import findings
from raysenti.metrics import calibration_bins
from raysenti.progress import spelled
from raysenti.reporting import plots
from raysenti.reporting.comparison import Comparison, Entry, answer
from raysenti.reporting.html import rendered
from raysenti.runs.explanation import pieces
from raysenti.storage import Json

PALETTE = [colors.to_hex(colormaps["tab10"](number)) for number in range(10)]
AXES = {"reviews_a_second": "reviews a second", "megabytes": "megabytes on disk"}
SLICES = {"words": "words in the review", "stars": "stars, of 10", "stated_score": "a score such as 8/10 in the text"}
LONGEST_PLAIN_STRETCH = 500


def html(groups: Sequence[Comparison], mistakes: Sequence[Sequence[Json]], notes: Sequence[str]) -> bytes:
    """`mistakes` are those of each group's best run."""
    drawings: dict[str, Callable[..., None]] = {"against": _against, "calibration": _calibration, "slice": _slice}
    drawings |= {"curves": plots.draw_curves, "trials": plots.draw_trials, "setting": plots.draw_setting}
    return rendered(
        "report.html",
        answer=answer(groups),
        notes=notes,
        groups=list(zip(groups, mistakes, strict=True)),
        plot={name: partial(_svg, draw) for name, draw in drawings.items()},
        titles=AXES | SLICES | plots.CURVES,
        palette=PALETTE,
        audits=_audits,
        runs_of=lambda entries: {entry.name: entry.training for entry in entries},
        pieces=_pieces,
        spelled=spelled,
    )


def _svg(draw: Callable[..., None], *arguments: Any) -> str:
    figure, buffer = plots.panels(1, 1), io.BytesIO()
    panel = figure.subplots()
    panel.set_prop_cycle(color=PALETTE)
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(color="0.92")
    panel.set_axisbelow(True)
    draw(panel, *arguments)
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return f"data:image/svg+xml;base64,{b64encode(buffer.getvalue()).decode()}"


def _against(panel: Axes, entries: Sequence[Entry], figure: str) -> None:
    places = [getattr(entry, figure) for entry in entries]
    for place, entry in zip(places, entries, strict=True):
        _with_intervals(panel, [place], [entry.scores["accuracy"]], [entry.scores["interval"]], "o")
    panel.set(xscale="log", xlabel=AXES[figure], xlim=(min(places) / 4, max(places) * 4))
    panel.xaxis.set_major_formatter(EngFormatter(sep="") if figure == "reviews_a_second" else "{x:g}")
    panel.xaxis.set_minor_formatter(NullFormatter())


def _calibration(panel: Axes, entries: Sequence[Entry]) -> None:
    for entry in entries:
        panel.plot(*calibration_bins(entry.rows["confidence"].to_numpy(), entry.right)[1:], ".-")
    panel.axline((1, 1), slope=1, color="0.5", linestyle=":", zorder=1)
    panel.set(xlabel="confidence", ylabel="accuracy")
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter(PercentFormatter(1))


def _slice(panel: Axes, group: Comparison, way: str) -> None:
    parts, count = group.slices[way], len(group.entries)
    places = np.array(list(map(int, parts))) if way == "stars" else np.arange(len(parts))
    for shift, entry in zip((np.arange(count) - (count - 1) / 2) * 0.4 / count, group.entries, strict=True):
        figures = [part["accuracy"][entry.name] for part in parts.values()]
        shares, intervals = ([each[key] for each in figures] for key in ("share", "interval"))
        _with_intervals(panel, places + shift, shares, intervals, ".-")
    panel.set_xticks(places, [name.replace("–", "–\n") for name in parts], fontsize="small")
    panel.set(xlabel=SLICES[way], xlim=(places[0] - 0.5, places[-1] + 0.5))


def _with_intervals(panel: Axes, places: Any, shares: Sequence[float], intervals: Any, style: str) -> None:
    panel.errorbar(places, shares, abs(np.transpose(intervals) - shares), fmt=style, elinewidth=0.7)
    panel.set_ylabel("accuracy")
    panel.yaxis.set_major_formatter(PercentFormatter(1))


def _audits(entries: Sequence[Entry]) -> dict[tuple[str, ...], list[str]]:
    """Each audit once, with the runs that it holds for."""
    found: dict[tuple[str, ...], list[str]] = {}
    for entry in entries:
        if entry.training:
            found.setdefault(tuple(findings(entry.training["data"])), []).append(entry.name)
    return found


def _pieces(mistake: Json) -> list[tuple[str, float]]:
    return list(pieces(mistake["text"], mistake.get("explanation", []), LONGEST_PLAIN_STRETCH))
