"""Runs side by side, on one page."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from raysenti.corpus.files import Sources, listed
from raysenti.corpus.options import LabelOptions
from raysenti.corpus.values import LABELS
from raysenti.errors import UserError, validated
from raysenti.location import Location, PathLike
from raysenti.progress import say, tallied
from raysenti.reporting.comparison import Entry, answer, comparisons
from raysenti.runs.marking import MISTAKES_FILE, PREDICTIONS_FILE, Marked
from raysenti.runs.onnx import ONNX_FILE
from raysenti.runs.run import EXPORT, METRICS_FILE, SEEN_FILE, Run, kind_at
from raysenti.runs.scores import scores
from raysenti.runs.speed import reviews_a_second
from raysenti.storage import Json
from raysenti.text.markup import normalised
from raysenti.tuning.sweep import SWEEP
from raysenti.workflows.data import Data
from raysenti.workflows.held_out import HeldOut
from raysenti.workflows.loading import run_folder, run_identity
from raysenti.workflows.output_file import OutputFile, page_at
from raysenti.workflows.placement import placed
from raysenti.workflows.scoring import answers_in

FILE = "report.html"
SECONDS_TO_EXPLAIN = 20
SMALLEST_PROBABILITY = 1e-300
NOT_FOR_PREDICTING = {PREDICTIONS_FILE, MISTAKES_FILE, SEEN_FILE, METRICS_FILE, ONNX_FILE}


@dataclass(frozen=True)
class Stored:
    place: Location
    folder: Path
    manifest: Json

    @classmethod
    def at(cls, model: PathLike) -> Stored:
        folder = run_folder(model)
        return cls(Location.of(model), folder, kind_at(folder).finished_manifest(Location.of(folder)))

    @property
    def training(self) -> Json:
        if SWEEP.is_at(self.place):
            return SWEEP.finished_manifest(self.place)["report"]
        return {} if EXPORT.is_at(self.folder) else json.loads((self.folder / METRICS_FILE).read_bytes())


def report(
    runs: Sources,
    out: PathLike = FILE,
    *,
    on: Sources | None = None,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Compare the runs on their own test rows, or all `on` the same data. The options are those of `LabelOptions`."""
    page, chosen, stored = page_at(out), validated(LabelOptions, options), _named(listed(runs))
    if options and not on:
        raise UserError(f"--{next(iter(options)).replace('_', '-')} says how to read the data of --on. Give that too.")
    data = Data.find(on, chosen, but=page) if on else None
    request: Json = {"run": {name: run_identity(each.folder) for name, each in stored.items()}}
    output = OutputFile(page, request | {"input": data and data.identity} | chosen.model_dump())
    if earlier := output.done_already(overwrite):
        say(f"{page} already shows these runs.")
        return earlier

    notes = []
    if data:
        labels = [label for label in LABELS if all(label in each.manifest["labels"] for each in stored.values())]
        seen = reduce(np.union1d, (np.load(each.folder / SEEN_FILE) for each in stored.values()))
        with placed(ray, address) as placement:
            held_out = HeldOut(data, chosen, labels, seen, placement, distinct=True)
            entries = [_entry(name, each, held_out) for name, each in stored.items()]
        left_out = tallied(held_out.left_out) or "none"
        notes = [f"Every run was scored on {held_out.description} of the data given. Left out: {left_out}."]
        if any(each.manifest["labels"] != labels for each in stored.values()):
            notes.append(f"Their classes differ, so each run had to choose between {' and '.join(labels)}.")
    else:
        entries = [_entry(name, each, None) for name, each in stored.items()]

    from raysenti.reporting.report_page import html  # Matplotlib takes a second to import

    groups = comparisons(entries)
    mistakes = [_explained(group.best.marked.mistakes, stored[group.best.name].folder) for group in groups]
    found: Json = {"best": groups[0].best.name if len(groups) == 1 else None, "answer": answer(groups) + notes}
    found |= {"comparisons": [group.report() for group in groups], "out": str(page)}
    return output.write(html(groups, mistakes, notes), found)


def report_in(folder: Location, runs: Sources, overwrite: bool) -> Json:
    """For a command whose real work is done, and must not fail on a file that is in the way."""
    try:
        return {"report": report(runs, folder / FILE, overwrite=overwrite)["out"]}
    except UserError as error:
        say(f"No report was written. {error}")
        return {}


def _named(runs: Sequence[str]) -> dict[str, Stored]:
    """Each once, by as few of the last parts of its path as tell them all apart."""
    distinct = {each.folder.resolve(): each for each in map(Stored.at, runs)}.values()
    if not distinct:
        raise UserError("No run was given. Name the folder of a run or a sweep.")
    paths = [each.place.resolved().uri.split("/") for each in distinct]

    namings = (["/".join(path[-parts:]) for path in paths] for parts in range(1, max(map(len, paths)) + 1))
    return dict(zip(max(namings, key=lambda names: len(set(names))), distinct, strict=True))


def _entry(name: str, stored: Stored, held_out: HeldOut | None) -> Entry:
    say(f"Measuring {name}")
    run, training, files = Run.load(stored.folder), stored.training, stored.manifest["files"]
    if held_out:
        scored, dev_rows = held_out.scored(run), None
        narrowed = replace(run, labels=held_out.labels)  # a class that another run lacks must not count against it
        probabilities, is_asked = answers_in(scored, narrowed)
        probabilities = probabilities.clip(SMALLEST_PROBABILITY)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        marked = Marked.of(narrowed.answers(probabilities), scored["label"], held_out.batches())
        figures = scores(probabilities, scored, held_out.labels, is_asked)
    elif training:
        marked, figures = Marked.load(stored.folder), training["test"]
        dev_rows = files[SEEN_FILE], *map(sum, training["dev"]["confusion"])
    else:
        raise UserError(f"{stored.place} is an export, which keeps no test rows. Give its run, or add --on DATA.")
    speed = reviews_a_second(run, marked.predictions["words"].to_numpy(), figures.get("encoder_share", 1))
    size = sum((stored.folder / file).stat().st_size for file in files.keys() - NOT_FOR_PREDICTING)
    return Entry(name, run.name, marked, figures, speed, size / 1e6, training, dev_rows)


def _explained(mistakes: pa.Table, folder: Path) -> list[Json]:
    run, rows, deadline = Run.load(folder), mistakes.to_pylist(), time.time() + SECONDS_TO_EXPLAIN
    for number, row in enumerate(rows):
        if time.time() < deadline:
            (again,) = run.answer(mistakes.slice(number, 1), normalised, explain=True).to_pylist()
            row |= {key: again[key] for key in run.explains_with if again["prediction"] == row["prediction"]}
    return rows
