"""Measure, choose the models that the time allows, train them, and keep the best on dev."""

import json
import time
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.files import Sources
from raysenti.corpus.options import CorpusOptions
from raysenti.errors import UserError, validated
from raysenti.location import Location, PathLike
from raysenti.models import model_class
from raysenti.progress import say
from raysenti.runs.run import METRICS_FILE, RUN
from raysenti.storage import Json, write_json
from raysenti.training.job import CHECKPOINT_SUFFIX, Job
from raysenti.tuning.choices import NGRAM, Choice, Means, choices
from raysenti.workflows.budget import seconds_in
from raysenti.workflows.data import Data
from raysenti.workflows.encoding import encoded
from raysenti.workflows.finishing import Finished
from raysenti.workflows.making import making
from raysenti.workflows.material import Material
from raysenti.workflows.placement import Placement
from raysenti.workflows.report import report_in
from raysenti.workflows.scoring import answers_in, scored_rows
from raysenti.workflows.workers import capacity_of, fit_on, plan_workers, require_trainable

SECONDS_WORTH_A_NETWORK = 90
CHARACTERS_A_TOKEN = 4.4
LEAST_GAIN = 0.01
"""Of the dev loss, for a slower model to win. A cascade gains a little from being fitted on dev, whatever it adds."""
FEWEST_DEV_ROWS, DEV_ROWS_A_SECOND = 1000, 0.5
"""On CPUs, an encoder could spend the whole budget on a large dev split."""


def auto(
    data: Sources,
    out: PathLike,
    *,
    budget: str | float = "1h",
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Make the best run that the budget allows at `out`, and return its figures and the `candidates`. Scoring test
    comes on top of the budget. The options are those of `CorpusOptions`."""
    started, seconds = time.time(), seconds_in(budget) or 0
    out, chosen = Location.of(out), validated(CorpusOptions, options)
    found = Data.find(data, chosen, but=out)
    request = {"model": "auto", "recipe": "default", "input": found.identity, "budget": seconds} | chosen.model_dump()
    if RUN.is_done(out, request, overwrite):
        say(f"{out} is already trained with this input and this budget.")
        return {"run": str(out), **json.loads((out / METRICS_FILE).read()), **report_in(out, [out], overwrite=False)}

    with making(RUN, out, request, overwrite, None, ray, address) as (folder, work, checkpoints, placement):
        material, end = Material(found.prepared(chosen, placement)), started + seconds
        best, candidates = None, []
        planned = _planned(material, end, placement, checkpoints / "choices.json")
        is_slow = any(choice.model == "cascade" for choice in planned)
        choosing = material.for_choosing(max(FEWEST_DEV_ROWS, int(seconds * DEV_ROWS_A_SECOND)) if is_slow else None)
        for number, choice in enumerate(planned):
            how = "".join(f", {name}={value}" for name, value in choice.settings.items())
            say(f"Next is {choice.model}{how}. {choice.why}")
            until = min(end, time.time() + choice.seconds) if choice.seconds else end
            checkpoint = checkpoints / f"{number}{CHECKPOINT_SUFFIX}"
            try:
                trained = _trained(choice, best, choosing, chosen.seed, until, placement, work, checkpoint)
            except UserError as error:  # an encoder may be out of reach, or too large
                if best is None:
                    raise
                say(f"{error} Going on without it.")
                candidates.append(asdict(choice) | {"error": str(error)})
                continue
            dev, rows = trained.report["dev"], sum(epoch["rows"] for epoch in trained.report["epochs"])
            candidates.append(asdict(choice) | {"rows": rows, "dev_loss": dev["loss"], "dev_accuracy": dev["accuracy"]})
            if best is None or dev["loss"] < best.report["dev"]["loss"] * (1 - LEAST_GAIN):
                best = trained
            if "encoder" in choice.settings:
                break

        assert best
        say(f"{best.run.name} is the best on dev.")
        best.make_int8()
        best.report |= {"candidates": candidates, "training_seconds": round(time.time() - started, 2)}
        test = material.corpus.batches(["text", "summary", "group", "label"], pc.field("split") == "test")
        scored = pa.concat_tables(scored_rows(best.run, test, len(material.rows["test"]), placement))
        report = best.save(folder, request, material, answers_in(scored, best.run), started)
    return {"run": str(out), **report, **report_in(out, [out], overwrite=True)}


def _planned(material: Material, end: float, placement: Placement, record: Location) -> list[Choice]:
    """An interrupted command keeps its choices, since its checkpoints belong to them."""
    if record.is_file():
        return [Choice(**each) for each in json.loads(record.read())["choices"]]
    if end - time.time() < SECONDS_WORTH_A_NETWORK:
        return [NGRAM]
    lengths = [pc.utf8_length(batch["text"]).to_numpy() for batch in material.corpus.batches(["text"])]
    tokens = np.concatenate(lengths).mean() / CHARACTERS_A_TOKEN
    planned = choices(len(material.rows["train"]), tokens, _measured(placement, end))
    write_json(record, {"choices": list(map(asdict, planned))})
    return planned


def _measured(placement: Placement, end: float) -> Means:
    """A cluster is measured by one of its tasks, which has a GPU or else a core."""
    capacity = capacity_of(placement)
    workers = 1 if placement.choice is False else capacity.workers(None, gains=True)
    if placement.is_local:
        measured, times = _speeds(None), workers if capacity.gpus else 1
    else:
        (measured,) = placement.mapper(wants_gpu=True)(_speeds, [pa.table({"any": [0]})])
        times = workers * capacity.cpus_for_each(workers)
    flops, lstm_tokens = (column[0].as_py() * times for column in measured.columns)
    say(f"The {'GPUs' if capacity.gpus else 'CPUs'} here multiply matrices at {flops / 1e9:,.0f} GFLOP/s.")
    return Means(flops, lstm_tokens, capacity.gpus, end - time.time())


def _speeds(_: pa.Table | None) -> pa.Table:
    from raysenti.training.speed import flops_a_second, lstm_tokens_a_second

    return pa.table({"flops": [flops_a_second()], "lstm_tokens": [lstm_tokens_a_second()]})


def _trained(
    choice: Choice,
    best: Finished | None,
    material: Material,
    seed: int,
    until: float,
    placement: Placement,
    work: Location,
    checkpoint: Location,
) -> Finished:
    """A cascade puts the `best` so far in front."""
    rows, seconds = len(material.rows["train"]), until - time.time()
    config = model_class(choice.model).from_recipe("default", choice.settings)
    require_trainable(config, None, placement)
    config = config.sized_for(rows, seconds)
    ready = encoded(material, config, seed, placement, work, (best.run, best.logits) if best else None)
    deadline = None if choice.model == "ngram" else until - config.seconds_to_finish()
    job = Job(config, seed, deadline, checkpoint)
    fitted = fit_on(plan_workers(None, config, rows, seconds, placement), job, ready.examples, work)
    return Finished(choice.model, config, ready, fitted)
