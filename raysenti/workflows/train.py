"""Tokenise, fit, calibrate, score, save."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.calibration import calibrated, fit_temperature
from raysenti.corpus.files import Sources
from raysenti.corpus.options import CorpusOptions
from raysenti.corpus.schemas import side_by_side
from raysenti.corpus.store import Corpus
from raysenti.corpus.values import SPLITS
from raysenti.errors import UserError, validated
from raysenti.mapping import Mapper
from raysenti.models import DEFAULT_MODEL, model_class
from raysenti.models.base import Model
from raysenti.progress import counted, say
from raysenti.runs.run import METRICS_FILE, RUN, Run
from raysenti.runs.scores import class_numbers, scores
from raysenti.storage import Json, PathLike, local_path, write_json
from raysenti.text.tokenizer import Tokenizer
from raysenti.training.examples import Examples, tokenise
from raysenti.training.job import Job
from raysenti.workflows.budget import seconds_in
from raysenti.workflows.placement import placed
from raysenti.workflows.prepare import Data
from raysenti.workflows.workers import fit_on, plan_workers, require_workers

FEWEST_TRAINING_ROWS = 10
SECONDS_TO_SAVE = 1.0


def train(
    data: Sources,
    out: PathLike,
    model: str = DEFAULT_MODEL,
    *,
    recipe: str = "default",
    settings: dict[str, Any] | None = None,
    workers: int | None = None,
    budget: str | float | None = None,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Make a run at `out`, and return its dev and test figures. The options are those of `CorpusOptions`."""
    started, seconds = time.time(), seconds_in(budget)
    deadline = started + seconds - SECONDS_TO_SAVE if seconds else None
    out, chosen = local_path(out), validated(CorpusOptions, options)
    config = model_class(model).from_recipe(recipe, settings or {})
    found = Data.find(data, chosen, but=out)
    request = {"model": model, "recipe": recipe, "input": found.identity, "budget": seconds}
    request |= config.model_dump() | chosen.model_dump()
    if RUN.is_done(out, request, overwrite):
        say(f"{out} is already trained with this input and these settings.")
        return {"run": str(out), **json.loads((out / METRICS_FILE).read_bytes())}

    with RUN.publishing(out) as folder, placed(ray, address) as placement:
        require_workers(workers, placement)
        corpus = found.prepared(chosen, placement)
        keys = corpus.keys()
        _require_trainable(keys, corpus.classes)
        rows = corpus.audit["splits"]["train"]
        config = config.sized_for(rows)
        plan = plan_workers(workers, config, rows, seconds, placement)

        tokenizer, examples = encode(corpus, keys, config, placement.mapper(), placement.scratch)
        say(f"Training {model} on {rows:,} reviews, {plan or 'in this process'}")
        fitted = fit_on(plan, Job(config, chosen.seed, deadline), examples)

        dev, test = (keys.take(examples.rows[split]) for split in ("dev", "test"))
        temperature = fit_temperature(fitted.logits["dev"], class_numbers(dev, corpus.classes))
        config = config.model_copy(update={"batch_size": fitted.batch_size})
        run = Run(model, config, tokenizer, fitted.weights, corpus.classes, temperature)
        on_dev, on_test = (calibrated(fitted.logits[split], temperature) for split in ("dev", "test"))
        report = {
            "model": model,
            "recipe": recipe,
            "dev": scores(on_dev, dev, run.labels),
            "test": scores(on_test, test, run.labels),
            "workers": fitted.workers,
            "device": fitted.device,
            **fitted.history,
            "data": corpus.audit,
            "seconds": round(time.time() - started, 2),
        }
        write_json(folder / METRICS_FILE, report)
        seen = keys.filter(pc.field("split") != "test")["fingerprint"].to_numpy()
        predictions = side_by_side(test.drop_columns("split"), run.answers(on_test))
        run.save(folder, request, np.sort(seen), predictions)
    return {"run": str(out), **report}


def encode(corpus: Corpus, keys: pa.Table, model: Model, mapper: Mapper, scratch: Path) -> tuple[Tokenizer, Examples]:
    """The tokenizer is fitted to the training rows alone."""
    training = map(model.input_of, corpus.batches(["text", "summary"], pc.field("split") == "train"))
    tokenizer = model.fit_tokenizer(counted(training, "Counting words"), mapper)
    everything = map(model.input_of, corpus.batches(["text", "summary"]))
    tokens = tokenise(counted(everything, "Tokenising"), tokenizer, mapper, scratch / "tokens")
    rows = {split: np.flatnonzero(pc.equal(keys["split"], split)) for split in SPLITS}
    labels = class_numbers(keys, corpus.classes)
    return tokenizer, Examples(tokens, labels, rows, len(tokenizer), len(corpus.classes))


def _require_trainable(keys: pa.Table, classes: list[str]) -> None:
    if len(classes) == 1:
        raise UserError(
            f"Every review is {classes[0]}, and a model needs two classes to tell apart. "
            "Add other reviews, or check --scale, --label-col and --rating-col."
        )
    sizes = {split: len(keys.filter(pc.field("split") == split)) for split in SPLITS}
    if sizes["train"] < FEWEST_TRAINING_ROWS or not all(sizes.values()):
        raise UserError(
            f"There are too few rows: {', '.join(f'{count} in {split}' for split, count in sizes.items())}. "
            f"Training needs {FEWEST_TRAINING_ROWS} in train and some in dev and test, and learns little from under "
            "a few hundred. Add reviews, or try `raysenti predict starter FILE`."
        )
    trained_on = keys.filter(pc.field("split") == "train")["label"].unique().to_pylist()
    if missing := [label for label in classes if label not in trained_on]:
        raise UserError(
            f"No {missing[0]} review falls in the train split, so that class cannot be learnt. "
            "Add such reviews, or try --classes 2 or another --split or --seed."
        )
